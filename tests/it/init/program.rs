//! The path by which a client starts toolcrib.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::home::*;
use crate::support::*;

const COPY: &str = "home/.local/share/toolcrib/bin/toolcrib";

/// Runs toolcrib as if it had been installed at `place`.
fn run_from(sandbox: &Sandbox, place: &str, args: &[&str]) -> String {
    let program = sandbox.path(place);
    if !program.exists() {
        std::fs::create_dir_all(program.parent().unwrap()).unwrap();
        // A copy made here would be open for writing in the children of other tests, and could not be run.
        let copy = [env!("CARGO_BIN_EXE_toolcrib"), place];
        assert!(sandbox.program("cp".as_ref(), &copy).status().unwrap().success());
    }
    Run::from(sandbox.program(&program, args).output().unwrap()).ok()
}

fn with_a_server() -> Sandbox {
    let sandbox = home();
    sandbox.write(CURSOR, json!({"mcpServers": entries(&["wiki"])}).to_string());
    sandbox
}

fn command(sandbox: &Sandbox) -> PathBuf {
    let file: Value = serde_json::from_str(&sandbox.read(CURSOR)).unwrap();
    file["mcpServers"]["toolcrib"]["command"].as_str().unwrap().into()
}

#[test]
fn a_client_gets_the_link_on_the_path_which_outlives_an_upgrade() {
    let sandbox = furnished();
    let (folder, link) = (sandbox.path("home"), sandbox.path("home/toolcrib"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_toolcrib"), &link).unwrap();
    let sandbox = sandbox.env("PATH", folder);
    sandbox.run(&UNCHECKED).ok();
    assert_has(sandbox.read(CODEX), &format!("command = {}", json!(link)));
}

#[test]
fn only_a_program_in_a_package_cache_is_copied() {
    for (place, is_copied) in [
        ("uv/archive/env/bin/toolcrib", true),
        ("tools/env/bin/toolcrib", false),
        (".npm/_npx/1/node_modules/@toolcrib/linux-x64/bin/toolcrib", true),
        ("lib/node_modules/toolcrib/node_modules/@toolcrib/linux-x64/bin/toolcrib", false),
    ] {
        let sandbox = with_a_server();
        for file in
            ["uv/CACHEDIR.TAG", "uv/archive/env/pyvenv.cfg", "tools/env/CACHEDIR.TAG", "tools/env/pyvenv.cfg"]
        {
            sandbox.write(file, "");
        }
        run_from(&sandbox, place, &UNCHECKED);
        assert_eq!(command(&sandbox), sandbox.path(if is_copied { COPY } else { place }));
        assert_eq!(sandbox.path(COPY).exists(), is_copied, "{place}");
    }
}

#[test]
fn the_copy_is_renewed_by_another_version_and_gives_way_to_an_installed_one() {
    let (sandbox, cached) = (with_a_server(), "_npx/1/node_modules/toolcrib/toolcrib");
    assert_has(run_from(&sandbox, cached, &["init", "--no-check"]), "would be copied to");
    assert!(!sandbox.path(COPY).exists());
    run_from(&sandbox, cached, &UNCHECKED);
    assert_has(run_from(&sandbox, cached, &UNCHECKED), "nothing to change");

    sandbox.write(COPY, "an older version");
    assert_has(run_from(&sandbox, cached, &UNCHECKED), "was copied to");
    assert_has(run_from(&sandbox, COPY, &["--version"]), "toolcrib");

    sandbox.run(&UNCHECKED).ok();
    assert!(command(&sandbox).exists() && command(&sandbox) != sandbox.path(COPY));
}

#[test]
fn an_entry_that_starts_toolcrib_through_a_wrapper_keeps_its_command() {
    let sandbox = with_a_server();
    sandbox.run(&UNCHECKED).ok();
    let mut file: Value = serde_json::from_str(&sandbox.read(CURSOR)).unwrap();
    let entry = &mut file["mcpServers"]["toolcrib"];
    entry["command"] = "/not/mounted/uvx".into();
    entry["args"].as_array_mut().unwrap().insert(0, "toolcrib".into());
    sandbox.write(CURSOR, file.to_string()).run(&UNCHECKED).ok();
    assert_eq!(sandbox.read(CURSOR), file.to_string());
}
