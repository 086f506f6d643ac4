"""Configs of live servers, and the scripted server of tests/upstream to put in them."""

import json
import os
from pathlib import Path
from typing import Any

from harness import ROOT

UPSTREAM = Path(os.environ.get("UPSTREAM") or ROOT / "target/debug/examples/upstream").resolve()
SERVERS = Path(__file__).with_name("servers")


class Scripted:
    """A server that follows `file`, and the log of every process that was started from it."""

    def __init__(self, folder: Path, name: str, **file: Any):
        path, self.log = folder / f"{name}.json", folder / f"{name}.log"
        path.write_text(json.dumps(file))
        self.log.touch()
        env = {"UPSTREAM_FILE": str(path), "UPSTREAM_LOG": str(self.log)}
        self.entry = {"command": str(UPSTREAM), "env": env}

    def events(self, kind: str) -> list[dict[str, Any]]:
        *whole_lines, _ = self.log.read_text().split("\n")
        return [json.loads(line) for line in whole_lines if f'"event":"{kind}"' in line]


def tool(name: str, description: str) -> dict[str, Any]:
    return {"name": name, "description": description, "inputSchema": {"type": "object"}}


def write_config(folder: Path, servers: dict[str, dict[str, Any]], **other_keys: Any) -> Path:
    path = folder / "toolcrib.toml"
    keys = {**other_keys, "servers": servers}
    path.write_text("".join(f"{key} = {inline_toml(value)}\n" for key, value in keys.items()))
    return path


def inline_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {inline_toml(v)}" for key, v in value.items()) + "}"
    return json.dumps(value)
