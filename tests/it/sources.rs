//! Reading definitions, good and bad.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

#[test]
fn a_server_is_named_by_the_argument_then_the_tool_then_the_file() {
    let sandbox = Sandbox::new();
    let lines = "{\"name\": \"ping\", \"server\": \"own\"}\n{\"name\": \"ping\", \"parameters\": {}}\n";
    sandbox
        .write("deep/er/stem.JSONL", lines)
        .write("deep/.hidden/x.json", "{")
        .write("one.json", r#"[{"name": "ping", "server": "own"}]"#);
    let found = sandbox
        .pipe(r#"{"name": "ping"}"#, &["find", "ping", "deep", "given=one.json", "-", "--format", "json"]);
    assert_eq!(ids(&found.json()["tools"]), ["own__ping", "stem__ping", "given__ping", "stdin__ping"]);
}

#[test]
fn files_of_one_name_in_subfolders_are_different_servers() {
    let sandbox = Sandbox::new();
    let added = |names: &[&str]| {
        names.iter().for_each(|name| _ = sandbox.server(name, [tool("ping", "")]));
        let mut found = sandbox.found("ping");
        found.sort();
        found
    };
    assert_eq!(added(&["orders/tools", "prod/db"]), ["db__ping", "orders__ping"]);
    assert_eq!(
        added(&["eu/users/tools", "staging/db", "tools"]),
        ["eu-users__ping", "orders__ping", "prod-db__ping", "staging-db__ping", "tools__ping"]
    );
}

#[test]
fn a_folders_other_files_add_no_tools() {
    let sandbox = Sandbox::new();
    let audit = |source| sandbox.run(&["audit", source, "--format", "json"]);
    sandbox.server("s", [tool("send", "Send it."), json!({"name": "bare"})]);
    sandbox
        .write("tools/baseline.json", audit("tools").ok())
        .write("tools/labels.json", r#"[{"name": "bug", "color": "f00"}]"#)
        .write("tools/play.yml", "- name: Install\n  hosts: all\n");
    let run = audit("tools");
    assert_eq!(run.stderr.matches("skipped tools/").count(), 3, "{run:?}");
    assert_eq!(ids(&run.json()["tools"]), ["s__send", "s__bare"]);
    assert_eq!(ids(&audit("tools/labels.json").json()["tools"]), ["labels__bug"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_fails_only_if_it_would_be_read() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("send", "")]);
    let linked = |name: &str| {
        std::os::unix::fs::symlink("gone", sandbox.path("tools").join(name)).unwrap();
        sandbox.run(&["audit", "tools"])
    };
    assert_eq!(linked(".#s.json").stderr, "");
    let run = linked("README.md");
    assert_has(&run.stderr, "skipped tools/README.md: it is a link to nothing");
    run.ok();
    assert_has(linked("mail.json").error(), "cannot read tools/mail.json");
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let clean =
        "{\n\"tools\": [{\"name\": \"rapor\", \"description\": \"bütçe // http://example.com\"}]\n}\n";
    let utf16: Vec<u8> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let commented = format!("// ours\n{}", clean.replace("}]", "},] /* end */"));
    let sandbox = Sandbox::new();
    let answer = |bytes: &[u8]| sandbox.write("s.json", bytes).run(&["find", "butce", "s.json"]).ok();
    let expected = answer(clean.as_bytes());
    assert_has(&expected, "// bütçe // http://example.com\ns__rapor()");
    for variant in [
        format!("\u{FEFF}{clean}").as_bytes(),
        clean.replace('\n', "\r\n").as_bytes(),
        &utf16,
        commented.as_bytes(),
    ] {
        assert_eq!(answer(variant), expected);
    }
}

#[test]
fn an_unreadable_source_names_the_file_the_cause_and_the_remedy() {
    let sandbox = Sandbox::new();
    let files: [(&str, &[u8]); 9] = [
        ("cut.json", b"{\"tools\": [\n{\"name\": \"a\", \"descr"),
        ("cut.jsonl", b"{\"name\": \"a\"}\n{\"name\": \"b\"}\n{\"name\": \"c"),
        ("empty.json", b""),
        ("latin1.json", b"[{\"name\": \"b\xfct\xe7e\"}]"),
        ("other.json", b"{\"name\": \"package\", \"version\": \"1\"}"),
        ("client.json", b"{\"mcpServers\": {\"a\": {\"command\": \"false\"}}}"),
        ("toolcrib.json", b"[{\"name\": \"a\"}]"),
        ("nameless.json", b"[{\"description\": \"a\"}]"),
        ("deep.json", &b"[".repeat(100_000)),
    ];
    let errors = files.map(|(name, bytes)| sandbox.write(name, bytes).run(&["find", "a", name]).error());
    std::fs::create_dir(sandbox.path("folder")).unwrap();
    let others = ["missing.json", "folder"].map(|name| sandbox.run(&["find", "a", name]).error());
    assert_snapshot!(errors.concat() + &others.concat());
}

#[test]
fn a_bad_tool_costs_only_itself() {
    let sandbox = Sandbox::with_model();
    let spaces = format!("Pads{}text", " ".repeat(1_000_000));
    let default = json!({"name": "fill", "inputSchema": {"properties": {"with": {"default": spaces}}}});
    sandbox.server(
        "s",
        [json!({"description": "x"}), json!(7), tool("a\nb", ""), tool("pad", &spaces), default],
    );
    let run = sandbox.run(&["find", "pad text", "tools", "--explain"]);
    assert_eq!(run.stderr.matches("skipped tool").count(), 3, "{run:?}");
    assert_has(run.ok(), "// Pads text\ns__pad()");
    assert_has(sandbox.run(&["find", "s__fill", "tools"]).ok(), "[shortened: ");
}

#[test]
fn different_definitions_with_one_id_are_both_found() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("send", "By mail"), tool("send", "By fax"), tool("send", "By fax")]);
    let found = sandbox.found("send");
    assert_eq!(found.len(), 2);
    for id in found {
        assert_eq!(sandbox.found(&id), [id]);
    }
}

#[test]
fn an_empty_catalog_is_no_error() {
    let sandbox = Sandbox::with_model();
    assert_has(sandbox.server("s", []).run(&["find", "anything", "tools"]).ok(), "the catalog is empty");
}
