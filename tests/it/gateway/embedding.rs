//! The gateway as a library.

use serde_json::json;

use super::notes;
use crate::support::upstream::{CONFIG, Upstream};
use crate::support::{Run, Sandbox, assert_has};

#[test]
fn the_example_finds_a_tool_calls_it_and_leaves_no_child() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let example = Upstream::program().with_file_name(format!("embed{}", std::env::consts::EXE_SUFFIX));
    assert!(example.exists(), "run `cargo build --examples`, or all of `cargo test`");
    sandbox.write(CONFIG, server.toml());
    let run = sandbox.program(&example, &[CONFIG, "read a note", r#"{"id": 7}"#]).output().unwrap();
    assert_has(Run::from(run).ok(), r#"notes__get_note: {"content":[{"type":"text","text":"{\"id\":7}"}]"#);
    assert!(server.running().is_empty());
}
