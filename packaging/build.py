# /// script
# requires-python = ">=3.11"
# dependencies = ["maturin==1.17.3", "ziglang==0.17.1; sys_platform == 'linux'"]
# ///
"""Builds toolcrib once for this machine's system, and makes every package from that binary."""

import argparse
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CARGO = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))
VERSION: str = CARGO["workspace"]["package"]["version"]
DESCRIPTION: str = CARGO["package"]["description"]

# Rust's name for each supported system, and Node's.
TARGETS = {
    "x86_64-unknown-linux-gnu": "linux-x64",
    "aarch64-unknown-linux-gnu": "linux-arm64",
    "x86_64-apple-darwin": "darwin-x64",
    "aarch64-apple-darwin": "darwin-arm64",
    "x86_64-pc-windows-msvc": "win32-x64",
    "aarch64-pc-windows-msvc": "win32-arm64",
}
COMPLETIONS = {
    "bash": "toolcrib.bash",
    "zsh": "_toolcrib",
    "fish": "toolcrib.fish",
    "elvish": "toolcrib.elv",
    "powershell": "_toolcrib.ps1",
}

# The contents of each path in a package. Those under bin/ are programs.
Files = dict[str, bytes]


@dataclass
class Build:
    target: str
    binary: Path
    out: Path
    # OWNER/NAME on GitHub, from which the registries' names come.
    repository: str | None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder for the packages")
    parser.add_argument("--native", action="store_true", help="on Linux, need this machine's glibc, not 2.28")
    parser.add_argument("--repository", metavar="OWNER/NAME", help="where releases are; adds server.json")
    args = parser.parse_args()

    target = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    if target not in TARGETS:
        sys.exit(f"There are no packages for {target}. Use `cargo install --locked --path .`.")
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheel = make_wheel(Path(scratch), native=args.native)
        build = Build(target, extract_binary(wheel), args.out.resolve(), args.repository)
        shutil.copy(wheel, build.out)
        make_archive(build)
        make_npm_packages(build)
        if sys.platform == "linux":
            make_image_folder(build)
        if build.repository:
            make_server_json(build.repository, build.out)
    print(f"The packages of toolcrib {VERSION} are in {args.out}.")


def make_wheel(folder: Path, *, native: bool) -> Path:
    command = [sys.executable, "-m", "maturin", "build", "--release", "--out", str(folder)]
    env = dict(os.environ)
    if sys.platform == "linux" and not native:
        command += ["--zig", "--compatibility", "manylinux_2_28"]
        env["CARGO_ZIGBUILD_PYTHON_PATH"] = sys.executable
    if sys.platform == "win32":
        # A new Windows has no Visual C++ runtime.
        env["RUSTFLAGS"] = env.get("RUSTFLAGS", "") + " -C target-feature=+crt-static"
    if subprocess.run(command, cwd=ROOT, env=env, check=False).returncode:
        sys.exit("The build failed. `uv run packaging/build.py` brings the Python packages that it needs.")
    [wheel] = folder.glob("*.whl")
    return wheel


def extract_binary(wheel: Path) -> Path:
    with zipfile.ZipFile(wheel) as files:
        [name] = [name for name in files.namelist() if ".data/scripts/" in name]
        binary = Path(files.extract(name, wheel.parent))
    binary.chmod(0o755)
    return binary


def make_archive(build: Build) -> None:
    files = from_checkout("LICENSE", "README.md") | {f"bin/{build.binary.name}": build.binary.read_bytes()}
    for shell, name in COMPLETIONS.items():
        files[f"completions/{name}"] = subprocess.check_output([build.binary, "completions", shell])
    pages = build.binary.with_name("man1")
    subprocess.run([build.binary, "man", "--out", pages], check=True)
    files |= {f"man/man1/{page.name}": page.read_bytes() for page in pages.iterdir()}

    name = f"toolcrib-{VERSION}-{build.target}"
    ending, write = (".zip", write_zip) if sys.platform == "win32" else (".tar.gz", write_tar)
    archive = build.out / (name + ending)
    write(archive, name, files)
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_bytes(f"{checksum}  {archive.name}\n".encode())


