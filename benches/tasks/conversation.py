"""One task in a new conversation: what the model holds, and what its calls give."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import servers
from client import Client, Json, launched
from recording import Placeholders, Recording
from tasks import TASKS
from workspace import Workspace, opened

MODES = ["direct", "first-use", "later-use"]


@dataclass
class Result:
    text: str
    failed: bool


class Conversation:
    def __init__(self, workspace: Workspace, clients: dict[str, Client], task: str) -> None:
        """`clients` are keyed by the prefix of their tools' names."""
        self.workspace, self.placeholders = workspace, Placeholders(workspace)
        self.routes = {
            prefix + tool["name"]: (client, tool)
            for prefix, client in clients.items()
            for tool in client.tools
        }
        instructions = [client.instructions for client in clients.values() if client.instructions]
        self.system = "\n\n".join([f"The user's files are in {workspace.folder}.", *instructions])
        self.request = self.placeholders.fill(TASKS[task].request)

    def tools(self) -> list[Json]:
        return [
            {"name": name, "description": tool.get("description", ""), "inputSchema": tool["inputSchema"]}
            for name, (_, tool) in self.routes.items()
        ]

    def call(self, name: str, arguments: Json) -> Result:
        result = Result(f"There is no tool {name}.", failed=True)
        if name in self.routes:
            client, tool = self.routes[name]
            reply = client.request("tools/call", name=tool["name"], arguments=arguments)
            texts = [block.get("text", f"[{block['type']}]") for block in reply.get("content", [])]
            result = Result("\n".join(texts), bool(reply.get("isError")))
        if asked := re.search(r"toolcrib approve ([0-9a-f]{8})", result.text):
            servers.approve(self.workspace, asked[1])
            result.text += "\n[The user has run that command, and approved.]"
        self.placeholders.note(result.text)
        return result

    def arguments(self, recorded: Json) -> Json:
        return dict(json.loads(self.placeholders.fill(json.dumps(recorded["arguments"]))))


@contextmanager
def started(mode: str, task: str, catalog: Path | None) -> Iterator[Conversation]:
    """Directly, the model holds the nine real servers. `catalog` is for toolcrib."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="task-")))
        workspace, log = stack.enter_context(opened(scratch / "shop")), scratch / "stderr"
        if mode == "direct":
            entries = {f"{name}__": server for name, server in servers.real(workspace).items()}
        else:
            entries = {"": servers.toolcrib(workspace, catalog)}
        if mode == "later-use":
            with launched(entries[""], scratch / "earlier-stderr") as process:
                use_earlier(workspace, Client(process))
            workspace.reset()
        processes = {prefix: stack.enter_context(launched(server, log)) for prefix, server in entries.items()}
        clients = {prefix: Client(process) for prefix, process in processes.items()}
        if mode != "direct":
            servers.wait_until_ready(log)
        yield Conversation(workspace, clients, task)


def use_earlier(workspace: Workspace, toolcrib: Client) -> None:
    """Fills the usage log with the calls of every direct recording, and with no search."""
    for task in TASKS:
        conversation = Conversation(workspace, {"": toolcrib}, task)
        for turn in Recording.load("direct", task).turns:
            for call in turn:
                conversation.call(
                    "call_tool", {"id": call["name"], "arguments": conversation.arguments(call)}
                )
