"""The official Python client on the example catalog, in both protocol eras and over both transports."""

import pytest
from mcp import MCPError
from mcp.types import INVALID_PARAMS

from harness import EXAMPLE_CATALOG, ids_in, text_of

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client(connect):
    async with connect(EXAMPLE_CATALOG, "--lexical") as client:
        yield client


async def test_the_expected_revision_is_negotiated(client, version):
    assert client.protocol_version == version
    assert client.server_info.name == "toolcrib"


async def test_find_tools_is_the_only_tool_and_is_read_only(client):
    [tool] = (await client.list_tools()).tools
    assert tool.name == "find_tools"
    assert tool.annotations.read_only_hint is True
    assert tool.input_schema["required"] == ["query"]
    for server in EXAMPLE_CATALOG.glob("*.json"):
        assert server.stem in tool.description


async def test_a_search_returns_the_right_tool_as_text_alone(client):
    result = await client.call_tool("find_tools", {"query": "send email attachment"})
    assert not result.is_error
    assert result.structured_content is None
    assert ids_in(text_of(result))[0] == "chat__send_email"


async def test_a_search_can_keep_to_one_server(client):
    result = await client.call_tool("find_tools", {"query": "create issue", "server": "forge-legacy"})
    ids = ids_in(text_of(result))
    assert ids[0] == "forge-legacy__create_issue"
    assert all(tool.startswith("forge-legacy__") for tool in ids)


async def test_bad_arguments_are_errors_that_say_what_would_work(client):
    for arguments, hint in [
        ({}, "`query` is required"),
        ({"query": 7}, "must be a string"),
        ({"query": "send email", "limit": 3}, "max_tokens"),
        ({"query": "send email", "offset": -1}, "0 or more"),
        ({"query": "send email", "max_tokens": 5}, "100"),
        ({"query": "send email", "server": "warehose"}, "warehouse"),
    ]:
        result = await client.call_tool("find_tools", arguments)
        assert result.is_error, arguments
        assert hint in text_of(result), arguments
    assert not (await client.call_tool("find_tools", {"query": "send email"})).is_error


async def test_an_unknown_tool_is_a_protocol_error(client):
    with pytest.raises(MCPError, match="find_tools") as raised:
        await client.call_tool("chat__send_email", {})
    assert raised.value.code == INVALID_PARAMS
