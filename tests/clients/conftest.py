"""Fixtures that start toolcrib and connect the official MCP client to it.

cargo build --release && cargo build --example upstream && source .ci/tools.sh && pytest tests/clients
"""

import os
from contextlib import ExitStack, asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from harness import LEGACY, MODERN, TOOLCRIB, serve_http


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def env(tmp_path_factory):
    """This process's environment, which a model download needs, without the user's own toolcrib settings."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("TOOLCRIB_")}
    env["TOOLCRIB_CACHE_DIR"] = os.environ.get("TOOLCRIB_CACHE_DIR") or str(tmp_path_factory.mktemp("cache"))
    env["TOOLCRIB_STATE_DIR"] = str(tmp_path_factory.mktemp("state"))
    return env


@pytest.fixture(scope="module")
def start_http(env, tmp_path_factory):
    """`start_http(*arguments)` gives a server that lasts until the module's tests end."""
    with ExitStack() as servers:

        def start(*arguments):
            log = tmp_path_factory.mktemp("server") / "stderr"
            return servers.enter_context(serve_http(*arguments, env=env, log=log))

        yield start


@pytest.fixture(params=[MODERN, LEGACY])
def version(request):
    """The protocol revision that the client should end up with."""
    return request.param


@pytest.fixture(params=["stdio", "http"])
def transport(request):
    return request.param


@pytest.fixture
def connect(version, transport, env, tmp_path):
    """`async with connect(*arguments)` gives a client of a new `toolcrib serve`.

    A test that uses it runs once for each protocol era and transport.
    """

    @asynccontextmanager
    async def connect(*arguments, **client_options):
        with ExitStack() as stack:
            if transport == "http":
                server = stack.enter_context(serve_http(*arguments, env=env, log=tmp_path / "stderr")).url
            else:
                args = ["serve", *map(str, arguments)]
                server = StdioServerParameters(command=str(TOOLCRIB), args=args, env=env)
            mode = "auto" if version == MODERN else "legacy"
            async with Client(server, mode=mode, read_timeout_seconds=60, **client_options) as client:
                yield client

    return connect
