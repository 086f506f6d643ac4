"""Records what a model does in whole tasks, and replays that. See README.md."""

import argparse
import sys
from pathlib import Path

import record
import replay
from conversation import MODES
from tasks import TASKS

ACTIONS = {
    "start": "begin a task, and show the system prompt, the tools and the request",
    "show": "show those again",
    "turn": f"make one turn's calls, read from stdin. {record.TURN_FORMAT}",
    "more": "show the rest of a long output",
    "answer": "end the task with the answer to the user, read from stdin",
}


def folder(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/tasks/run", description=__doc__)
    commands = parser.add_subparsers(dest="action", required=True)
    for action, meaning in ACTIONS.items():
        command = commands.add_parser(action, help=meaning)
        command.add_argument("mode", choices=MODES)
        command.add_argument("task", choices=TASKS)
    commands.choices["start"].add_argument("--model", required=True, help="the name of the model that acts")
    commands.add_parser("replay", help="run the recordings, check their outcomes and print the figures")
    commands.choices["replay"].add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    for action in ["start", "replay"]:
        commands.choices[action].add_argument("catalog", type=folder, help="a folder of tools/list results")

    args = parser.parse_args()
    if args.action == "replay":
        sys.exit(0 if replay.report(args.catalog, args.only) else 1)
    elif args.action == "start":
        record.start(args.mode, args.task, args.catalog, args.model)
    else:
        record.act(
            args.mode, args.task, args.action, sys.stdin.read() if args.action in ["turn", "answer"] else ""
        )


if __name__ == "__main__":
    main()
