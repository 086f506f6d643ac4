"""The official client as a host that can do everything, and keeps what it is asked and told."""

import json
import re
from contextlib import asynccontextmanager

import anyio
from mcp import MCPError
from mcp.types import CreateMessageResult, ElicitResult, ListRootsResult, Root, TextContent

from harness import MODERN

# What toolcrib adds to say which server a thing belongs to, when that server is called `it`.
RENAMING = re.compile(r'toolcrib://it/|\bit__|The server it asks: |(?<="logger": ")it/?')
# What belongs to one hop or one revision, and the server's name on a request for sampling.
ENVELOPE = {"resultType", "ttlMs", "cacheScope", "elicitationId", "progressToken", "toolcrib/server"}
ENVELOPE |= {"traceparent", "io.modelcontextprotocol/serverInfo", "io.modelcontextprotocol/related-task"}


def comparable(value):
    """`value` as JSON, without toolcrib's renaming and without the envelope."""

    def payload(fields):
        empty = [("_meta", {}), ("logger", "")]
        return {key: value for key, value in fields if key not in ENVELOPE and (key, value) not in empty}

    text = json.dumps(value, default=lambda it: it.model_dump(mode="json", by_alias=True, exclude_none=True))
    return json.loads(RENAMING.sub("", text), object_pairs_hook=payload)


async def until(condition):
    with anyio.fail_after(30):
        while not condition():
            await anyio.sleep(0.02)


async def refusal(request):
    """The error that `request` must end in."""
    try:
        result = await request
    except MCPError as error:
        return error.error
    raise AssertionError(f"not refused: {result}")


class Observer:
    """Makes the same requests of a server directly or, if `is_relayed`, through toolcrib."""

    def __init__(self, is_relayed):
        self.is_relayed, self.client = is_relayed, None
        self.questions, self.logs, self.notices = [], [], []
        self.root = "file:///first"

    @property
    def options(self):
        async def fill_in(context, params):
            self.questions.append(params)
            content = {"name": "Ada", "interpretation": "snake"} if params.mode == "form" else None
            return ElicitResult(action="accept", content=content)

        async def sample(context, params):
            self.questions.append(params)
            return CreateMessageResult(role="assistant", content=TextContent(text="Brief"), model="small")

        async def roots(context):
            return ListRootsResult(roots=[Root(uri=self.root, name="work")])

        async def log(params):
            self.logs.append(params)

        async def notice(message):
            self.notices.append(message)

        return {
            "elicitation_callback": fill_in,
            "sampling_callback": sample,
            "list_roots_callback": roots,
            "logging_callback": log,
            "message_handler": notice,
            "log_level": "info",
        }

    @property
    def is_modern(self):
        return self.client.protocol_version == MODERN

    def name(self, own):
        return f"it__{own}" if self.is_relayed else own

    def uri(self, own):
        return f"toolcrib://it/{own}" if self.is_relayed else own

    async def call(self, tool, arguments=None, **options):
        if self.is_relayed:
            tool, arguments = "call_tool", {"id": self.name(tool), "arguments": arguments}
        return await self.client.call_tool(tool, arguments or {}, **options)

    async def asked(self, tool, arguments=None):
        """A call's result, and the questions that came before it."""
        self.questions.clear()
        return [await self.call(tool, arguments), *self.questions]

    async def progress(self, tool, arguments=None):
        steps = []

        async def on_progress(*step):
            steps.append(step)

        return await self.call(tool, arguments, progress_callback=on_progress), steps

    async def read(self, uri):
        return await self.client.read_resource(uri)

    async def change_root(self, root):
        self.root = root
        if not self.is_modern:
            await self.client.send_roots_list_changed()

    async def set_log_level(self, level):
        """A modern client gives its level with each request."""
        if not self.is_modern:
            await self.client.set_logging_level(level)

    @asynccontextmanager
    async def subscribed(self, uri):
        """Gives a function that waits for the URI of the first update."""
        if self.is_modern:
            async with self.client.listen(resource_subscriptions=[uri]) as updates:

                async def first():
                    return (await anext(aiter(updates))).uri

                yield first
            return

        async def first():
            return (await self.notice("notifications/resources/updated")).params.uri

        await self.client.subscribe_resource(uri)
        yield first
        await self.client.unsubscribe_resource(uri)

    @asynccontextmanager
    async def resources_changing(self):
        """The block ends once a change to the list of resources has been announced."""
        self.notices.clear()
        if self.is_modern:
            async with self.client.listen(resources_list_changed=True) as changes:
                yield
                await anext(aiter(changes))
        else:
            yield
            await self.notice("notifications/resources/list_changed")

    async def notice(self, method):
        def found():
            return next((notice for notice in self.notices if getattr(notice, "method", "") == method), None)

        await until(found)
        return found()
