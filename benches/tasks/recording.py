"""What a model did in one task, in a form that any later run can repeat."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from client import Json
from workspace import Workspace

FOLDER = Path(__file__).with_name("recordings")
# Cursors, commit hashes, and the times in the names of the browser's files.
CHANGES_BETWEEN_RUNS = re.compile(r"\b[0-9a-f]{32}(?:[0-9a-f]{8})?\b|\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z")


@dataclass
class Recording:
    written_by: str
    # Each call has its `name`, its `arguments`, and whether it `failed`.
    turns: list[list[Json]] = field(default_factory=list)
    answer: str = ""
    # Those of the task's facts that stood in a result, as they must again in a replay.
    facts_shown: list[str] = field(default_factory=list)

    @staticmethod
    def path(mode: str, task: str) -> Path:
        return FOLDER / mode / f"{task}.json"

    @classmethod
    def load(cls, mode: str, task: str) -> "Recording":
        return cls(**json.loads(cls.path(mode, task).read_text()))

    def save(self, mode: str, task: str) -> None:
        self.path(mode, task).parent.mkdir(parents=True, exist_ok=True)
        self.path(mode, task).write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n")


class Placeholders:
    """Names for the strings that differ between runs. One in a result is named after where it first stood."""

    def __init__(self, workspace: Workspace) -> None:
        self.values = {"<workspace>": str(workspace.folder), "<site>": workspace.site}
        self.results = 0

    def note(self, result: str) -> None:
        self.results += 1
        for number, value in enumerate(CHANGES_BETWEEN_RUNS.findall(result), 1):
            self.values[f"<result {self.results} value {number}>"] = value

    def insert(self, text: str) -> str:
        for name, value in self.values.items():
            text = text.replace(value, name)
        return text

    def fill(self, text: str) -> str:
        for name, value in self.values.items():
            text = text.replace(name, value)
        return text
