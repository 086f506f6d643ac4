"""The scenarios of the official MCP conformance suite that apply to toolcrib.

The rest need prompts, resources, tasks, logging, sampling or elicitation.
"""

import json
import subprocess
from pathlib import Path

import pytest

from harness import EXAMPLE_CATALOG, LEGACY, MODERN
from upstreams import Scripted, tool, write_config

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

TEXT = {"type": "text", "text": "Some text"}
IMAGE = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
AUDIO = {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}
RESOURCE = {
    "type": "resource",
    "resource": {"uri": "test://note", "mimeType": "text/plain", "text": "A note"},
}
PROGRESS = [step for done in (0, 50, 100) for step in ({"progress": [done, 100]}, {"sleep": 50})]

# For each scenario, the tool that it calls and what the upstream does then.
RELAYED = {
    "tools-call-simple-text": ("test_simple_text", [{"result": {"content": [TEXT]}}]),
    "tools-call-image": ("test_image_content", [{"result": {"content": [IMAGE]}}]),
    "tools-call-audio": ("test_audio_content", [{"result": {"content": [AUDIO]}}]),
    "tools-call-embedded-resource": ("test_embedded_resource", [{"result": {"content": [RESOURCE]}}]),
    "tools-call-mixed-content": (
        "test_multiple_content_types",
        [{"result": {"content": [TEXT, IMAGE, RESOURCE]}}],
    ),
    "tools-call-error": ("test_error_handling", [{"result": {"content": [TEXT], "isError": True}}]),
    "tools-call-with-progress": ("test_tool_with_progress", PROGRESS),
}


@pytest.fixture(scope="module")
def url(start_http):
    return start_http(EXAMPLE_CATALOG, "--lexical").url


@pytest.mark.parametrize(("version", "scenario"), [(v, s) for v, names in SCENARIOS.items() for s in names])
def test_scenario(url, version, scenario, tmp_path):
    run_scenario(url, version, scenario, tmp_path)


@pytest.fixture(scope="module")
def relay(start_http, tmp_path_factory):
    """A gateway that lists an upstream's tools under the suite's own names, and that upstream."""
    folder, scripts = tmp_path_factory.mktemp("relay"), dict(RELAYED.values())
    upstream = Scripted(folder, "suite", tools=[tool(name, "A fixture") for name in scripts], scripts=scripts)
    aliases = {name: f"suite__{name}" for name in scripts}
    config = write_config(folder, {"suite": upstream.entry}, aliases=aliases)
    return start_http("--config", config, "--lexical").url, upstream


@pytest.mark.parametrize("scenario", RELAYED)
def test_scenario_through_the_relay(relay, version, scenario, tmp_path):
    url, upstream = relay
    earlier = len(upstream.events("call"))
    run_scenario(url, version, scenario, tmp_path)
    # An error of toolcrib's own would pass some of them too.
    assert [call["params"]["name"] for call in upstream.events("call")[earlier:]] == [RELAYED[scenario][0]]


def run_scenario(url, version, scenario, tmp_path):
    command = ["conformance", "server", "--url", url, "--spec-version", version, "--scenario", scenario]
    command += ["--expected-failures", EXPECTED_FAILURES, "--output-dir", tmp_path]
    subprocess.run(command, check=True, timeout=120)
    # A scenario that skips every check also exits 0.
    [report] = tmp_path.rglob("checks.json")
    assert any(check["status"] == "SUCCESS" for check in json.loads(report.read_bytes()))
