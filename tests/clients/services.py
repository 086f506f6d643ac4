"""Valkey and nginx on loopback. `python services.py COMMAND...` runs a command with TEST_STORE set."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

NGINX_CONF = Path(__file__).resolve().parents[2] / "examples/nginx.conf"
PASSWORD = "store-4f9a81c7d3e5"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(done: Callable[[], object]) -> None:
    """The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 30
    while not done():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def listening(port: int, *command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    def accepts() -> bool:
        assert process.poll() is None, f"{command[0]} exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(accepts)
            yield process
        finally:
            process.kill()


def store_url(port: int, scheme: str = "redis") -> str:
    return f"{scheme}://:{PASSWORD}@127.0.0.1:{port}"


@contextmanager
def valkey(port: int, *options: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        usual = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", PASSWORD, "--dir", folder]
        with listening(port, "valkey-server", *usual, *options) as process:
            yield process


@contextmanager
def nginx(folder: Path, first: int, second: int) -> Iterator[int]:
    """The example's config, with nothing changed but its ports, in front of two replicas. Gives its port."""
    port, site = free_port(), NGINX_CONF.read_text()
    for written, actual in [(8800, port), (8801, first), (8802, second)]:
        assert f"127.0.0.1:{written}" in site
        site = site.replace(f"127.0.0.1:{written}", f"127.0.0.1:{actual}")
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    config = folder / "nginx.conf"
    config.write_text(f"""
        daemon off; master_process off; pid {folder}/nginx.pid; {"user root;" if os.geteuid() == 0 else ""}
        events {{}}
        http {{ access_log off; {temporary} {site} }}
    """)
    with listening(port, "nginx", "-e", "stderr", "-c", config):
        yield port


if __name__ == "__main__":
    with valkey(store := free_port()):
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TEST_STORE": store_url(store)}))
