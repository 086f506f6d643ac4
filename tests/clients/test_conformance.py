"""The official MCP conformance suite, against toolcrib alone and through it.

The suite asks for its fixtures by their own names. No shim undoes toolcrib's renaming: tools are listed under
aliases, and toolcrib takes a prompt's or a resource's own name when only one server can be meant.
"""

import json
import subprocess
import sys

import anyio
import pytest

from harness import EXAMPLE_CATALOG, LEGACY, MODERN
from servers.conformance import server as fixtures
from upstreams import SERVERS, Scripted, tool, write_config

# With files alone.
ALONE = {
    MODERN: [
        "dns-rebinding-protection",
        "http-header-validation",
        "input-required-result-unsupported-methods",
        "server-sse-multiple-streams",
        "tools-list",
    ],
    LEGACY: ["dns-rebinding-protection", "ping", "server-initialize", "tools-list"],
}

# In front of servers/conformance.py.
IN_BOTH_ERAS = [
    "completion-complete",
    *(f"prompts-{name}" for name in ("list", "get-simple", "get-with-args", "get-with-image")),
    "prompts-get-embedded-resource",
    *(f"resources-{name}" for name in ("list", "read-text", "read-binary", "templates-read")),
]
INPUT_REQUIRED = [
    "basic-elicitation",
    "basic-list-roots",
    "basic-sampling",
    "capability-check",
    "ignore-extra-params",
    "missing-input-response",
    "multi-round",
    "multiple-input-requests",
    "non-tool-request",
    "request-state",
    "result-type",
    "tampered-state",
    "unsupported-methods",
    "validate-input",
]
WITH_A_SERVER = {
    MODERN: [
        *IN_BOTH_ERAS,
        *(f"input-required-result-{name}" for name in INPUT_REQUIRED),
        "caching",
        "sep-2164-resource-not-found",
        "server-stateless",
    ],
    LEGACY: [
        *IN_BOTH_ERAS,
        "elicitation-sep1034-defaults",
        "elicitation-sep1330-enums",
        "logging-set-level",
        "resources-subscribe",
        "resources-unsubscribe",
        "server-session-lifecycle",
        "server-sse-multiple-streams",
        "tools-call-elicitation",
        "tools-call-sampling",
        "tools-call-with-logging",
    ],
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


def each_of(scenarios):
    pairs = [(version, name) for version, names in scenarios.items() for name in names]
    return pytest.mark.parametrize(("version", "scenario"), pairs)


@pytest.fixture(scope="module")
def url(start_http):
    return start_http(EXAMPLE_CATALOG, "--lexical").url


@each_of(ALONE)
def test_scenario(url, version, scenario, tmp_path):
    run_scenario(url, version, scenario, tmp_path)


@pytest.fixture(scope="module")
def url_with_a_server(start_http, tmp_path_factory):
    entry = {"command": sys.executable, "args": [str(SERVERS / "conformance.py")], "start_timeout": 60}
    aliases = {tool.name: f"suite__{tool.name}" for tool in anyio.run(fixtures.list_tools)}
    config = write_config(tmp_path_factory.mktemp("suite"), {"suite": entry}, aliases=aliases)
    return start_http("--config", config, "--lexical").url


@each_of(WITH_A_SERVER)
def test_scenario_with_a_server(url_with_a_server, version, scenario, tmp_path):
    run_scenario(url_with_a_server, version, scenario, tmp_path)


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
    subprocess.run([*command, "--output-dir", tmp_path], check=True, timeout=120)
    # It also exits 0 after a warning, or if it skips every check.
    [report] = tmp_path.rglob("checks.json")
    statuses = {check["status"] for check in json.loads(report.read_bytes())}
    assert statuses - {"INFO", "SKIPPED"} == {"SUCCESS"}
