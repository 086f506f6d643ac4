"""toolcrib beside FastMCP's search proxy, each in front of one mock server for each file of a catalog.

    cargo build --release --bins --examples && pip install -r benches/requirements.txt
    python benches/relay.py CATALOG_FOLDER

It measures what a relayed call adds to a direct one, and the time from starting the gateway to the
answer to its first search, with warm caches. The contenders take turns, and the figures are medians.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median
from typing import IO, Any

import contenders
from contenders import Json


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


def report(direct: Contender, ours: Contender, peers: list[Contender]) -> None:
    def added(gateway: Contender) -> float:
        return median(gateway.calls) - median(direct.calls)

    print(f"A direct call takes {median(direct.calls) * 1e3:.3f} ms.\n")
    if added(ours) <= 0:
        sys.exit("Noise hides what toolcrib adds. Use a quieter machine, or more --calls.")
    print("| Gateway | A call adds | toolcrib's share | Start to first answer | toolcrib's share |")
    print("|---|---|---|---|---|")
    for gateway in [ours, *peers]:
        call, start = added(gateway), median(gateway.starts)
        print(
            f"| {gateway.name} | {call * 1e3:.2f} ms | 1/{call / added(ours):.0f} "
            f"| {start:.3f} s | 1/{start / median(ours.starts):.1f} |"
        )


def main() -> None:
    parser = contenders.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="starts of each contender (default 5)")
    parser.add_argument("--calls", type=int, default=40, help="calls after each start (default 40)")
    args = parser.parse_args()

    with contenders.prepared(args) as setup:
        name, server = next(iter(setup.servers.items()))
        direct = Contender("direct", [server["command"]], server["env"])
        ours = Contender("toolcrib", setup.toolcrib, setup.env, "find_tools", {"id": f"{name}__echo_probe"})
        peers = [
            Contender(label, command, {}, "search_tools", {"name": f"{name}_echo_probe"})
            for label, command in setup.peers.items()
        ]
        # Fills Python's cache of bytecode.
        with peers[0].connect():
            pass
        for _ in range(args.rounds):
            for contender in [direct, ours, *peers]:
                contender.measure(args.calls)
    print(f"{len(setup.servers)} servers, {args.rounds} rounds of {args.calls} calls.")
    report(direct, ours, peers)


if __name__ == "__main__":
    main()
