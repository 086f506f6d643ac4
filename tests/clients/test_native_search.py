"""The examples, with the providers' own SDKs, against a mock that enforces the providers' rules."""

import json
import re
import subprocess
import sys
import time

import httpx2
import pytest

from harness import ROOT, add_token
from providers import Refused, anthropic_loaded, openai_loaded, provider
from upstreams import Scripted, tool, write_config

REAL_CATALOG = ROOT.parent / "shared/catalogs/mcp"
ODD_TOOL = {
    "name": "notes.search",
    "description": "Search the notes",
    "inputSchema": {"anyOf": [{"type": "object", "properties": {"$top": {"type": "integer"}}}]},
}


def find(query, **others):
    return lambda *_: ("find_tools", {"query": query, **others})


def call(prefix):
    """Calls the loaded tool whose name starts so, with 3 for each parameter as the model sees it."""

    def step(loaded, _):
        name = next((name for name in loaded if name.startswith(prefix)), prefix)
        return name, dict.fromkeys(loaded.get(name, {}).get("properties", {}), 3)

    return step


def next_page(_, text):
    cursor = re.findall(r"[0-9a-f]{32}\.2\.\d+\.\d+", text)[-1]
    return "call_read_tool", {"id": "toolcrib__next_page", "arguments": {"cursor": cursor}}


@pytest.mark.parametrize("sdk", ["anthropic", "openai"])
def test_an_example_finds_loads_and_calls(sdk, start_http, env, tmp_path):
    long_result = [{"result": {"content": [{"type": "text", "text": "a line of many\n" * 4000}]}}]
    scripts = {"dump": long_result, "notes.search": [{"result": {"content": []}}]}
    notes = Scripted(tmp_path, "notes", tools=[ODD_TOOL, tool("dump", "Dump")], scripts=scripts)
    (specs := tmp_path / "specs.json").write_text(json.dumps([tool("old", "Old")]))
    servers = {"my notes": notes.entry, "broken": {"command": "no-such-program"}}
    config = write_config(tmp_path, servers, sources=[str(specs)])
    token = add_token(config, "agent", env=env)
    url = start_http("--config", config, "--lexical").base

    def find_a_new_tool(*_):
        specs.write_text(json.dumps([tool("forecast", "Forecast the weather")]))
        deadline, headers = time.monotonic() + 30, {"authorization": f"Bearer {token}"}
        while httpx2.get(f"{url}/v1/tools/forecast", headers=headers).is_error:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return "find_tools", {"query": "forecast weather"}

    script = [
        *(find("zzzz"), find("notes", server="nowhere")),
        *(find("search notes"), call("my_notes__notes_search")),
        *(find("dump"), call("my_notes__dump"), next_page),
        *(find_a_new_tool, call("specs__forecast")),
    ]
    with provider(script) as (mock, requests):
        variables = {
            "TOOLCRIB_URL": url,
            "TOOLCRIB_TOKEN": token,
            f"{sdk.upper()}_BASE_URL": mock if sdk == "anthropic" else f"{mock}/v1",
            f"{sdk.upper()}_API_KEY": "unused",
        }
        example = [sys.executable, ROOT / f"examples/{sdk}_search.py", "Read my notes"]
        assert subprocess.check_output(example, env=variables, text=True, timeout=120) == "Done.\n"

    sent = [(event["params"]["name"], event["params"]["arguments"]) for event in notes.events("call")]
    assert sent == [("notes.search", {"$top": 3}), ("dump", {})]
    read = json.dumps(requests[-1])
    for part in ["No tool matches", "there is no server", "Not searched: broken", "Page 2 of", "in a file"]:
        assert part in read
    assert "The result has no text." in read


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        ([{"type": "tool_reference", "tool_name": "absent"}], "not found in available tools"),
        ([{"type": "tool_reference", "tool_name": "a"}, {"type": "text", "text": "Also"}], "beside"),
    ],
)
def test_the_mock_refuses_what_anthropic_does(content, refusal):
    messages = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1"}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": content}]},
    ]
    with pytest.raises(Refused, match=refusal):
        anthropic_loaded({"tools": [{"name": "a", "input_schema": {"type": "object"}}], "messages": messages})


@pytest.mark.skipif(not REAL_CATALOG.is_dir(), reason="needs the real catalog")
def test_the_real_catalog_is_within_the_rules(start_http):
    with httpx2.Client(base_url=start_http(REAL_CATALOG, "--lexical").base, timeout=60) as api:
        start = api.get("/v1/tools?format=anthropic").json()["data"]
        assert len(start["tools"]) == start["tool_count"] + 1
        assert list(anthropic_loaded({"tools": start["tools"], "messages": []})) == ["find_tools"]

        tools = api.get("/v1/tools?format=openai").json()["data"]["tools"]
        search = {"query": "create issue", "format": "openai", "call_id": "1", "max_tokens": 50_000}
        output = api.post("/v1/find", json=search).json()["data"]["output"]
        loaded = openai_loaded(
            {"tools": tools, "input": [{"type": "tool_search_call", "call_id": "1"}, output]}
        )
        assert len(loaded) > 20
