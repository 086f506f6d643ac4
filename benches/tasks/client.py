"""An MCP client on stdio, whose user approves every call."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATIENCE_SECONDS = 300


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process, self.last_id = process, 0
        hello = self.request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={"elicitation": {}},
            clientInfo={"name": "tasks", "version": "1"},
        )
        self.send(method="notifications/initialized")
        self.instructions: str = hello.get("instructions", "")
        self.tools: list[Json] = self.request("tools/list")["tools"]

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, **params: Any) -> Json:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        try:
            reply = self.reply()
        finally:
            watchdog.cancel()
        if "error" in reply:
            return {"isError": True, "content": [{"type": "text", "text": reply["error"]["message"]}]}
        return dict(reply["result"])

    def reply(self) -> Json:
        assert self.process.stdout
        for message in map(json.loads, self.process.stdout):
            if "method" not in message:
                return dict(message)
            if message["method"] == "elicitation/create":
                self.send(id=message["id"], result={"action": "accept", "content": {"approve": True}})
            elif "id" in message:
                self.send(id=message["id"], error={"code": -32601, "message": "Method not found"})
        raise RuntimeError(f"{self.process.args!r} ended without an answer")


@contextmanager
def launched(server: Json, log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """`server` is an entry of a client's `mcpServers`."""
    command, pipe = [server["command"], *server["args"]], subprocess.PIPE
    with log.open("ab") as stderr:
        process = subprocess.Popen(
            command, env=server["env"], cwd=server["cwd"], stdin=pipe, stdout=pipe, stderr=stderr
        )
    try:
        yield process
    finally:
        try:
            process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
