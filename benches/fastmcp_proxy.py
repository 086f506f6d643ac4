"""FastMCP's search proxy, in front of the servers of an `mcpServers` file, on stdio or with --http.

Out of the box it opens a session with each server for each request. Here it connects to all of them at
once and keeps the sessions. With --cache-lists it also keeps their tool lists, and so misses changes.
"""

import argparse
import asyncio
import json
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from fastmcp import Client, FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server.providers.proxy import ProxyProvider
from fastmcp.server.transforms.search import BM25SearchTransform


class ListingOnce(ProxyProvider):  # type: ignore[misc]
    """FastMCP's own caching middleware would cache the search tools in place of the catalog."""

    listed: Any = None

    async def _list_tools(self) -> Any:
        if self.listed is None:
            self.listed = await super()._list_tools()
        return self.listed


async def serve(config: Path, cache_lists: bool, http: int | None) -> None:
    servers = json.loads(config.read_bytes())["mcpServers"]
    clients = {name: Client(StdioTransport(**server), mode="legacy") for name, server in servers.items()}
    proxy = FastMCP("proxy", transforms=[BM25SearchTransform()], dereference_schemas=False)
    provider = ListingOnce if cache_lists else ProxyProvider
    async with AsyncExitStack() as sessions:
        await asyncio.gather(*map(sessions.enter_async_context, clients.values()))
        for name, client in clients.items():
            proxy.add_provider(provider(lambda client=client: client), namespace=name)
        quiet = {"show_banner": False, "log_level": "ERROR"}
        if http:
            await proxy.run_http_async(
                host="127.0.0.1", port=http, stateless_http=True, json_response=True, **quiet
            )
        else:
            await proxy.run_stdio_async(**quiet)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--cache-lists", action="store_true")
    parser.add_argument("--http", type=int, metavar="PORT")
    asyncio.run(serve(**vars(parser.parse_args())))
