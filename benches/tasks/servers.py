"""The nine real servers, the stand-ins for the rest of a catalog, and toolcrib in front of them."""

import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from client import PATIENCE_SECONDS, Json
from workspace import Workspace

TOOLCRIB = os.environ.get("TOOLCRIB", "toolcrib")
VECTORS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "toolcrib-ci/tasks-vectors"


def entry(workspace: Workspace, program: str, *args: object, **env: object) -> Json:
    command = shutil.which(program) or sys.exit(f"{program} is not on PATH; use benches/tasks/run")
    inherited = {"PATH": os.environ["PATH"], "HOME": workspace.folder.parent, "TMPDIR": tempfile.gettempdir()}
    return {
        "command": command,
        "args": [str(arg) for arg in args],
        "env": {name: str(value) for name, value in (inherited | env).items()},
        "cwd": str(workspace.folder),
    }


def real(workspace: Workspace) -> dict[str, Json]:
    folder = workspace.folder
    browser = ["--headless", "--isolated", "--no-sandbox", "--executable-path", shutil.which("chromium")]
    return {
        "everything": entry(workspace, "mcp-server-everything"),
        # The site is on loopback. With Node on its PATH, it would install packages at its first call.
        "fetch": entry(workspace, "mcp-server-fetch", "--allow-private-ips", PATH=folder),
        "filesystem": entry(workspace, "mcp-server-filesystem", folder),
        "git": entry(workspace, "mcp-server-git", "--repository", folder / "webshop"),
        "memory": entry(workspace, "mcp-server-memory", MEMORY_FILE_PATH=folder / "memory.jsonl"),
        "playwright": entry(workspace, "playwright-mcp", *browser, "--allowed-origins", workspace.site),
        "sequential-thinking": entry(workspace, "mcp-server-sequential-thinking"),
        "sqlite": entry(workspace, "mcp-server-sqlite", "--db-path", folder / "shop.db"),
        "time": entry(workspace, "mcp-server-time", "--local-timezone", "UTC"),
    }


def stand_ins(workspace: Workspace, catalog: Path) -> dict[str, Json]:
    """One for each file of `catalog` that is not named as a real server is."""
    program, taken = Path(__file__).with_name("stand_in.py"), real(workspace)
    files = [file for file in sorted(catalog.glob("*.json")) if file.stem not in taken]
    if not files:
        sys.exit(f"{catalog} has no .json files; give a folder of tools/list results, one for each server")
    return {file.stem: entry(workspace, sys.executable, "-S", program, file) for file in files}


def toolcrib(workspace: Workspace, catalog: Path | None) -> Json:
    """With default settings and no usage log. Its caches are filled, as on any start but the very first."""
    servers, scratch = (
        real(workspace) | (stand_ins(workspace, catalog) if catalog else {}),
        workspace.folder.parent,
    )
    config = scratch / "toolcrib.toml"
    config.write_text("version = 1\n" + "".join(table(name, server) for name, server in servers.items()))
    gateway = entry(workspace, TOOLCRIB, "serve", "--config", config)
    gateway["env"] = environment(scratch)
    warm_up = [gateway["command"], "find", "read a file", "--config", str(config)]
    subprocess.run(warm_up, env=gateway["env"], capture_output=True, check=True)
    shutil.rmtree(scratch / "state", ignore_errors=True)
    return gateway


def environment(scratch: Path) -> dict[str, str]:
    """toolcrib's. Runs share the embedding model and the vectors, and nothing else."""
    VECTORS.mkdir(parents=True, exist_ok=True)
    (scratch / "cache").mkdir()
    (scratch / "cache/embeddings").symlink_to(VECTORS)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TOOLCRIB_")}
    return inherited | {"TOOLCRIB_CACHE_DIR": f"{scratch}/cache", "TOOLCRIB_STATE_DIR": f"{scratch}/state"}


def approve(workspace: Workspace, code: str) -> None:
    """As the user does in a terminal, for a call that is too long for a dialog."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    scratch = workspace.folder.parent
    command = [TOOLCRIB, "approve", code, "--config", str(scratch / "toolcrib.toml")]
    env = os.environ | {"TOOLCRIB_STATE_DIR": f"{scratch}/state"}
    subprocess.run(command, env=env, stdin=terminal, capture_output=True, check=True)
    os.close(keyboard)
    os.close(terminal)


def wait_until_ready(log: Path) -> None:
    """A search in toolcrib's first moments ranks by words alone, which would make runs differ."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while "ranking by meaning" not in log.read_text(errors="replace"):
        if time.monotonic() > deadline:
            sys.exit(f"toolcrib did not load its embedding model:\n{log.read_text(errors='replace')}")
        time.sleep(0.2)


def table(name: str, server: Json) -> str:
    keys = {key: server[key] for key in ["command", "args", "cwd"]}
    keys |= {f"env.{variable}": value for variable, value in server["env"].items()}
    return f"[servers.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
