"""Lets a model act turn by turn from a shell. A process in the background holds the conversation."""

import json
import os
import signal
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Client as Caller
from multiprocessing.connection import Listener
from pathlib import Path

from conversation import Conversation, started
from recording import Recording
from tasks import TASKS

IDLE_SECONDS = 900
# Agents' shells cut longer output.
SCREEN_CHARS = 24_000
TURN_FORMAT = 'A turn is a JSON array of calls: [{"name": "TOOL", "arguments": {...}}, ...]'


class Recorder:
    def __init__(self, conversation: Conversation, mode: str, task: str, model: str) -> None:
        self.conversation, self.mode, self.task = conversation, mode, task
        self.recording = Recording(f"a model ({model}); not edited")
        self.results: list[str] = []
        self.unread = ""

    def act(self, action: str, text: str) -> str:
        if action == "show":
            self.unread = self.opening()
        elif action != "more" and self.unread:
            return "Nothing was done. Read the rest of the last output first, with `more`."
        elif action == "turn":
            self.unread = self.turn(text)
        elif action == "answer":
            self.answer(text)
            return "Recorded."
        screen, self.unread = self.unread[:SCREEN_CHARS], self.unread[SCREEN_CHARS:]
        return screen + (
            "\n[The output goes on. Read it with `more`, which is not a turn.]" if self.unread else ""
        )

    def opening(self) -> str:
        tools = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in self.conversation.tools())
        return (
            f"# System\n{self.conversation.system}\n\n# Tools\n{tools}\n\n# User\n{self.conversation.request}"
        )

    def turn(self, text: str) -> str:
        try:
            calls = [(str(call["name"]), dict(call.get("arguments", {}))) for call in json.loads(text)]
        except (ValueError, KeyError, TypeError) as error:
            return f"Nothing was run ({error!r}). {TURN_FORMAT}"
        if not calls:
            return TURN_FORMAT
        turn, shown = [], []
        for name, arguments in calls:
            general = json.loads(self.conversation.placeholders.insert(json.dumps(arguments)))
            result = self.conversation.call(name, arguments)
            turn.append({"name": name, "arguments": general, "failed": result.failed})
            shown.append(f"# {'Error from' if result.failed else 'Result of'} {name}\n{result.text}")
            self.results.append(result.text)
        self.recording.turns.append(turn)
        return "\n\n".join(shown)

    def answer(self, text: str) -> None:
        self.recording.answer = self.conversation.placeholders.insert(text.strip())
        self.recording.facts_shown = TASKS[self.task].facts_in("\n".join(self.results))
        self.recording.save(self.mode, self.task)


def address(mode: str, task: str) -> Path:
    folder = Path(tempfile.gettempdir()) / f"toolcrib-tasks-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{mode}-{task}"


def start(mode: str, task: str, catalog: Path, model: str) -> None:
    path, log = address(mode, task), address(mode, task).with_suffix(".log")
    if Recording.path(mode, task).exists():
        sys.exit(f"{task} is already recorded as {mode}")
    if path.exists():
        sys.exit(f"{task} is being recorded as {mode}; go on with `show`, or remove {path} if that has died")
    ready, is_ready = os.pipe()
    if os.fork():
        os.close(is_ready)
        os.read(ready, 1)
        return act(mode, task, "show", "")
    os.setsid()
    with log.open("w") as output:
        for stream in [sys.stdout, sys.stderr]:
            os.dup2(output.fileno(), stream.fileno())
    with Listener(str(path)) as listener:
        os.close(is_ready)
        with started(mode, task, catalog) as conversation:
            serve(listener, Recorder(conversation, mode, task, model))


def serve(listener: Listener, recorder: Recorder) -> None:
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("nobody acted"))
    while not Recording.path(recorder.mode, recorder.task).exists():
        signal.alarm(IDLE_SECONDS)
        with listener.accept() as caller, suppress(BrokenPipeError):
            action, text = json.loads(caller.recv_bytes())
            caller.send_bytes(recorder.act(action, text).encode())


def act(mode: str, task: str, action: str, text: str) -> None:
    path = address(mode, task)
    try:
        with Caller(str(path)) as holder:
            holder.send_bytes(json.dumps([action, text]).encode())
            print(holder.recv_bytes().decode())
    except (OSError, EOFError):
        sys.exit(f"{task} is not being recorded as {mode}. Use `start`; if that failed, see {path}.log")
