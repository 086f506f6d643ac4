"""Search on a large catalog as whole processes: speed beside peers, memory, embedding, starts and edits.

    python benches/search.py DATA

DATA holds the labelled sets and their checks. The peers are in DATA/checks/requirements.txt.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from contenders import ROOT

SMALL = ROOT / "examples/catalog"
STARTS = 15


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def run(*command: str | Path, output: Path | None = None) -> Run:
    with open(output or os.devnull, "w") as stdout:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def p50(rows: Path) -> float:
    return float(median(json.loads(line)["micros"] for line in rows.read_text().splitlines())) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--toolcrib", type=Path, default=ROOT / "target/release/toolcrib")
    parser.add_argument("--cache", type=Path, help="a cache to use in place of an empty one")
    args = parser.parse_args()
    queries = args.data / "retrieval/msc-large/queries.jsonl"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TOOLCRIB_CACHE_DIR"] = str(args.cache or f"{scratch}/cache")
        tools, rows = Path(shutil.copy(queries.with_name("tools.json"), scratch)), Path(scratch, "rows")

        def find(catalog: Path, *flags: str) -> Run:
            return run(args.toolcrib, "find", "send an email", catalog, *flags)

        find(SMALL)
        cold = find(tools)
        busy = cold.cpu_seconds / cold.seconds / (os.cpu_count() or 1)
        print(f"Cold build: {cold.seconds:.1f} s, cores {busy:.0%} busy, {cold.mebibytes:.0f} MiB.")

        if not args.cache:
            shutil.rmtree(os.environ["TOOLCRIB_CACHE_DIR"])
            print(
                f"That is {cold.seconds / find(tools, '--no-phrasebook').seconds:.2f} times --no-phrasebook."
            )
            find(tools)

        print("\n| | p50, ms | peak MiB |\n|---|--:|--:|")
        for name, flags in [("toolcrib", []), ("toolcrib --lexical", ["--lexical"])]:
            ours = run(args.toolcrib, "eval", queries, tools, "--per-query", rows, *flags)
            print(f"| {name} | {p50(rows):.2f} | {ours.mebibytes:.0f} |")
        for name in ["bm25s", "ratel"]:
            peer = run(sys.executable, args.data / "checks/peers.py", name, tools, queries, output=rows)
            print(f"| {name} | {p50(rows):.2f} | {peer.mebibytes:.0f} |")

        starts = [(find(SMALL).seconds, find(tools).seconds) for _ in range(STARTS)]
        small, large = (median(seconds) for seconds in zip(*starts, strict=True))
        print(f"\nWarm start: {large:.3f} s, {large / small:.2f} times the examples' {small:.3f} s.")

        catalog = json.loads(tools.read_bytes())
        catalog["tools"][0]["description"] = f"Changed at {time.time()}"
        tools.write_text(json.dumps(catalog))
        changed = find(tools)
        share = cold.seconds / changed.seconds
        print(
            f"One changed tool: {changed.seconds:.1f} s, 1/{share:.0f} of cold, {changed.mebibytes:.0f} MiB."
        )


if __name__ == "__main__":
    main()
