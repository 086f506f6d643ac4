"""Starting the real binary, and reading what it answers. The fixtures are in conftest.py."""

import os
import pty
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mcp.types import CallToolResult, TextContent

ROOT = Path(__file__).resolve().parents[2]
TOOLCRIB = Path(os.environ.get("TOOLCRIB") or ROOT / "target/release/toolcrib").resolve()
EXAMPLE_CATALOG = ROOT / "examples/catalog"

MODERN = "2026-07-28"
LEGACY = "2025-11-25"


@dataclass
class HttpServer:
    """A running `toolcrib serve --http`, and the file that has its stderr."""

    process: subprocess.Popen[bytes]
    log: Path

    @property
    def url(self) -> str:
        return self.wait_for(r"listening on (http://127\.0\.0\.1:\d+/mcp)")[1]

    @property
    def base(self) -> str:
        return self.url.removesuffix("/mcp")

    @property
    def port(self) -> int:
        return int(self.base.rpartition(":")[2])

    def wait_for(self, pattern: str, seconds: float = 30) -> re.Match[str]:
        """The first match in the log, once there is one."""
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, log := self.log.read_text())):
            assert self.process.poll() is None, f"toolcrib exited:\n{log}"
            assert time.monotonic() < deadline, f"toolcrib did not log {pattern!r}:\n{log}"
            time.sleep(0.02)
        return found


@contextmanager
def serve_http(
    *arguments: str | Path, env: dict[str, str], log: Path, user_token: bool = False
) -> Iterator[HttpServer]:
    """Serves on a free loopback port until the block ends. Live servers are open, unless `user_token`."""
    command = [TOOLCRIB, "serve", "--http", "0", *([] if user_token else ["--no-auth"]), *arguments]
    with log.open("wb") as stderr:
        process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stderr=stderr)
    try:
        yield HttpServer(process, log)
    finally:
        process.terminate()
        try:
            process.wait(10)
        finally:
            process.kill()
    # A panic costs only its connection, which a client may not even miss.
    assert "panicked" not in log.read_text()


def add_token(config: Path, *arguments: str, env: dict[str, str]) -> str:
    """The secret of a new token."""
    command = [TOOLCRIB, "token", "add", "--config", config, *arguments]
    return subprocess.check_output(command, env=env, text=True, timeout=60).strip()


def answer_at_a_terminal(env: dict[str, str], answer: bytes, *arguments: str | Path) -> str:
    """What `toolcrib approve` shows a person who types `answer`."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    try:
        command = [TOOLCRIB, "approve", *arguments]
        return subprocess.check_output(command, stdin=terminal, env=env, text=True, timeout=60)
    finally:
        os.close(keyboard)
        os.close(terminal)


def text_of(result: CallToolResult) -> str:
    """The result's one block of text."""
    [block] = result.content
    assert isinstance(block, TextContent)
    return block.text


def ids_in(answer: str) -> list[str]:
    """The tools that an answer shows, best first."""
    return re.findall(r"^([\w.-]+__[\w.~-]+)", answer, re.MULTILINE)


def count_tokens(text: str) -> int:
    """o200k tokens by js-tiktoken, which ships its vocabulary and shares no code with toolcrib's counter."""
    script = """
        const { Tiktoken } = require("js-tiktoken/lite");
        const o200k = new Tiktoken(require("js-tiktoken/ranks/o200k_base"));
        process.stdout.write(`${o200k.encode(fs.readFileSync(0, "utf8"), [], []).length}`);
    """
    return int(subprocess.check_output(["node", "-e", script], input=text.encode(), timeout=60))
