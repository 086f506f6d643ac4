"""The official client through toolcrib, to real servers from npm and PyPI and to a scripted one."""

import json
import subprocess

import anyio
import pytest
from mcp.types import ImageContent

from harness import LEGACY, MODERN, ids_in, text_of
from observer import Observer
from upstreams import Scripted, tool, write_config

pytestmark = pytest.mark.anyio


@pytest.fixture
def work(tmp_path):
    """A new git repository, which is all that the real servers may touch."""
    subprocess.run(["git", "init", "--quiet", tmp_path / "work"], check=True)
    return tmp_path / "work"


@pytest.fixture
def real_servers(work, tmp_path):
    servers = {
        "everything": {"command": "mcp-server-everything"},
        "filesystem": {"command": "mcp-server-filesystem", "args": [str(work)]},
        "memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": str(tmp_path / "memory")}},
        "git": {"command": "mcp-server-git", "args": ["--repository", str(work)]},
        "time": {"command": "mcp-server-time", "args": ["--local-timezone", "UTC"]},
    }
    return write_config(tmp_path, servers, policy={"allow": ["filesystem__write_file"]})


async def use(client, query, tool_id, arguments, through="call_tool", **options):
    """Calls a tool that must succeed, and be among the best three for `query`."""
    with anyio.fail_after(60):
        while "still starting" in (answer := text_of(await client.call_tool("find_tools", {"query": query}))):
            await anyio.sleep(0.1)
    assert tool_id in ids_in(answer)[:3], answer
    result = await client.call_tool(through, {"id": tool_id, "arguments": arguments}, **options)
    assert not result.is_error, result
    return result


async def test_real_servers_are_searched_and_called(connect, real_servers, work):
    async with connect("--config", real_servers, "--lexical") as client:
        listed = (await client.list_tools()).tools
        assert [tool.name for tool in listed] == ["find_tools", "call_read_tool", "call_tool", "run_script"]
        await use_everything(client)
        await use_filesystem_and_git(client, work)
        await use_memory(client)
        noon = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
        converted = await use(client, "convert time between timezones", "time__convert_time", noon)
        assert "T21:00" in json.loads(text_of(converted))["target"]["datetime"]


async def use_everything(client):
    assert "42" in text_of(await use(client, "sum of two numbers", "everything__get-sum", {"a": 40, "b": 2}))
    image = await use(client, "tiny image", "everything__get-tiny-image", {})
    assert any(isinstance(block, ImageContent) for block in image.content)

    steps = []

    async def on_progress(progress, total, message):
        steps.append((progress, total))

    slow, arguments = "everything__trigger-long-running-operation", {"duration": 0.3, "steps": 3}
    await use(client, "long running operation", slow, arguments, progress_callback=on_progress)
    assert steps[:2] == [(1, 3), (2, 3)]


async def use_filesystem_and_git(client, work):
    note = work / "note.txt"
    write = {"path": str(note), "content": "Grüße"}
    refused = await client.call_tool("call_read_tool", {"id": "filesystem__write_file", "arguments": write})
    assert refused.is_error
    assert not note.exists()

    await use(client, "write a file", "filesystem__write_file", write)
    path, repository = {"path": str(note)}, {"repo_path": str(work)}
    read = await use(client, "read a text file", "filesystem__read_text_file", path, "call_read_tool")
    assert (text_of(read), read.structured_content) == ("Grüße", {"content": "Grüße"})
    assert note.name in text_of(await use(client, "working tree status", "git__git_status", repository))


async def use_memory(client):
    entities = [{"name": "Ada", "entityType": "person", "observations": ["Likes tea"]}]
    await use(client, "create entities", "memory__create_entities", {"entities": entities})
    graph = await use(client, "read the knowledge graph", "memory__read_graph", None)
    assert graph.structured_content["entities"] == entities


@pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")
async def test_the_filesystem_server_keeps_to_the_clients_roots(connect, tmp_path):
    folders = [tmp_path / name for name in ("first", "second")]
    for folder in folders:
        folder.mkdir()
    config = write_config(tmp_path, {"it": {"command": "mcp-server-filesystem", "args": [str(tmp_path)]}})
    it = Observer(is_relayed=True)
    it.root = folders[0].as_uri()

    async def reachable():
        return [not (await it.call("list_directory", {"path": str(path)})).is_error for path in folders[::-1]]

    async with connect("--config", config, "--lexical", **it.options) as it.client:
        assert await reachable() == [False, True]
        await it.change_root(folders[1].as_uri())
        assert await reachable() == [True, False]


async def test_a_client_of_either_era_reaches_servers_of_every_revision(connect, tmp_path):
    revisions = ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, MODERN]
    tools = [tool("echo", "Repeat the arguments")]
    servers = {name: Scripted(tmp_path, name, protocol=name, tools=tools).entry for name in revisions}
    async with connect("--config", write_config(tmp_path, servers), "--lexical") as client:
        for name in revisions:
            assert text_of(await use(client, f"{name}__echo", f"{name}__echo", {"n": 1})) == '{"n":1}'


async def test_faults_upstream_are_errors_that_the_session_survives(connect, tmp_path):
    scripts = {"hang": ["hang"], "crash": ["crash"], "babble": [{"print": "Working... "}]}
    tools = [tool(name, "Misbehave") for name in scripts]
    faulty = Scripted(tmp_path, "faulty", tools=tools, scripts=scripts, quirks=["endless_cursor"])
    config = write_config(tmp_path, {"faulty": faulty.entry | {"call_timeout": 1}})
    async with connect("--config", config, "--lexical") as client:
        for name, cause in [("hang", "timed out"), ("crash", "exited with code 3")]:
            result = await client.call_tool("call_tool", {"id": f"faulty__{name}"})
            assert result.is_error
            assert cause in text_of(result)
            reply, *notes = (await use(client, "babble", "faulty__babble", {})).content
            assert reply.text == "{}"
            assert ["was restarted" in note.text for note in notes] == ([True] if name == "crash" else [])


async def test_a_cancelled_call_is_cancelled_upstream(connect, tmp_path):
    slow = Scripted(tmp_path, "slow", tools=[tool("wait", "Wait")], scripts={"wait": ["hang"]})

    async def logged(kind):
        with anyio.fail_after(20):
            while not slow.events(kind):
                await anyio.sleep(0.02)

    async with connect("--config", write_config(tmp_path, {"slow": slow.entry}), "--lexical") as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "call_tool", {"id": "slow__wait"})
            await logged("call")
            calls.cancel_scope.cancel()
        await logged("cancelled")
