"""schemathesis sends what the OpenAPI document allows and what it does not, and checks each reply by it."""

import json
import subprocess

from harness import EXAMPLE_CATALOG, add_token
from upstreams import Scripted, write_config

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


def test_no_request_gets_a_5xx_or_an_undocumented_reply(start_http, env, tmp_path):
    # The document's example calls this tool, so that a result is checked too.
    chat = Scripted(tmp_path, "chat", **json.loads((EXAMPLE_CATALOG / "chat.json").read_text()))
    config = write_config(tmp_path, {"chat": chat.entry}, sources=[str(EXAMPLE_CATALOG)])
    token = add_token(config, "fuzzer", env=env)
    server = start_http("--config", config)
    server.wait_for("ranking by meaning", seconds=300)
    command = [
        *("schemathesis", "run", f"{server.base}/v1/openapi.json"),
        *("--header", f"Authorization: Bearer {token}", "--checks", ",".join(CHECKS)),
        *("--phases", "examples,coverage,fuzzing", "--max-examples", "150", "--seed", "1", "--no-color"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False)
    print(run.stdout)
    assert run.returncode == 0, run.stderr
    assert "Tested: 10" in run.stdout
    assert chat.events("call")
