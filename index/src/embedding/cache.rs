//! Vectors on disk, by the content that they were made from.
//!
//! Each model has one file of fixed-size records: key, scale, values, checksum. Writers only append,
//! under a lock, and readers skip any record whose checksum fails. So a kill, a full disk or another
//! process can cost some vectors, which are then computed again, but never gives a wrong one.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::model::Model;
use super::vectors::Quantised;

/// Room for the vectors of about 650,000 tools. A fuller file starts again.
const MAX_FILE_BYTES: u64 = 256 << 20;
const CHECKSUM_BYTES: usize = 8;

pub(super) type Key = [u8; 16];

/// The stored vectors of one model.
pub struct VectorCache {
    file: File,
    path: PathBuf,
    dimensions: usize,
    read_to: u64,
    write_error: Option<io::Error>,
}

impl VectorCache {
    /// Opens or creates `model`'s file in `folder`.
    pub fn open(folder: &Path, model: &Model) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let path = folder.join(format!("{}.v1", model.fingerprint()));
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        Ok(Self { file, path, dimensions: model.dimensions(), read_to: 0, write_error: None })
    }

    /// Why vectors could not be saved, if some could not.
    pub fn write_error(&self) -> Option<String> {
        self.write_error.as_ref().map(|error| format!("{}: {error}", self.path.display()))
    }

    fn record_bytes(&self) -> usize {
        size_of::<Key>() + size_of::<f32>() + self.dimensions + CHECKSUM_BYTES
    }

    /// Offers the key of each record added since the last call, and a way to decode its vector.
    pub(super) fn read_new(&mut self, mut offer: impl FnMut(&Key, &dyn Fn() -> Option<Quantised>)) {
        let mut record = vec![0; self.record_bytes()];
        let mut reader = BufReader::with_capacity(1 << 18, &self.file);
        if reader.seek(SeekFrom::Start(self.read_to)).is_err() {
            return;
        }
        while reader.read_exact(&mut record).is_ok() {
            self.read_to += record.len() as u64;
            if let Some(key) = record.first_chunk() {
                offer(key, &|| decode(&record));
            }
        }
    }

    pub(super) fn append(&mut self, vectors: &[(Key, Quantised)]) {
        let records: Vec<u8> = vectors.iter().flat_map(|(key, vector)| encode(key, vector)).collect();
        let written = self.file.lock().and_then(|()| self.write_at_end(&records));
        self.write_error = written.and(self.file.unlock()).err().or(self.write_error.take());
    }

    fn write_at_end(&mut self, records: &[u8]) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        // A torn last record is written over, which keeps the records after it aligned.
        let end = if length > MAX_FILE_BYTES { 0 } else { length - length % self.record_bytes() as u64 };
        self.file.set_len(end)?;
        self.file.seek(SeekFrom::Start(end))?;
        self.file.write_all(records)
    }
}

fn encode(key: &Key, vector: &Quantised) -> Vec<u8> {
    let mut record = [key.as_slice(), &vector.scale.to_le_bytes()].concat();
    record.extend(vector.values.iter().map(|value| value.cast_unsigned()));
    let checksum = blake3::hash(&record);
    record.extend(&checksum.as_bytes()[..CHECKSUM_BYTES]);
    record
}

fn decode(record: &[u8]) -> Option<Quantised> {
    let (body, checksum) = record.split_last_chunk::<CHECKSUM_BYTES>()?;
    let (scale, values) = body.get(size_of::<Key>()..)?.split_first_chunk()?;
    blake3::hash(body).as_bytes().starts_with(checksum).then(|| Quantised {
        values: values.iter().map(|value| value.cast_signed()).collect(),
        scale: f32::from_le_bytes(*scale),
    })
}
