"""Runs the recordings against the real servers, and counts what each request to the model would hold."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

import servers
from client import Json
from conversation import MODES, started
from recording import Recording
from tasks import TASKS

# Its tokenizer is public, so messages are counted exactly.
MODEL = "gpt-5.6"
CONTEXTS = [0, 20_000]
COUNT_TOKENS = """const o200k = require("js-tiktoken").getEncoding("o200k_base");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => o200k.encode(text, [], []).length)))"""


@dataclass
class Run:
    tools: list[Json]
    # The tokens that each request adds to the conversation: the task, then each turn's calls and results.
    added: list[int] = field(default_factory=list)
    # Those of the answers of `find_tools`, for each turn that has any.
    answers: list[int] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def input_tokens(self, in_every_request: int) -> int:
        return sum(in_every_request + sum(self.added[: number + 1]) for number in range(len(self.added)))


def count_tokens(texts: list[str]) -> list[int]:
    counts = subprocess.check_output(["node", "-e", COUNT_TOKENS], input=json.dumps(texts), text=True)
    return list(json.loads(counts))


def replay(mode: str, name: str, catalog: Path | None) -> Run:
    recording, task = Recording.load(mode, name), TASKS[name]
    with started(mode, name, catalog) as conversation:
        run, results = Run(conversation.tools()), []
        messages, answers = [f"{conversation.system}\n{conversation.request}"], []
        for number, turn in enumerate(recording.turns, 1):
            message = answer = ""
            for call in turn:
                arguments = conversation.arguments(call)
                result = conversation.call(call["name"], arguments)
                message += f"{call['name']}{json.dumps(arguments, ensure_ascii=False)}\n{result.text}\n"
                answer += result.text if call["name"] == "find_tools" else ""
                results.append(result.text)
                if result.failed and not call["failed"]:
                    run.faults.append(f"{call['name']} now fails in turn {number}: {result.text[:200]!r}")
            messages.append(message)
            answers += [answer] if answer else []
        if missing := set(recording.facts_shown) - set(task.facts_in("\n".join(results))):
            run.faults.append(f"no result shows {sorted(missing)}")
        if not task.holds(conversation.workspace, recording.answer):
            run.faults.append("the outcome is wrong")
    counts = count_tokens(messages + answers)
    run.added, run.answers = counts[: len(messages)], counts[len(messages) :]
    return run


def audit(tools: list[Json], *flags: object) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "tools.json"
        file.write_text(json.dumps({"tools": tools}))
        # Only for a live server does the estimate count the call tools beside `find_tools`.
        stand_in = [str(Path(__file__).with_name("stand_in.py")), str(file)]
        config = Path(scratch) / "toolcrib.toml"
        config.write_text(
            servers.table("s", {"command": "python3", "args": stand_in, "cwd": scratch, "env": {}})
        )
        command = [
            servers.TOOLCRIB,
            "audit",
            "--config",
            config,
            "--model",
            MODEL,
            "--format",
            "json",
            *flags,
        ]
        env = servers.environment(Path(scratch))
        report = subprocess.run(list(map(str, command)), env=env, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(report)["models"][0])


def other_tools(catalog: Path, held: list[Json]) -> list[Json]:
    """Those of the catalog's servers that are not among the real ones."""
    real = {tool["name"].split("__")[0] for tool in held}
    files = [file for file in sorted(catalog.glob("*.json")) if file.stem not in real]
    return [
        tool | {"name": f"{file.stem}__{tool['name']}"}
        for file in files
        for tool in json.loads(file.read_text())["tools"]
    ]


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |")


def print_totals(runs: dict[str, list[Run]], catalog: Path | None) -> None:
    direct = runs["direct"]
    tools = direct[0].tools + (other_tools(catalog, direct[0].tools) if catalog else [])
    totals = {}
    for mode, each in runs.items():
        tax = audit(tools if mode == "direct" else each[0].tools)["total_tokens"]
        tokens = [sum(run.input_tokens(tax + context) for run in each) for context in CONTEXTS]
        totals[mode] = [sum(len(run.added) for run in each), *tokens]
    row(f"{len(tools):,} tools", "Requests", *(f"Tokens, {context:,} of context" for context in CONTEXTS))
    print("|---|--:|--:|--:|")
    for mode, figures in totals.items():
        row(
            mode,
            *(f"{own:,} ({own / base:.2f})" for own, base in zip(figures, totals["direct"], strict=True)),
        )
    print_estimate(tools, [len(run.added) for run in direct])
    for mode, each in runs.items():
        if answers := [tokens for run in each for tokens in run.answers]:
            print(f"\n{mode}: {len(answers)} requests searched, for {mean(answers):.0f} tokens each.")


def print_estimate(tools: list[Json], steps: list[int]) -> None:
    """`audit`'s figures for a session of each task's length, summed."""
    sessions = {
        (count, context): audit(tools, "--steps", count, "--context", context)["session"]
        for count in set(steps)
        for context in CONTEXTS
    }
    columns = [("requests", CONTEXTS[0]), *(("tokens", context) for context in CONTEXTS)]
    cells = []
    for figure, context in columns:
        base, own = (
            sum(sessions[count, context][side][figure] for count in steps)
            for side in ["all_listed", "with_search"]
        )
        cells.append(f"{own:,} ({own / base:.2f})")
    row("`audit`'s estimate", *cells)


def report(catalog: Path, names: list[str]) -> bool:
    """Prints the tables, and says whether every task held."""
    modes = [mode for mode in MODES if all(Recording.path(mode, name).exists() for name in names)]
    if "direct" not in modes:
        raise SystemExit("record these tasks with direct tools first")
    direct, has_held = [replay("direct", name, None) for name in names], True
    for behind in [None, catalog]:
        runs = {"direct": direct} | {
            mode: [replay(mode, name, behind) for name in names] for mode in modes[1:]
        }
        print_totals(runs, behind)
        for mode, each in runs.items():
            for name, run in zip(names, each, strict=True):
                for fault in run.faults:
                    has_held = False
                    print(f"FAILED {mode} {name}: {fault}")
        print(flush=True)
    row("Requests", *modes)
    print("|---|" + "--:|" * len(modes))
    for name in names:
        row(name, *(len(Recording.load(mode, name).turns) + 1 for mode in modes))
    return has_held
