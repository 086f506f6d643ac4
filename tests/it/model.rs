//! Getting the embedding model, and the cache of its vectors.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, RwLock};

use toolcrib_index::DEFAULT_MODEL;

use crate::support::*;

/// Shares no word with the tool that it finds.
const BY_MEANING: [&str; 3] = ["find", "chatty smiley face", EXAMPLES];
const NETWORK: &str = "onnx/model_quantized.onnx";

/// The default model's folder, downloaded if need be.
fn model_folder() -> PathBuf {
    let sandbox = Sandbox::with_model().env("TOOLCRIB_LOG", "toolcrib=debug");
    let log = sandbox.server("s", []).run(&["find", "x", "tools"]).stderr;
    let folder = log.lines().find_map(|line| line.strip_prefix("loaded the model in "));
    folder.unwrap_or_else(|| panic!("these tests need the embedding model:\n{log}")).into()
}

/// Serves a model's files as the hub would. It stalls while `gate` is locked for writing.
struct Hub {
    url: String,
    downloads: Arc<Mutex<usize>>,
    gate: Arc<RwLock<()>>,
}

impl Hub {
    fn start(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let hub = Self { url, downloads: Arc::default(), gate: Arc::default() };
        let (downloads, gate) = (hub.downloads.clone(), hub.gate.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let _open = gate.read().unwrap();
                let file = head[0].split(' ').nth(1).unwrap().splitn(6, '/').last().unwrap();
                let (status, mut body) =
                    std::fs::read(folder.join(file)).map_or((404, Vec::new()), |body| (200, body));
                if head[0].starts_with("HEAD") {
                    body.clear();
                }
                *downloads.lock().unwrap() += usize::from(file.ends_with(".onnx"));
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nx-repo-commit: abc\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&body);
            }
        });
        hub
    }
}

fn with_hub(url: &str) -> Sandbox {
    let sandbox = Sandbox::with_model().env("HF_ENDPOINT", url).env("NO_PROXY", "127.0.0.1");
    let home = sandbox.path("hf");
    sandbox.env("HF_HOME", home).env("HF_HUB_CACHE", "").env("HF_HUB_OFFLINE", "")
}

/// Where a file of the default model is kept, in a sandbox from [`with_hub`].
fn stored(file: &str) -> String {
    format!("hf/hub/models--Xenova--all-MiniLM-L6-v2/snapshots/{}/{file}", DEFAULT_MODEL.commit)
}

/// The default model's network with one weight changed, so that it would still load.
fn altered_network() -> Vec<u8> {
    let mut bytes = std::fs::read(model_folder().join(NETWORK)).unwrap();
    bytes[5_000_000] ^= 1;
    bytes
}

fn cache_file(sandbox: &Sandbox) -> Option<PathBuf> {
    Some(std::fs::read_dir(sandbox.path(".cache/embeddings")).ok()?.next()?.ok()?.path())
}

#[test]
fn processes_that_start_together_download_once_and_agree() {
    let hub = Hub::start(model_folder());
    let sandbox = with_hub(&hub.url);
    let children = [(); 3].map(|()| sandbox.command(&BY_MEANING).spawn().unwrap());
    let answers = children.map(|child| Run::from(child.wait_with_output().unwrap()).ok());
    assert_has(&answers[0], "chat__add_reaction");
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert_eq!(*hub.downloads.lock().unwrap(), 1);

    sandbox.write(&stored(NETWORK), altered_network());
    assert_eq!(sandbox.run(&BY_MEANING).ok(), answers[0]);
    assert_eq!(*hub.downloads.lock().unwrap(), 2);
}

#[test]
fn a_mirror_cannot_change_the_default_model() {
    let mirror = Sandbox::new();
    mirror.write("tokenizer.json", std::fs::read(model_folder().join("tokenizer.json")).unwrap());
    let sandbox = with_hub(&Hub::start(mirror.write(NETWORK, altered_network()).path("")).url);
    let run = sandbox.run(&BY_MEANING);
    assert_has(&run.stderr, "model_quantized.onnx: its checksum is wrong");
    assert_has(run.ok(), "No tool matches");
    assert!(!sandbox.path(&stored(NETWORK)).exists());
}

#[test]
fn the_default_models_files_can_be_copied_to_a_machine_without_a_network() {
    let sandbox = with_hub("").env("HF_HUB_OFFLINE", "1");
    let folder = model_folder();
    for file in DEFAULT_MODEL.files {
        sandbox.write(&stored(file.path), std::fs::read(folder.join(file.path)).unwrap());
    }
    assert_has(sandbox.run(&BY_MEANING).ok(), "chat__add_reaction");
}

#[test]
fn serve_answers_by_words_until_the_model_arrives() {
    let hub = Hub::start(model_folder());
    let sandbox = with_hub(&hub.url);
    let stalled = hub.gate.write().unwrap();
    let mut session = Session::start(&sandbox, &[EXAMPLES]);
    assert_has(session.find("send email"), "chat__send_email");
    assert_has(session.find(BY_MEANING[1]), "No tool matches");
    drop(stalled);
    eventually(|| session.find(BY_MEANING[1]).contains("chat__add_reaction"));
}

#[test]
fn without_a_network_search_is_lexical_and_says_so_once() {
    // A hub that hangs up on everyone.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = with_hub(&format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let run = sandbox.run(&["find", "send email", EXAMPLES]);
    assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
    assert_has(&run.stderr, "using words alone");
    assert_eq!(run.ok(), sandbox.run(&["find", "send email", EXAMPLES, "--lexical"]).ok());
}

