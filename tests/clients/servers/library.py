"""A server with each feature of the official Python SDK. Given a port, it serves HTTP on loopback."""

import sys
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, Image, ListRoots, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    Completion,
    CreateMessageResult,
    InputRequiredResult,
    ListRootsResult,
    ResourceLink,
    SamplingMessage,
    TextContent,
)
from pydantic import BaseModel

server = MCPServer("library", instructions="Look a book up first.\nThen lend it.", log_level="ERROR")


class Book(BaseModel):
    title: str
    barcode: int


class Reader(BaseModel):
    name: str


@server.tool()
def look_up(title: str) -> Book:
    if not title:
        raise ToolError("A book has a title")
    return Book(title=title, barcode=2**70 + 1)


@server.tool()
def cover():
    return Image(data=b"\x89PNG", format="png")


@server.tool()
def links():
    return [ResourceLink(name=uri, uri=uri) for uri in ("books://catalog", "books://shelf/7")]


def ask_reader():
    return Elicit("Who borrows it?", Reader)


def ask_model():
    message = SamplingMessage(role="user", content=TextContent(text="Sum it up"))
    return Sample([message], max_tokens=50, system_prompt="Be brief")


def ask_roots():
    return ListRoots()


@server.tool()
def lend(reader: Annotated[Reader, Resolve(ask_reader)]) -> str:
    return f"Lent to {reader.name}"


@server.tool()
def summarize(reply: Annotated[CreateMessageResult, Resolve(ask_model)]) -> str:
    return reply.model_dump_json()


@server.tool()
def folders(roots: Annotated[ListRootsResult, Resolve(ask_roots)]) -> str:
    return " ".join(str(root.uri) for root in roots.roots)


@server.tool()
def sign_in(context: Context) -> str | InputRequiredResult:
    if context.input_responses:
        return context.input_responses["page"].action
    page = {"mode": "url", "url": "https://library.example/sign-in", "message": "Sign in"}
    return InputRequiredResult(input_requests={"page": {"method": "elicitation/create", "params": page}})


@server.tool()
async def take_stock(context: Context) -> str:
    for shelf, level in enumerate(["debug", "warning", "error"], 1):
        await context.report_progress(shelf, 3, f"Shelf {shelf}")
        await context.log(level, {"shelf": shelf}, logger_name="stock")
    return "Counted"


@server.tool()
async def reshelve(context: Context) -> str:
    for uri in ("books://shelf/7", "books://catalog"):
        await context.notify_resource_updated(uri)
    return "Reshelved"


@server.tool()
async def acquire(context: Context) -> str:
    server.resource("books://new", name="new")(catalog)
    await context.notify_resources_changed()
    return "Acquired"


@server.prompt(title="Review")
def review(title: str, tone: str = "kind"):
    """Reviews a book."""
    return f"Write a {tone} review of {title}"


@server.resource("books://catalog", mime_type="text/csv")
def catalog():
    return "title\nEmma\n"


@server.resource("books://stamp", mime_type="image/png")
def stamp():
    return b"\x89PNG"


@server.resource("books://shelf/{number}")
def shelf(number: str):
    return f"Shelf {number}"


@server.completion()
async def complete(reference, argument, context):
    earlier = context.arguments.values() if context and context.arguments else []
    return Completion(values=[reference.type, argument.name, argument.value, *earlier], has_more=True)


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
