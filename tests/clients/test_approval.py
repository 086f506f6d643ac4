"""A person approves a call: through the official client's elicitation, or at a terminal."""

import json
import re
import sys

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

from harness import LEGACY, add_token, answer_at_a_terminal, text_of

pytestmark = pytest.mark.anyio

SERVER = """
import sys
from mcp.server import MCPServer

server = MCPServer("db")

@server.tool()
def delete(key: str) -> str:
    with open(sys.argv[1], "a") as log:
        log.write(key)
    return f"deleted {key}"

server.run()
"""


@pytest.fixture
def deleted(tmp_path):
    (log := tmp_path / "deleted").touch()
    return log


@pytest.fixture
def config(tmp_path, deleted):
    path = tmp_path / "toolcrib.toml"
    args = json.dumps(["-c", SERVER, str(deleted)])
    path.write_text(f"[servers.db]\ncommand = {json.dumps(sys.executable)}\nargs = {args}\n")
    return path


async def delete(client, key):
    return await client.call_tool("call_tool", {"id": "db__delete", "arguments": {"key": key}})


async def test_elicitation_asks_each_time(connect, config, deleted):
    answers = [
        ElicitResult(action="accept", content={"approve": True}),
        ElicitResult(action="decline"),
        ElicitResult(action="accept", content={"approve": False}),
        ElicitResult(action="cancel"),
    ]
    questions = []

    async def person(context, params):
        questions.append(params.message)
        return answers[len(questions) - 1]

    async with connect("--config", config, "--lexical", elicitation_callback=person) as client:
        texts = [text_of(await delete(client, "a")) for _ in answers]

    assert texts[0] == "deleted a"
    assert all("declined" in text for text in texts[1:3])
    assert "toolcrib approve" in texts[3]
    assert all("db__delete" in question and '"key": "a"' in question for question in questions)
    assert deleted.read_text() == "a"


async def test_a_terminal_approves_those_arguments_once(connect, config, deleted, env):
    async with connect("--config", config, "--lexical") as client:
        code = re.search(r"toolcrib approve (\w+)", text_of(await delete(client, "a")))[1]
        assert "Not approved" in answer_at_a_terminal(env, b"\n", code)
        assert "declined" in text_of(await delete(client, "a"))
        assert code in text_of(await delete(client, "a"))

        shown = answer_at_a_terminal(env, b"y\n", code)
        assert '"key": "a"' in shown
        assert "Approved" in shown
        assert (await delete(client, "b")).is_error
        assert text_of(await delete(client, "a")) == "deleted a"
        assert (await delete(client, "a")).is_error
    assert deleted.read_text() == "a"


async def test_a_terminal_allows_a_tool_always(connect, config, deleted, env):
    async with connect("--config", config, "--lexical") as client:
        code = re.search(r"toolcrib approve (\w+)", text_of(await delete(client, "a")))[1]
        assert "Always allow this tool" in answer_at_a_terminal(env, b"a\n", code)
        assert [text_of(await delete(client, key)) for key in "ab"] == ["deleted a", "deleted b"]
        answer_at_a_terminal(env, b"", "--revoke", "db__delete", "--config", config)
        assert (await delete(client, "a")).is_error
    assert deleted.read_text() == "ab"


async def test_only_the_operator_approves_a_tokens_call(start_http, version, config, deleted, env):
    ann, bob = ({"authorization": f"Bearer {add_token(config, name, env=env)}"} for name in ("ann", "bob"))
    server = start_http("--config", config, "--lexical")

    async def say_yes(*_):
        return ElicitResult(action="accept", content={"approve": True})

    mode = "legacy" if version == LEGACY else "auto"
    async with (
        httpx2.AsyncClient(headers=ann, timeout=60) as http,
        Client(
            streamable_http_client(server.url, http_client=http), mode=mode, elicitation_callback=say_yes
        ) as client,
    ):
        code = re.search(r"toolcrib approve (\w+)", text_of(await delete(client, "a")))[1]
        (other := config.with_name("other.toml")).touch()
        assert "No call is waiting" in answer_at_a_terminal(env, b"y\n", "--config", other)
        assert f'the token "ann" of {config.resolve()}' in answer_at_a_terminal(env, b"y\n", code)
        call = {"id": "db__delete", "arguments": {"key": "a"}}
        replies = [await http.post(f"{server.base}/v1/call", json=call, headers=h) for h in (bob, ann, ann)]
    assert [reply.status_code for reply in replies] == [403, 200, 403]
    assert deleted.read_text() == "a"