def make_npm_packages(build: Build) -> None:
    """This system's binary, and the launcher that is the same on every system."""
    common: dict[str, object] = {"version": VERSION, "license": "MIT"}
    if build.repository:
        common["repository"] = {"type": "git", "url": f"git+https://github.com/{build.repository}.git"}

    def pack(file_name: str, manifest: dict[str, object], files: Files) -> None:
        files = files | {"package.json": json.dumps(manifest | common, indent=2).encode()}
        write_tar(build.out / f"{file_name}-{VERSION}.tgz", "package", files | from_checkout("LICENSE"))

    platform = TARGETS[build.target]
    system, cpu = platform.split("-")
    binary: dict[str, object] = {
        "name": f"@toolcrib/{platform}",
        "description": f"The binary of toolcrib for {platform}",
        "os": [system],
        "cpu": [cpu],
        # Yarn would keep it in a zip file, from which it cannot run.
        "preferUnplugged": True,
    }
    if system == "linux":
        binary["libc"] = ["glibc"]
    pack(f"toolcrib-{platform}", binary, {f"bin/{build.binary.name}": build.binary.read_bytes()})

    launcher: dict[str, object] = {
        "name": "toolcrib",
        "description": DESCRIPTION,
        "bin": {"toolcrib": "bin/toolcrib.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"@toolcrib/{other}": VERSION for other in TARGETS.values()},
    }
    if build.repository:
        launcher["mcpName"] = registry_name(build.repository)
    script = (HERE / "npm-launcher.js").read_bytes()
    pack("toolcrib", launcher, from_checkout("README.md") | {"bin/toolcrib.js": script})


def make_image_folder(build: Build) -> None:
    """All that `docker build` needs. A first search fetches the model and checks it."""
    folder = build.out / "image"
    models = folder / "huggingface/hub"
    env = {name: value for name, value in os.environ.items() if not name.startswith("TOOLCRIB_")}
    env |= {"HF_HUB_CACHE": str(models), "TOOLCRIB_CACHE_DIR": str(build.binary.with_name("cache"))}
    search = [str(build.binary), "find", "send email", str(ROOT / "examples/catalog")]
    subprocess.run(search, env=env, stdout=subprocess.DEVNULL, check=True)
    if not any(models.rglob("*.onnx")):
        sys.exit("The image needs the embedding model, which could not be downloaded. The rest is built.")

    labels = {"org.opencontainers.image.version": VERSION}
    if build.repository:
        labels["org.opencontainers.image.source"] = f"https://github.com/{build.repository}"
        labels["io.modelcontextprotocol.server.name"] = registry_name(build.repository)
    lines = "".join(f'LABEL {name}="{value}"\n' for name, value in labels.items())
    (folder / "Dockerfile").write_text((HERE / "Dockerfile").read_text() + lines)
    shutil.copy(build.binary, folder)
    shutil.copy(ROOT / "LICENSE", folder)


def make_server_json(repository: str, out: Path) -> None:
    text = Template((HERE / "server.json").read_text()).safe_substitute(
        name=registry_name(repository),
        description=DESCRIPTION,
        version=VERSION,
        repository=repository,
        image=f"ghcr.io/{repository.lower()}",
    )
    (out / "server.json").write_text(text)


def registry_name(repository: str) -> str:
    return f"io.github.{repository}"


def from_checkout(*names: str) -> Files:
    return {name: (ROOT / name).read_bytes() for name in names}


def write_tar(path: Path, folder: str, files: Files) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, contents in sorted(files.items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size, entry.mtime = len(contents), int(time.time())
            entry.mode = 0o755 if name.startswith("bin/") else 0o644
            archive.addfile(entry, io.BytesIO(contents))


def write_zip(path: Path, folder: str, files: Files) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in sorted(files.items()):
            archive.writestr(f"{folder}/{name}", contents)


if __name__ == "__main__":
    main()
