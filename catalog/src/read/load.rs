//! Every file of every source, as one catalog.

use rayon::prelude::*;

use super::error::{ReadError, shown};
use super::file::{Contents, Memo, read_file};
use super::origin::Origin;
use super::source::{self, Source};
use crate::Catalog;

/// A catalog, and what was wrong with the parts that are not in it.
#[derive(Debug)]
pub struct Loaded {
    /// The tools that could be read.
    pub catalog: Catalog,
    /// One line for each thing that was skipped or renamed.
    pub warnings: Vec<String>,
}

/// Reads every source. A bad tool costs only itself, but a file that cannot be parsed fails the whole
/// read, so that nobody works with half a catalog unawares.
pub fn read(sources: &[Source]) -> Result<Loaded, ReadError> {
    read_with(sources, None)
}

/// [`read`], without parsing a file that `memo` has seen.
pub fn read_with(sources: &[Source], memo: Option<&dyn Memo>) -> Result<Loaded, ReadError> {
    let (mut tools, mut warnings) = (Vec::new(), Vec::new());
    for source in sources {
        let paths = source.files()?;
        let origins = Origin::of_each(source, &paths);
        let files: Vec<_> = origins.par_iter().map(|origin| read_file(origin, memo)).collect();
        let mut any_read = false;
        for (path, file) in paths.iter().zip(files) {
            match file.map_err(|cause| ReadError::new(path, cause))? {
                Contents::Tools(found, problems) => {
                    any_read = true;
                    tools.extend(found);
                    warnings
                        .extend(problems.into_iter().map(|problem| format!("{}: {problem}", shown(path))));
                }
                Contents::Other(why) if *path == source.path => return Err(ReadError::new(path, why)),
                Contents::Other(why) => warnings.push(format!("skipped {}: {why}", shown(path))),
            }
        }
        if !any_read {
            let endings = source::EXTENSIONS.join(", .");
            return Err(ReadError::new(
                &source.path,
                format!("no .{endings} file in it holds tool definitions"),
            ));
        }
    }
    let catalog = Catalog::new(tools, &mut warnings);
    Ok(Loaded { catalog, warnings })
}
