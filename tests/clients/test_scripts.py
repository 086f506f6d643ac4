"""A script's calls reach a person: through the official client's elicitation, or at a terminal."""

import json
import re
import sys

import anyio
import pytest
from mcp.types import ElicitResult

from harness import answer_at_a_terminal, text_of

pytestmark = pytest.mark.anyio

TIME_LIMIT = 8
SERVER = """
import sys
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("db")

def note(line: str) -> None:
    with open(sys.argv[1], "a") as log:
        print(line, file=log)

@server.tool(annotations=ToolAnnotations(destructive_hint=False))
def add(key: str) -> None:
    note(f"add {key}")

@server.tool()
def delete(key: str) -> None:
    note(f"delete {key}")

server.run()
"""
CODE = """
await call("db__add", {key: "new"});
await Promise.all(["a", "b"].map(key => call("db__delete", {key})));
return "moved";
"""


@pytest.fixture
def changes(tmp_path):
    (log := tmp_path / "changes").touch()
    return log


@pytest.fixture
def config(tmp_path, changes):
    path = tmp_path / "toolcrib.toml"
    args = json.dumps(["-c", SERVER, str(changes)])
    server = f"[servers.db]\ncommand = {json.dumps(sys.executable)}\nargs = {args}\n"
    path.write_text(f"{server}[scripts]\ntimeout = {TIME_LIMIT}\n")
    return path


async def start_server(client):
    await client.call_tool("call_tool", {"id": "db__add", "arguments": {"key": "first"}})


async def test_the_clock_stops_for_each_question(connect, config, changes):
    async def slow_person(*_):
        await anyio.sleep(TIME_LIMIT / 2 + 0.5)
        return ElicitResult(action="accept", content={"approve": True})

    async with connect("--config", config, "--lexical", elicitation_callback=slow_person) as client:
        await start_server(client)
        assert text_of(await client.call_tool("run_script", {"code": CODE})) == "moved"
    assert sorted(changes.read_text().splitlines()) == ["add first", "add new", "delete a", "delete b"]


async def test_a_terminal_approves_and_nothing_runs_twice(connect, config, changes, env):
    async with connect("--config", config, "--lexical") as client:
        await start_server(client)
        for _ in "ab":
            paused = text_of(await client.call_tool("run_script", {"code": CODE}))
            assert "Approved" in answer_at_a_terminal(env, b"y\n", re.search(r"approve (\w+)`", paused)[1])
        assert (await client.call_tool("run_script", {"code": CODE})).content[0].text == "moved"
    assert sorted(changes.read_text().splitlines()) == ["add first", "add new", "delete a", "delete b"]
