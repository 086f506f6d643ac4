"""Each package gives a toolcrib that works."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.anyio
on_unix = pytest.mark.skipif(os.name == "nt", reason="needs signals or bash")

SERVER = """
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("sums")

@server.tool(description="Add two numbers", annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    return a + b

server.run()
"""


def client(machine, command, *args, **env):
    server = StdioServerParameters(command=command, args=list(args), env=machine.env | env, cwd=machine.home)
    return Client(server, read_timeout_seconds=120)


@pytest.mark.parametrize("way", ["uvx", "pip", "npx", "archive"])
async def test_it_finds_audits_and_serves(machine, way):
    toolcrib = getattr(machine, way)()
    # No word of this query is in the tool, so only the model can find it.
    assert "chat__add_reaction" in machine.run(*toolcrib, "find", "chatty smiley face", "catalog")
    assert json.loads(machine.run(*toolcrib, "audit", "catalog", "--format", "json"))["total_tokens"] > 1000
    async with client(machine, *toolcrib, "serve", "catalog") as session:
        result = await session.call_tool("find_tools", {"query": "send email attachment"})
        assert "chat__send_email(" in result.content[0].text


@pytest.mark.parametrize("way", ["uvx", "npx"])
async def test_inits_entry_works_with_the_cache_cleared_and_a_bare_path(machine, way):
    (machine.home / "sums.py").write_text(SERVER)
    sums = {"command": sys.executable, "args": [str(machine.home / "sums.py")]}
    file = machine.home / ".cursor/mcp.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"mcpServers": {"sums": sums}}))
    machine.run(*getattr(machine, way)(), "init", "--write", file, "--config", "toolcrib.toml")
    shutil.rmtree(machine.home / "runners")

    [entry] = json.loads(file.read_text())["mcpServers"].values()
    async with client(machine, entry["command"], *entry["args"], PATH="") as session:
        result = await session.call_tool("run_script", {"code": "return call('sums__add', {a: 40, b: 2})"})
        assert not result.is_error
        assert "42" in result.content[0].text


@on_unix
@pytest.mark.parametrize("has_execve", [True, False])
def test_the_npm_launcher_passes_on_signals_and_exit_codes(machine, has_execve):
    machine.run("npm", "install", "--global", "--offline", "--prefix", "npm", *machine.npm_packages())
    (machine.home / "old-node.js").write_text("" if has_execve else "delete process.execve")
    toolcrib = ["node", "--require", "./old-node.js", "npm/bin/toolcrib"]
    options = {"cwd": machine.home, "env": machine.env, "stdin": subprocess.DEVNULL, "text": True}
    assert subprocess.call([*toolcrib, "audit", "catalog", "--budget", "1"], timeout=60, **options) == 1

    serve = [*toolcrib, "serve", "catalog", "--lexical", "--http", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, **options) as server:
        assert any("listening on" in line for line in server.stderr)
        server.send_signal(signal.SIGTERM)
        # Its stderr ends only when the binary has gone too.
        server.communicate(timeout=60)
    assert server.returncode == 0


def test_the_archive_has_its_checksum_completions_and_man_pages(machine):
    checksum, name = machine.package("*.sha256").read_text().split()
    assert hashlib.sha256(machine.package(name).read_bytes()).hexdigest() == checksum
    version = machine.run(*machine.archive(), "--version").split()[1]
    [folder] = machine.home.glob(f"unpacked/toolcrib-{version}-*")
    assert "audit" in (folder / "completions/_toolcrib").read_text(encoding="utf-8")
    assert (folder / "man/man1/toolcrib-find.1").exists()


def test_the_registry_entry_names_the_npm_package_that_names_it(machine):
    server = json.loads(machine.package("server.json").read_text())
    with tarfile.open(machine.npm_packages()[0]) as launcher:
        manifest = json.load(launcher.extractfile("package/package.json"))
    [npm] = [package for package in server["packages"] if package["registryType"] == "npm"]
    assert (npm["identifier"], npm["version"]) == (manifest["name"], manifest["version"])
    assert server["name"] == manifest["mcpName"]
    # The registry's limit.
    assert len(server["description"]) <= 100


@on_unix
def test_the_action_gates_and_writes_a_summary(machine, checkout):
    (machine.home / "catalog").rename(machine.home / "my tools")
    env = machine.env | {
        "GITHUB_STEP_SUMMARY": "summary.md",
        "RUNNER_TEMP": str(machine.home),
        "INPUT_PACKAGE": str(machine.package("*.whl")),
        "INPUT_SOURCES": "my tools\n",
        "INPUT_SARIF_FILE": "audit.sarif",
    }
    step = ["bash", checkout / "packaging/audit-action.sh"]
    for budget, code in [("100k", 0), ("100", 1)]:
        env["INPUT_BUDGET"] = budget
        assert subprocess.call(step, cwd=machine.home, env=env, timeout=180) == code
    assert "forge" in (machine.home / "summary.md").read_text()
    assert json.loads((machine.home / "audit.sarif").read_text())["runs"][0]["results"]
