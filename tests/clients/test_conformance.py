"""The scenarios of the official MCP conformance suite that apply to a server with one fixed tool.

The rest need prompts, resources, tasks, or tools with the suite's own names and behaviour.
"""

import json
import subprocess
from pathlib import Path

import pytest

from harness import EXAMPLE_CATALOG, LEGACY, MODERN

EXPECTED_FAILURES = Path(__file__).with_name("expected-failures.yml")

SCENARIOS = {
    MODERN: [
        "caching",
        "dns-rebinding-protection",
        "http-header-validation",
        "input-required-result-unsupported-methods",
        "server-sse-multiple-streams",
        "server-stateless",
        "tools-list",
    ],
    # server-session-lifecycle and server-sse-multiple-streams check nothing without a session id.
    LEGACY: ["dns-rebinding-protection", "ping", "server-initialize", "tools-list"],
}


@pytest.fixture(scope="module")
def url(start_http):
    return start_http(EXAMPLE_CATALOG, "--lexical").url


@pytest.mark.parametrize(("version", "scenario"), [(v, s) for v, names in SCENARIOS.items() for s in names])
def test_scenario(url, version, scenario, tmp_path):
    command = ["conformance", "server", "--url", url, "--spec-version", version, "--scenario", scenario]
    command += ["--expected-failures", EXPECTED_FAILURES, "--output-dir", tmp_path]
    subprocess.run(command, check=True, timeout=120)
    # A scenario that skips every check also exits 0.
    [report] = tmp_path.rglob("checks.json")
    assert any(check["status"] == "SUCCESS" for check in json.loads(report.read_bytes()))
