"""Searches under wrk on loopback: toolcrib's /mcp and /v1/find, FastMCP's search proxy, and the bare model.

    cargo build --release --bins --examples && cargo bench --no-run --bench model
    pip install -r benches/requirements.txt    # and install wrk
    python benches/load.py CATALOG_FOLDER QUERIES

It measures throughput, errors at 256 connections, and memory over 100,000 requests. No server is sent a
query twice: each is a line of QUERIES with one more of the file's words. wrk shares the servers' cores.
"""

import argparse
import json
import os
import random
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import contenders
from contenders import ROOT, Json, Setup

HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": "2025-11-25",
}
CROWD = 256
DELIBERATE = {"200", "429", "503"}
MODEL_QUERIES = 2_000


@dataclass
class Route:
    path: str
    # With "QUERY" where the query goes.
    body: Json


def mcp(tool: str) -> Route:
    params = {"name": tool, "arguments": {"query": "QUERY"}}
    return Route("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


OURS = [mcp("find_tools"), Route("/v1/find", {"query": "QUERY"})]


@dataclass
class Run:
    seconds: float
    p50: float
    p99: float
    # By status; `failed` for an error inside a 200, and `socket` for a request with no reply.
    counts: dict[str, int]

    @property
    def answered(self) -> int:
        return self.counts.get("200", 0)

    @property
    def rate(self) -> float:
        return self.answered / self.seconds

    @property
    def errors(self) -> int:
        return sum(count for status, count in self.counts.items() if status not in DELIBERATE)


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    url: str
    queries: Path
    sent: int = 0

    def wait_for(self, path: str, body: str | None, wanted: str) -> None:
        deadline, reply = time.monotonic() + 120, ""
        request = Request(self.url + path, body.encode() if body else None, HEADERS)
        while wanted not in reply:
            if self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{self.process.args!r} never answered {path} with {wanted}: {reply}")
            time.sleep(0.1)
            with suppress(OSError), build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                reply = response.read().decode()

    def wrk(self, route: Route, connections: int, seconds: int) -> Run:
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "60"]
        command += [f"-H{name}: {value}" for name, value in HEADERS.items()]
        command += ["-s", str(Path(__file__).with_suffix(".lua")), self.url + route.path]
        command += ["--", str(self.queries), str(self.sent), json.dumps(route.body)]
        run = Run(**json.loads(subprocess.check_output(command).splitlines()[-1]))
        # Those in flight at the end were sent too.
        self.sent += sum(run.counts.values()) + connections + 1
        return run

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024


