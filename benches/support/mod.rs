//! Inputs for the benchmarks, made from the example catalog.

// Each benchmark uses some of this.
#![allow(dead_code)]

use std::path::Path;
use std::process::Command;

use toolcrib_catalog::{Catalog, Source, Tool};
use toolcrib_index::Model;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

/// What was given after `--`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect()
}

/// The tools of `source` or the examples, repeated under numbered servers until there are `size`.
pub fn repeated(source: Option<&String>, size: usize) -> Catalog {
    let source = Source::parse(source.unwrap_or(&format!("{EXAMPLES}/catalog")));
    let examples = toolcrib_catalog::read(&[source]).unwrap().catalog;
    let copies = (0..).flat_map(|copy| examples.tools().iter().map(move |tool| (copy, tool)));
    let tools =
        copies.map(|(copy, tool)| Tool::new(&format!("{} {copy}", tool.server()), &tool.definition()));
    Catalog::new(tools.take(size).flatten().collect(), &mut Vec::new())
}

/// Those of `file` or the examples.
pub fn queries(file: Option<&String>) -> Vec<String> {
    let text = std::fs::read_to_string(file.unwrap_or(&format!("{EXAMPLES}/queries.jsonl"))).unwrap();
    toolcrib_index::eval::parse_queries(&text).unwrap().into_iter().map(|query| query.query).collect()
}

/// Runs the binary, which must succeed, and gives its log.
pub fn run(args: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolcrib"));
    let output = command.args(args).env("TOOLCRIB_LOG", "toolcrib=debug").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

/// The model that the binary uses, which downloads it if need be.
pub fn model() -> Model {
    let log = run(&["find", "x", &format!("{EXAMPLES}/catalog")]);
    let folder = log.lines().find_map(|line| line.strip_prefix("loaded the model in ")).expect(&log);
    Model::load(Path::new(folder), &Default::default()).unwrap()
}
