"""10,000 calls while children are killed at random."""

import json
import os
import random
import signal
import subprocess
from collections import Counter
from contextlib import suppress

import anyio
import pytest
from mcp import Client, StdioServerParameters

from harness import LEGACY, MODERN, TOOLCRIB
from upstreams import Scripted, tool, write_config

pytestmark = pytest.mark.anyio

CALLS = 10_000
CALLERS = 8
CALLS_PER_KILL = 50
# Over the last 8,000 calls, which is about 0.5 KB a call, or 25 KB a restart.
MAX_GROWTH_KB = 4_000


def ps(field: str, pid: int) -> str:
    """Empty if there is no such process."""
    command = ["ps", "-o", f"{field}=", "-p", str(pid)]
    return subprocess.run(command, check=False, capture_output=True, text=True).stdout.strip()


def kill_latest(server: Scripted, parent: int) -> None:
    pid = server.events("start")[-1]["pid"]
    # The id of a child that has already ended may be another process's by now.
    if ps("ppid", pid) == str(parent):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


async def test_every_call_is_answered_memory_is_flat_and_no_child_is_left(env, tmp_path):
    file = {"tools": [tool("echo", "Repeat the arguments")], "scripts": {"echo": [{"sleep": 2}]}}
    protocols = {"a": "2024-11-05", "b": LEGACY, "c": MODERN, "d": MODERN}
    servers = {
        name: Scripted(tmp_path, name, protocol=version, **file) for name, version in protocols.items()
    }
    # A longer log would spend the whole run filling SQLite's cache, which is bounded but would hide a leak.
    config = write_config(
        tmp_path, {name: s.entry for name, s in servers.items()}, usage={"max_entries": 100}
    )
    # glibc gives each thread an arena, which keeps its own high-water mark. Those would pass for a leak.
    env = env | {"MALLOC_ARENA_MAX": "1"}
    command = StdioServerParameters(
        command=str(TOOLCRIB), args=["serve", "--config", str(config), "--lexical"], env=env
    )
    chance, numbers, answered, memory = random.Random(1), iter(range(CALLS)), set(), []

    async def keep_calling(client, gateway):
        for number in numbers:
            if number % CALLS_PER_KILL == 0:
                kill_latest(chance.choice([*servers.values()]), gateway)
            if number % 500 == 0:
                memory.append(int(ps("rss", gateway)))
            tool_id = f"{chance.choice([*servers])}__echo"
            result = await client.call_tool("call_tool", {"id": tool_id, "arguments": {"n": number}})
            text, *notes = (block.text for block in result.content)
            assert all("was restarted before this call" in note for note in notes)
            if result.is_error:
                assert tool_id in text
                assert "may have taken effect" in text or "was not run" in text
            else:
                assert json.loads(text) == {"n": number}
                answered.add(number)

    async with Client(command, read_timeout_seconds=60) as client:
        for name in servers:
            assert not (
                await client.call_tool("call_tool", {"id": f"{name}__echo", "arguments": {"n": -1}})
            ).is_error
        gateway = int(ps("ppid", servers["a"].events("start")[-1]["pid"]))
        async with anyio.create_task_group() as callers:
            for _ in range(CALLERS):
                callers.start_soon(keep_calling, client, gateway)

    started = [event["pid"] for server in servers.values() for event in server.events("start")]
    arrived = Counter(call["params"]["arguments"]["n"] for s in servers.values() for call in s.events("call"))
    print(f"{len(answered)} results, {len(started)} starts, RSS in KB: {memory}")
    assert len(started) > CALLS / CALLS_PER_KILL / 2
    assert len(answered) > CALLS * 0.9
    assert all(arrived[number] <= 1 for number in range(CALLS))
    # The size wanders as threads come and go. A leak raises its floor.
    assert min(memory[-4:]) - max(memory[1:5]) < MAX_GROWTH_KB
    assert [pid for pid in [gateway, *started] if ps("stat", pid)[:1] not in ("", "Z")] == []