@contextmanager
def serving(command: list[str], route: Route, setup: Setup) -> Iterator[Server]:
    """Once it finds the probe."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    env = setup.env | {"TOOLCRIB_LOG": "toolcrib=error"}
    with subprocess.Popen([*command, "--http", str(port)], env=env) as process:
        try:
            server = Server(process, f"http://127.0.0.1:{port}", setup.scratch / "queries")
            probe = json.dumps(route.body).replace("QUERY", "echo a benchmark probe")
            server.wait_for(route.path, probe, "echo_probe")
            yield server
        finally:
            process.terminate()


@contextmanager
def toolcrib(setup: Setup, lexical: bool) -> Iterator[Server]:
    with serving([*setup.toolcrib, "--no-auth"] + ["--lexical"] * lexical, OURS[0], setup) as server:
        server.wait_for("/readyz", None, "lexical" if lexical else "hybrid")
        yield server


def distinct_queries(file: Path, most: int) -> list[str]:
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    written = sorted({json.loads(line)["query"] for line in lines if line.strip()})
    words = sorted({word for query in written for word in query.lower().split() if word.isalpha()})
    pairs = len(written) * len(words)
    chosen = random.Random(0).sample(range(pairs), min(most, pairs))
    return [f"{written[pair // len(words)]} {words[pair % len(words)]}" for pair in chosen]


def bare_model(command: str, queries: list[str], scratch: Path) -> float:
    file = scratch / "queries.jsonl"
    lines = [{"id": str(number), "query": query, "groups": []} for number, query in enumerate(queries)]
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    output = subprocess.check_output([*shlex.split(command), str(file)], cwd=ROOT)
    return float(json.loads(output)["runs_per_second"])


def throughput(setup: Setup, args: argparse.Namespace, bare: float | None) -> int:
    """Prints its tables, and gives the most queries that a server was sent."""
    with toolcrib(setup, args.lexical) as server:
        server.wrk(OURS[0], args.connections, 1)
        runs = {f"toolcrib {r.path}": server.wrk(r, args.connections, args.seconds) for r in OURS}
        crowded = {r.path: server.wrk(r, CROWD, args.seconds) for r in OURS}
    for name, command in setup.peers.items():
        with serving(command, mcp("search_tools"), setup) as peer:
            # Longer, because few of its requests fit in a run.
            runs[name] = peer.wrk(mcp("search_tools"), args.connections, 2 * args.seconds)

    ours = runs["toolcrib /mcp"].rate
    print(f"| {args.connections} connections | Searches a second | p50 | p99 | Errors | toolcrib /mcp is |")
    print("|---|---|---|---|---|---|")
    for name, run in runs.items():
        times = f"{ours / run.rate:,.1f}x" if run.answered else "no answer in time"
        print(
            f"| {name} | {run.rate:,.1f} | {run.p50:,.1f} ms | {run.p99:,.1f} ms | {run.errors} | {times} |"
        )
    if bare:
        print(f"| The bare model | {bare:,.1f} | | | | {ours / bare:.0%} |")
    print(
        f"\n| {CROWD} connections | Searches a second | p99 | 429 or 503 | Other errors |\n|---|---|---|---|---|"
    )
    for path, run in crowded.items():
        refused = run.counts.get("429", 0) + run.counts.get("503", 0)
        print(f"| toolcrib {path} | {run.rate:,.1f} | {run.p99:,.1f} ms | {refused} | {run.errors} |")
    return server.sent


def memory(setup: Setup, args: argparse.Namespace) -> int:
    """Prints the resident size after each tenth of the requests, and gives the queries sent."""
    lexical, counts, sizes = args.lexical or not args.memory_with_model, Counter[str](), list[str]()
    with toolcrib(setup, lexical) as server:
        while counts["200"] < args.requests:
            for route in OURS:
                run = server.wrk(route, 4 * args.connections, 2)
                if not run.answered:
                    sys.exit(f"toolcrib stopped answering: {run.counts}")
                counts.update(run.counts)
            if counts["200"] >= len(sizes) * args.requests / 10:
                sizes.append(f"| {counts['200']:,} | {server.megabytes():.1f} MB |")
    print(f"\n| Requests{', --lexical' * lexical} | Resident |\n|---|---|", *sizes, sep="\n")
    print(f"\nOther replies: {counts.total() - counts['200']}.")
    return server.sent


def main() -> None:
    parser = contenders.parser(__doc__)
    add = parser.add_argument
    add("queries", type=Path, help="JSON lines, each with a `query`")
    add("--seconds", type=int, default=10, help="of each run (default 10)")
    add("--connections", type=int, default=2 * (os.cpu_count() or 1), help="(default: two for each core)")
    add("--requests", type=int, default=100_000, help="to watch memory over (default 100,000; 0 skips it)")
    add(
        "--memory-with-model",
        action="store_true",
        help="slower: by default, memory is watched with --lexical",
    )
    add("--lexical", action="store_true", help="use no model anywhere")
    add("--model-bench", default="cargo bench -q --bench model --", help="the command for bare model runs")
    args = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("wrk is not on PATH; install it")
    os.environ["TOOLCRIB_LEXICAL"] = str(int(args.lexical))

    queries = distinct_queries(args.queries, max(args.requests, 100_000) * 3 // 2)
    with contenders.prepared(args) as setup:
        (setup.scratch / "queries").write_text("".join(json.dumps(query) + "\n" for query in queries))
        bare = None if args.lexical else bare_model(args.model_bench, queries[:MODEL_QUERIES], setup.scratch)
        print(f"{len(setup.servers)} servers, {len(queries):,} distinct queries, {os.cpu_count()} cores.\n")
        sent = max(throughput(setup, args, bare), memory(setup, args) if args.requests else 0)
    if sent > len(queries):
        print(f"\nQueries were repeated: {sent:,} were needed. Give a longer file.")


if __name__ == "__main__":
    main()
