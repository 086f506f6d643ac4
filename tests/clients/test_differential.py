"""The same requests to a real server, directly and through toolcrib, give the same results apart from names.

server-everything speaks the old protocol and the Python SDK's server the new one. Each is asked directly in its
own, and through toolcrib by clients of both. Both hops use the same transport.
"""

import base64
import difflib
import json
import re
import sys
import uuid
from contextlib import contextmanager

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, PromptReference, ResourceTemplateReference

from harness import text_of
from observer import Observer, comparable, refusal, until
from services import free_port, listening
from upstreams import SERVERS, write_config

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]


async def instructions(it):
    if not it.is_relayed:
        return it.client.instructions
    request = {"id": "toolcrib__instructions", "arguments": {"server": "it"}}
    return text_of(await it.client.call_tool("call_read_tool", request))


async def lists(it):
    client = it.client
    return [
        await client.list_prompts(),
        await client.list_resources(),
        await client.list_resource_templates(),
    ]


async def listed_resources(it):
    return [await it.read(resource.uri) for resource in (await it.client.list_resources()).resources]


async def links_read_back(it, tool, arguments=None):
    result = await it.call(tool, arguments)
    return [result, [await it.read(block.uri) for block in result.content if block.type == "resource_link"]]


class Everything:
    """Each public method observes one feature."""

    instructions, lists, resources = map(staticmethod, (instructions, lists, listed_resources))

    async def tools(self, it):
        calls = {
            "echo": {"message": "Grüße \U0001f600"},
            "get-sum": {"a": 0.1, "b": 2},
            "get-tiny-image": {},
            "get-annotated-message": {"messageType": "error", "includeImage": True},
            "get-structured-content": {"location": "Chicago"},
            "get-resource-reference": {"resourceType": "Text", "resourceId": 3},
        }
        return [await it.call(*call) for call in calls.items()]

    async def prompts(self, it):
        prompts = {
            "simple-prompt": None,
            "args-prompt": {"city": "Oslo"},
            "resource-prompt": {"resourceType": "Text", "resourceId": "2"},
        }
        got = [await it.client.get_prompt(it.name(name), arguments) for name, arguments in prompts.items()]
        return [got, await refusal(it.client.get_prompt(it.name("args-prompt"), {}))]

    async def templates(self, it):
        templates = (await it.client.list_resource_templates()).resource_templates
        read = [await it.read(template.uri_template.format(resourceId=5)) for template in templates]
        return [read, await refusal(it.read(it.uri("demo://nowhere")))]

    async def completions(self, it):
        prompt = PromptReference(name=it.name("completable-prompt"))
        template = ResourceTemplateReference(uri=it.uri("demo://resource/dynamic/text/{resourceId}"))
        return [
            await it.client.complete(prompt, {"name": "name", "value": ""}, {"department": "Sales"}),
            await it.client.complete(template, {"name": "resourceId", "value": "4"}),
        ]

    async def links(self, it):
        return await links_read_back(it, "get-resource-links", {"count": 2})

    async def list_changes(self, it):
        async with it.resources_changing():
            made = await links_read_back(it, "gzip-file-as-resource", {"name": "a.gz", "data": "data:,a"})
        return [made, await it.client.list_resources()]

    async def subscriptions(self, it):
        async with it.subscribed(it.uri("demo://resource/dynamic/text/1")) as first_update:
            await it.call("toggle-subscriber-updates")
            updated = await first_update()
            await it.call("toggle-subscriber-updates")
        return [updated, await it.read(updated)]

    async def form_elicitation(self, it):
        return await it.asked("trigger-elicitation-request")

    async def url_elicitation(self, it):
        return await it.asked("trigger-url-elicitation", {"url": "https://a.example/", "elicitationId": "1"})

    async def url_elicitation_by_error(self, it):
        arguments = {"url": "https://b.example/", "elicitationId": "2", "errorPath": True}
        if it.is_modern:
            result, first, second = await it.asked("trigger-url-elicitation", arguments)
            return [result, first, second]
        [first] = (await refusal(it.call("trigger-url-elicitation", arguments))).data["elicitations"]
        result, second = await it.asked("trigger-url-elicitation", arguments)
        return [result, first, second]

    async def sampling(self, it):
        return await it.asked("trigger-sampling-request", {"prompt": "Hello", "maxTokens": 7})

    async def roots(self, it):
        first = await it.call("get-roots-list")
        await it.change_root("file:///second")
        while it.root not in text_of(second := await it.call("get-roots-list")):
            await anyio.sleep(0.05)
        return [first, second]

    async def logging(self, it):
        """Each start of the simulation logs once, at a random level, so only the fields can be compared."""
        await it.set_log_level("debug")

        def simulated():
            return [
                log for log in it.logs if re.match(rf"{log.level}.level.message", log.data, re.IGNORECASE)
            ]

        while not simulated():
            await it.call("toggle-simulated-logging")
            await it.call("toggle-simulated-logging")
        return sorted(comparable(simulated()[0]))

    async def progress(self, it):
        result, steps = await it.progress("trigger-long-running-operation", {"duration": 0.3, "steps": 3})
        # The last step and the result race in the client.
        return [result, steps[:2]]

    async def tasks(self, it):
        tool, arguments = "simulate-research-query", {"topic": "python", "ambiguous": True}
        if it.is_relayed:
            return await it.asked(tool, arguments)

        # The client knows nothing of tasks, so these go beneath its types.
        send = it.client.session._dispatcher.send_raw_request
        it.questions.clear()
        task = (await send("tools/call", {"name": tool, "arguments": arguments, "task": {}}))["task"]
        result = await send("tasks/result", {"taskId": task["taskId"]})
        return [CallToolResult.model_validate(result), *it.questions]