#[test]
fn a_model_that_the_user_names_must_work() {
    let sandbox = Sandbox::with_model().env("HF_HUB_OFFLINE", "1");
    let with = |model: &str| sandbox.run(&[&BY_MEANING[..], &["--embedding-model", model]].concat());
    assert_has(with(model_folder().to_str().unwrap()).ok(), "chat__add_reaction");
    assert_has(with(".").error(), "it needs tokenizer.json");
    assert_has(with("../nowhere").error(), "neither a folder nor a Hugging Face name");
}

#[test]
fn pooling_and_prefixes_come_from_a_models_files_or_from_settings() {
    let files = Sandbox::with_model();
    for file in ["tokenizer.json", "onnx/model_quantized.onnx"] {
        files.write(&format!("m/{file}"), std::fs::read(model_folder().join(file)).unwrap());
    }
    files.server("s", [tool("water", "Water the plants"), tool("feed", "Feed the cat")]);
    let catalog = files.path("tools");
    let run = |sandbox: &Sandbox, model: &str, flags: &[&str]| {
        let args = ["find", "garden", catalog.to_str().unwrap(), "--explain", "--embedding-model", model];
        // Each setting would have the model read the phrasebook anew.
        sandbox.run(&[&args[..], &["--no-phrasebook"], flags].concat())
    };
    let plain = run(&files, "m", &[]).ok();
    let settings = ["--pooling", "CLS", "--query-prefix", "query: ", "--document-prefix", "passage: "];
    for one in settings.chunks(2) {
        assert_ne!(run(&files, "m", one).ok(), plain, "{one:?}");
    }
    let set = run(&files, "m", &settings).ok();

    files.write(
        "m/1_Pooling/config.json",
        r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#,
    );
    files.write(
        "m/config_sentence_transformers.json",
        r#"{"prompts": {"query": "query: ", "passage": "passage: "}}"#,
    );
    assert_eq!(run(&with_hub(&Hub::start(files.path("m")).url), "some/model", &[]).ok(), set);
    assert_eq!(run(&files, "m", &["--pooling=mean", "--query-prefix=", "--document-prefix="]).ok(), plain);
    files.write("m/1_Pooling/config.json", r#"{"pooling_mode_max_tokens": true}"#);
    assert_has(run(&files, "m", &[]).error(), "choose mean, cls or last");
}

/// A network that only looks up each token's row of `table`, as ONNX's protobuf.
fn lookup_network(table: &[[f32; 3]]) -> Vec<u8> {
    let number = |field: u8, value: usize| vec![field << 3, value as u8];
    let nested = |field: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[field << 3 | 2, body.len() as u8 | 0x80, (body.len() >> 7) as u8], &body[..]].concat()
    };
    let text = |field: u8, text: &str| nested(field, &[text.as_bytes()]);
    let floats: Vec<_> = table.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    let shape = [number(1, table.len()), number(1, 3)].concat();
    let graph = [
        nested(1, &[&text(1, "table"), &text(1, "input_ids"), &text(2, "states"), &text(4, "Gather")]),
        nested(5, &[&shape, &number(2, 1), &text(8, "table"), &nested(9, &[&floats])]),
        nested(11, &[&text(1, "input_ids")]),
        nested(12, &[&text(1, "states")]),
    ];
    [number(1, 8), nested(7, &[&graph.concat()]), nested(8, &[&number(2, 17)])].concat()
}

#[test]
fn a_multilingual_model_may_have_another_tokenizer_other_inputs_and_another_dimension() {
    let (neither, cat, plant) = ([0.1, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]);
    // Bread and a passport are in the texts that show what cosine a model gives unrelated ones.
    let words = [
        ("<unk>", neither),
        ("▁bread", cat),
        ("▁passport", plant),
        ("▁cat", cat),
        ("▁kissa", cat),
        ("▁plants", plant),
        ("▁पौधे", plant),
    ];
    let tokenizer = serde_json::json!({
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": words.map(|(word, _)| (word, -1.0))},
    });
    let sandbox = Sandbox::with_model();
    sandbox.write("m/tokenizer.json", tokenizer.to_string());
    sandbox.write("m/model.onnx", lookup_network(&words.map(|(_, row)| row)));
    sandbox.server("s", [tool("water", "Water the plants"), tool("feed", "Feed the cat")]);
    for (query, id) in [("kissa", "s__feed"), ("पौधे", "s__water")] {
        assert_eq!(sandbox.find(query, &["--embedding-model", "m"])["tools"][0]["id"], id);
    }
}

#[test]
fn a_kill_or_damage_costs_only_the_vectors_that_it_touched() {
    let sandbox = Sandbox::with_model();
    sandbox.server("s", (0..150).map(|n| tool(&format!("tool_{n}"), "")));
    let args = ["find", "seventy", "tools", "--explain"];
    let size = || cache_file(&sandbox).map_or(0, |file| file.metadata().unwrap().len());
    let mut child = sandbox.command(&args).spawn().unwrap();
    eventually(|| size() > 0);
    child.kill().unwrap();
    child.wait().unwrap();
    let expected = sandbox.run(&args).ok();

    let whole = size();
    assert_eq!((sandbox.run(&args).ok(), size()), (expected.clone(), whole), "a warm run embeds nothing");
    let file = cache_file(&sandbox).unwrap();
    let mut bytes = std::fs::read(&file).unwrap();
    bytes.iter_mut().step_by(9_000).for_each(|byte| *byte ^= 0x55);
    std::fs::write(&file, &bytes[..bytes.len() - 100]).unwrap();
    assert_eq!(sandbox.run(&args).ok(), expected);
    assert!(size() < whole + whole / 10);

    std::fs::remove_dir_all(sandbox.path(".cache")).unwrap();
    let unwritable = sandbox.write(".cache", "a file").run(&args);
    assert_has(&unwritable.stderr, "set TOOLCRIB_CACHE_DIR");
    assert_eq!(unwritable.ok(), expected);
}
