"""What relay.py and load.py compare: toolcrib and FastMCP's search proxy, before the same mock servers."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
# Added to the first server, so that there is something to find and call whatever the catalog is.
PROBE = {
    "name": "echo_probe",
    "description": "Echo a benchmark probe.",
    "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}},
}


@dataclass
class Setup:
    """One mock server for each file of a catalog, and the commands that stand in front of them."""

    scratch: Path
    servers: Json
    env: dict[str, str]
    toolcrib: list[str]
    peers: dict[str, list[str]]


def parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalog", type=Path, help="a folder of tools/list results, one for each server")
    parser.add_argument("--toolcrib", type=Path, default=ROOT / "target/release/toolcrib")
    parser.add_argument("--upstream", type=Path, default=ROOT / "target/release/examples/upstream")
    return parser


@contextmanager
def prepared(args: argparse.Namespace) -> Iterator[Setup]:
    """With toolcrib's caches of lists and vectors filled."""
    for program in [args.toolcrib, args.upstream]:
        if not program.exists():
            sys.exit(f"there is no {program}; run `cargo build --release --bins --examples`")
    with tempfile.TemporaryDirectory() as scratch:
        servers, config = mock_servers(args.catalog, args.upstream, Path(scratch)), f"{scratch}/mcp.json"
        Path(config).write_text(json.dumps({"mcpServers": servers}))
        env = os.environ | {
            "TOOLCRIB_CACHE_DIR": f"{scratch}/cache",
            "TOOLCRIB_STATE_DIR": f"{scratch}/state",
        }
        toolcrib = str(args.toolcrib.resolve())
        find = [toolcrib, "find", "probe", "--config", config]
        subprocess.run(find, env=env, stdout=subprocess.DEVNULL, check=True)
        proxy = [sys.executable, str(Path(__file__).with_name("fastmcp_proxy.py")), config]
        peers = {"FastMCP, sessions kept": proxy, "FastMCP, lists cached too": [*proxy, "--cache-lists"]}
        yield Setup(Path(scratch), servers, env, [toolcrib, "serve", "--config", config], peers)


def mock_servers(catalog: Path, upstream: Path, scratch: Path) -> Json:
    servers: Json = {}
    for source in sorted(catalog.glob("*.json")):
        tools = json.loads(source.read_bytes())["tools"] + ([] if servers else [PROBE])
        file = scratch / f"{len(servers)}.json"
        file.write_text(json.dumps({"tools": tools}))
        servers[source.stem] = {
            "command": str(upstream.resolve()),
            "args": [],
            "env": {"UPSTREAM_FILE": str(file)},
        }
    if not servers:
        sys.exit(f"{catalog} has no .json files; give a folder of tools/list results, one for each server")
    return servers
