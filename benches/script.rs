//! What an empty script adds to a request on stdio, beside a `ping`. It should stay under 25 ms.

#![allow(clippy::unwrap_used, missing_docs)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use criterion::{Criterion, criterion_group, criterion_main};
use serde_json::{Value, json};

fn scripts(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    // Scripts need a live server in the config. This one is never called, so it need not start.
    std::fs::write(folder.path().join("toolcrib.toml"), "[servers.absent]\ncommand = './absent'\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolcrib"));
    command.args(["serve", "--lexical", "--config", "toolcrib.toml"]).current_dir(&folder);
    command.envs(["TOOLCRIB_STATE_DIR", "TOOLCRIB_CACHE_DIR"].map(|name| (name, folder.path())));
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let mut messages = BufReader::new(output).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    let mut last_id = 0;
    let mut request = |method: &str, params: &Value| {
        last_id += 1;
        let line =
            format!("{}\n", json!({"jsonrpc": "2.0", "id": last_id, "method": method, "params": params}));
        input.write_all(line.as_bytes()).unwrap();
        let reply = messages.find(|message| message["id"] == last_id).unwrap();
        assert!(reply["error"].is_null() && reply["result"]["isError"] != true, "{reply}");
    };
    let client = json!({"name": "bench", "version": "1"});
    request(
        "initialize",
        &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    );

    let (nothing, script) = (json!({}), json!({"name": "run_script", "arguments": {"code": ""}}));
    let mut group = criterion.benchmark_group("script");
    group.bench_function("ping", |b| b.iter(|| request("ping", &nothing)));
    group.bench_function("an empty script", |b| b.iter(|| request("tools/call", &script)));
    drop(input);
    server.wait().unwrap();
}

criterion_group!(benches, scripts);
criterion_main!(benches);
