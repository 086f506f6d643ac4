"""Installing the packages as a user would: away from the checkout, in a new home folder, with no Rust.

uv run packaging/build.py --repository OWNER/NAME && pytest tests/packages
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DIST = Path(os.environ.get("TOOLCRIB_DIST") or ROOT / "dist").resolve()


@dataclass
class Machine:
    """A user's home folder, which has the example catalog, and the environment of their shell."""

    home: Path
    env: dict[str, str]

    def run(self, *command: str | Path) -> str:
        """What a command that has to succeed prints."""
        program = shutil.which(command[0], path=self.env["PATH"])
        assert program, f"{command[0]} is not on PATH"
        options = {"cwd": self.home, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 180}
        return subprocess.check_output([program, *command[1:]], encoding="utf-8", **options)

    def package(self, pattern: str) -> Path:
        found = list(DIST.glob(pattern))
        assert len(found) == 1, f"{DIST} needs one {pattern}; empty it and run packaging/build.py"
        return found[0]

    def npm_packages(self) -> list[Path]:
        return [self.package("toolcrib-[0-9]*.tgz"), self.package("toolcrib-[a-z]*.tgz")]

    # Each of the methods below installs toolcrib in one way, and gives the command that starts it.

    def uvx(self) -> list[str]:
        wheel = self.package("*.whl")
        return ["uvx", "--offline", f"--python={sys.executable}", f"--from={wheel}", "toolcrib"]

    def pip(self) -> list[str]:
        self.run(sys.executable, "-m", "pip", "install", "--no-index", "--target=pip", self.package("*.whl"))
        return [str(next(self.home.glob("pip/bin/toolcrib*")))]

    def npx(self) -> list[str]:
        packages = [f"--package={file}" for file in self.npm_packages()]
        return ["npx", "--offline", "--yes", *packages, "toolcrib"]

    def archive(self) -> list[str]:
        shutil.unpack_archive(self.package("*.sha256").with_suffix(""), self.home / "unpacked")
        return [str(next(self.home.glob("unpacked/*/bin/toolcrib*")))]


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def machine(tmp_path, tmp_path_factory):
    home = tmp_path / "a user"
    shutil.copytree(ROOT / "examples/catalog", home / "catalog")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("TOOLCRIB_", "XDG_"))}
    folders = env["PATH"].split(os.pathsep)
    rust = {folder for folder in folders if shutil.which("cargo", path=folder)} - {"/bin", "/usr/bin"}
    env["PATH"] = os.pathsep.join(folder for folder in folders if folder not in rust)
    places = {
        "HOME": home,
        "USERPROFILE": home,
        # Windows does not find these four from the home folder.
        "TOOLCRIB_CACHE_DIR": home / "cache",
        "TOOLCRIB_STATE_DIR": home / "state",
        "UV_CACHE_DIR": home / "runners/uv",
        "npm_config_cache": home / "runners/npm",
        # The first test downloads the model for all.
        "HF_HUB_CACHE": tmp_path_factory.getbasetemp() / "models",
    }
    return Machine(home, env | {name: str(place) for name, place in places.items()})


@pytest.fixture(scope="session")
def checkout():
    return ROOT
