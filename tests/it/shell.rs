//! Completions and man pages.

use crate::support::*;

#[test]
fn each_shell_gets_the_flags() {
    for shell in ["bash", "ZSH", "fish", "elvish", "powershell"] {
        assert_has(Sandbox::new().run(&["completions", shell]).ok(), "max-tokens");
    }
    assert_has(Sandbox::new().run(&["completions", "csh"]).error(), "bash, elvish, fish");
}

#[test]
#[cfg(unix)]
fn bash_completes_a_flag() {
    let sandbox = Sandbox::new();
    let script = sandbox.run(&["completions", "bash"]).ok()
        + "COMP_WORDS=(toolcrib serve --drain-t); COMP_CWORD=2; _toolcrib toolcrib --drain-t serve; echo $COMPREPLY";
    let output = sandbox.write("try", script).program("bash".as_ref(), &["try"]).output().unwrap();
    assert_eq!(Run::from(output).ok(), "--drain-timeout\n");
}

#[test]
fn there_is_a_man_page_for_each_subcommand() {
    let sandbox = Sandbox::new();
    let top = sandbox.run(&["man"]).ok().replace("\\-", "-");
    sandbox.run(&["man", "--out", "man/man1"]).ok();
    let named: Vec<_> = top.lines().filter_map(|line| line.strip_suffix("(1)")).collect();
    assert!(named.contains(&"toolcrib-serve"), "{top}");
    named.iter().for_each(|name| assert_has(sandbox.read(&format!("man/man1/{name}.1")), ".SH SYNOPSIS"));
    assert_has(sandbox.run(&["man", "--out", "man/man1/toolcrib.1"]).error(), "cannot write to");
}
