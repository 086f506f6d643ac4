"""toolcrib beside FastMCP's search proxy, each in front of one mock server for each file of a catalog.

    cargo build --release --bins --examples && pip install -r benches/requirements.txt
    python benches/relay.py CATALOG_FOLDER

It measures what a relayed call adds to a direct one, and the time from starting the gateway to the
answer to its first search, with warm caches. The contenders take turns, and the figures are medians.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import IO, Any

Json = dict[str, Any]

RELEASE = Path(__file__).resolve().parents[1] / "target/release"
# Added to the first server, so that there is something to find and call whatever the catalog is.
PROBE = {
    "name": "echo_probe",
    "description": "Echo a benchmark probe.",
    "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}},
}


@dataclass
class Session:
    """The least that a client can be, so that its own time hides nobody else's."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    last_id: int = 0

    def send(self, **message: Any) -> None:
        self.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.stdin.flush()

    def request(self, method: str, **params: Any) -> Json:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        for reply in map(json.loads, self.stdout):
            if reply.get("id") == self.last_id:
                result: Json = reply.get("result", {"isError": True})
                if result.get("isError"):
                    sys.exit(f"{method} failed: {reply}")
                return result
        sys.exit(f"the server ended during {method}")

    def call(self, name: str, arguments: Json) -> str:
        return str(self.request("tools/call", name=name, arguments=arguments)["content"][0]["text"])


@dataclass
class Contender:
    name: str
    command: list[str]
    env: dict[str, str]
    # Its search tool, and the arguments of its `call_tool` that name the probe. A bare server has neither.
    search: str | None = None
    target: Json = field(default_factory=dict)
    starts: list[float] = field(default_factory=list)
    calls: list[float] = field(default_factory=list)

    @contextmanager
    def connect(self) -> Iterator[Session]:
        pipe = subprocess.PIPE
        with subprocess.Popen(self.command, env=os.environ | self.env, stdin=pipe, stdout=pipe) as process:
            assert process.stdin
            assert process.stdout
            session, client = Session(process.stdin, process.stdout), {"name": "relay", "version": "1"}
            session.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
            session.send(method="notifications/initialized")
            yield session

    def measure(self, calls: int) -> None:
        began = time.perf_counter()
        with self.connect() as session:
            session.request("tools/list")
            if self.search:
                answer = session.call(self.search, {"query": "echo a benchmark probe"})
                self.starts.append(time.perf_counter() - began)
                if "echo_probe" not in answer or "Not searched" in answer:
                    sys.exit(f"{self.name} did not search the whole catalog: {answer}")
            # The first call may start a child, and a model may still be loading.
            self.time_call(session, -1)
            time.sleep(1)
            self.calls += [self.time_call(session, number) for number in range(calls)]

    def time_call(self, session: Session, number: int) -> float:
        arguments = {"n": number}
        call = (
            ("call_tool", self.target | {"arguments": arguments})
            if self.search
            else ("echo_probe", arguments)
        )
        began = time.perf_counter()
        echo = session.call(*call)
        elapsed = time.perf_counter() - began
        if json.loads(echo) != arguments:
            sys.exit(f"{self.name} answered {echo} to {arguments}")
        return elapsed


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


def report(direct: Contender, ours: Contender, peers: list[Contender]) -> None:
    def added(gateway: Contender) -> float:
        return median(gateway.calls) - median(direct.calls)

    print(f"A direct call takes {median(direct.calls) * 1e3:.3f} ms.\n")
    print("| Gateway | A call adds | toolcrib's share | Start to first answer | toolcrib's share |")
    print("|---|---|---|---|---|")
    for gateway in [ours, *peers]:
        call, start = added(gateway), median(gateway.starts)
        print(
            f"| {gateway.name} | {call * 1e3:.2f} ms | 1/{call / added(ours):.0f} "
            f"| {start:.3f} s | 1/{start / median(ours.starts):.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalog", type=Path, help="a folder of tools/list results, one for each server")
    parser.add_argument("--toolcrib", type=Path, default=RELEASE / "toolcrib")
    parser.add_argument("--upstream", type=Path, default=RELEASE / "examples/upstream")
    parser.add_argument("--rounds", type=int, default=5, help="starts of each contender (default 5)")
    parser.add_argument("--calls", type=int, default=40, help="calls after each start (default 40)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        servers = mock_servers(args.catalog, args.upstream, Path(scratch))
        name, server = next(iter(servers.items()))
        config = f"{scratch}/mcp.json"
        Path(config).write_text(json.dumps({"mcpServers": servers}))
        env = {"TOOLCRIB_CACHE_DIR": f"{scratch}/cache", "TOOLCRIB_STATE_DIR": f"{scratch}/state"}
        toolcrib = str(args.toolcrib.resolve())
        proxy = [sys.executable, str(Path(__file__).with_name("fastmcp_proxy.py")), config]

        direct = Contender("direct", [server["command"]], server["env"])
        serve = [toolcrib, "serve", "--config", config]
        ours = Contender("toolcrib", serve, env, "find_tools", {"id": f"{name}__echo_probe"})
        peers = [
            Contender(label, proxy + flags, {}, "search_tools", {"name": f"{name}_echo_probe"})
            for label, flags in [
                ("FastMCP, sessions kept", []),
                ("FastMCP, lists cached too", ["--cache-lists"]),
            ]
        ]

        # Fills toolcrib's caches of lists and vectors, and Python's of bytecode.
        find = [toolcrib, "find", "probe", "--config", config]
        subprocess.run(find, env=os.environ | env, stdout=subprocess.DEVNULL, check=True)
        with peers[0].connect():
            pass
        for _ in range(args.rounds):
            for contender in [direct, ours, *peers]:
                contender.measure(args.calls)
    print(f"{len(servers)} servers, {args.rounds} rounds of {args.calls} calls.")
    report(direct, ours, peers)


if __name__ == "__main__":
    main()