class Library:
    """The same for servers/library.py."""

    instructions, lists, resources = map(staticmethod, (instructions, lists, listed_resources))

    async def tools(self, it):
        calls = [("look_up", {"title": "Émile"}), ("look_up", {"title": ""}), ("cover", {})]
        return [await it.call(*call) for call in calls]

    async def prompts(self, it):
        return await it.client.get_prompt(it.name("review"), {"title": "Emma"})

    async def templates(self, it):
        [template] = (await it.client.list_resource_templates()).resource_templates
        missing = await refusal(it.read(it.uri("books://nowhere")))
        assert missing.code == (-32602 if it.is_modern else -32002)
        return [await it.read(template.uri_template.format(number=5)), missing.message, missing.data]

    async def completions(self, it):
        prompt = PromptReference(name=it.name("review"))
        template = ResourceTemplateReference(uri=it.uri("books://shelf/{number}"))
        return [
            await it.client.complete(prompt, {"name": "tone", "value": "k"}, {"title": "Emma"}),
            await it.client.complete(template, {"name": "number", "value": "4"}),
        ]

    async def links(self, it):
        return await links_read_back(it, "links")

    async def list_changes(self, it):
        async with it.resources_changing():
            await it.call("acquire")
        return await it.client.list_resources()

    async def subscriptions(self, it):
        async with it.subscribed(it.uri("books://catalog")) as first_update:
            await it.call("reshelve")
            return await first_update()

    async def form_elicitation(self, it):
        return await it.asked("lend")

    async def url_elicitation(self, it):
        return await it.asked("sign_in")

    async def sampling(self, it):
        return await it.asked("summarize")

    async def roots(self, it):
        first = await it.call("folders")
        await it.change_root("file:///second")
        return [first, await it.call("folders")]

    async def logging_and_progress(self, it):
        await it.set_log_level("info")
        result, steps = await it.progress("take_stock")
        await until(lambda: len(it.logs) >= 2 and len(steps) >= 3)
        return [result, steps, it.logs]


COMMANDS = {
    (Everything, "stdio"): ["mcp-server-everything"],
    (Everything, "http"): ["node", str(SERVERS / "everything-http.cjs")],
    (Library, "stdio"): [sys.executable, str(SERVERS / "library.py")],
    (Library, "http"): [sys.executable, str(SERVERS / "library.py")],
}


@contextmanager
def new_server(features, transport):
    """Its entry in a config."""
    command, *args = COMMANDS[features, transport]
    if transport == "stdio":
        # The list of an earlier one would be in toolcrib's cache, with all that the test added to it.
        yield {"command": command, "args": args, "env": {"INSTANCE": uuid.uuid4().hex}}
        return
    port = free_port()
    with listening(port, command, *args, str(port)):
        yield {"url": f"http://127.0.0.1:{port}/mcp"}


def without_clock(seen):
    """server-everything stamps its resources with the time, in blobs too."""

    def decoded(blob):
        return json.dumps(base64.b64decode(blob[1]).decode("latin-1"))

    text = re.sub(r'(?<="blob": )"([^"]*)"', decoded, json.dumps(seen))
    return json.loads(re.sub(r"\d+:\d\d:\d\d", "TIME", text))


def differences(direct, relayed):
    lines = (json.dumps(seen, indent=1, sort_keys=True).splitlines() for seen in (direct, relayed))
    return "\n".join(difflib.unified_diff(*lines, "directly", "through toolcrib", lineterm=""))


async def observe(features, it, connection):
    seen = {}
    async with connection as it.client:
        for feature in (name for name in vars(features) if not name.startswith("_")):
            with anyio.move_on_after(30):
                seen[feature] = without_clock(comparable(await getattr(features(), feature)(it)))
            assert seen.get(feature), f"nothing came of {feature}"
    return seen


@pytest.fixture(scope="module")
def seen_directly():
    """By server and transport."""
    return {}


@pytest.mark.parametrize("features", [Everything, Library])
async def test_nothing_differs_but_names(features, connect, transport, seen_directly, tmp_path):
    if (features, transport) not in seen_directly:
        with new_server(features, transport) as entry:
            it, mode = Observer(is_relayed=False), "legacy" if features is Everything else "auto"
            client = Client(entry.get("url") or StdioServerParameters(**entry), mode=mode, **it.options)
            seen_directly[features, transport] = await observe(features, it, client)

    with new_server(features, transport) as entry:
        it, protocol = Observer(is_relayed=True), "legacy" if features is Everything else "modern"
        config = write_config(tmp_path, {"it": entry | {"protocol": protocol}})
        relayed = await observe(features, it, connect("--config", config, "--lexical", **it.options))
    if different := differences(seen_directly[features, transport], relayed):
        pytest.fail(different, pytrace=False)
