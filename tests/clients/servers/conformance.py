"""The tools, prompts and resources that the conformance suite asks of a server, on the official Python SDK.

It speaks the new protocol, so for a client of the old one toolcrib has to translate.
"""

import base64
import itertools

import anyio
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, UserMessage
from mcp.types import (
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    Completion,
    EmbeddedResource,
    ImageContent,
    InputRequiredResult,
    TextResourceContents,
)

server = MCPServer("suite", log_level="ERROR")
serial = itertools.count()
PNG = "iVBORw0KGgo="


def form(**fields):
    schema = {"type": "object", "properties": fields or {"name": {"type": "string"}}}
    return {"method": "elicitation/create", "params": {"message": "Fill it in", "requestedSchema": schema}}


def sampling(prompt="Say hello"):
    messages = [{"role": "user", "content": {"type": "text", "text": prompt}}]
    return {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}}


def choices(*values):
    return [{"const": value, "title": value.title()} for value in values]


def ask(context, *rounds):
    """The next round of requests, or the answers to the last. The state counts the rounds."""
    done = int(context.request_state or 0)
    if done == len(rounds):
        return f"state-ok: {context.input_responses}"
    return InputRequiredResult(input_requests=rounds[done], request_state=str(done + 1))


def add_asking_tool(name, *rounds):
    def tool(context: Context) -> str | InputRequiredResult:
        return ask(context, *rounds)

    server.add_tool(tool, name, description="Asks the client")


ROOTS = {"method": "roots/list", "params": {}}
OPTIONS = {"type": "string", "enum": ["option1", "option2"]}
DEFAULTS = form(
    name={"type": "string", "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
ENUMS = form(
    untitledSingle=OPTIONS,
    titledSingle={"type": "string", "oneOf": choices("value1", "value2")},
    legacyEnum={"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
    untitledMulti={"type": "array", "items": OPTIONS},
    titledMulti={"type": "array", "items": {"anyOf": choices("value1", "value2")}},
)
for name, rounds in {
    "elicitation_sep1034_defaults": [{"form": DEFAULTS}],
    "elicitation_sep1330_enums": [{"form": ENUMS}],
    "streaming_elicitation": [{"form": form()}],
    "input_required_result_elicitation": [{"user_name": form()}],
    "input_required_result_sampling": [{"capital_question": sampling()}],
    "input_required_result_list_roots": [{"client_roots": ROOTS}],
    "input_required_result_request_state": [{"confirm": form(ok={"type": "boolean"})}],
    "input_required_result_tampered_state": [{"confirm": form(ok={"type": "boolean"})}],
    "input_required_result_multiple_inputs": [{"name": form(), "greeting": sampling(), "roots": ROOTS}],
    "input_required_result_multi_round": [{"step1": form()}, {"step2": form(color={"type": "string"})}],
}.items():
    add_asking_tool(f"test_{name}", *rounds)


@server.tool(description="Asks the person")
def test_elicitation(message: str, context: Context) -> str | InputRequiredResult:
    return ask(context, {"form": form(username={"type": "string"}, email={"type": "string"})})


@server.tool(description="Asks the model")
def test_sampling(prompt: str, context: Context) -> str | InputRequiredResult:
    return ask(context, {"reply": sampling(prompt)})


@server.tool(description="Asks for all that the client can give")
def test_input_required_result_capabilities(context: Context) -> str | InputRequiredResult:
    requests = {"elicitation": form(), "sampling": sampling()}
    return ask(context, {key: requests[key] for key in requests if getattr(context.client_capabilities, key)})


@server.tool(description="Needs sampling")
def test_missing_capability(context: Context) -> str:
    if context.client_capabilities.sampling is None:
        required = {"requiredCapabilities": {"sampling": {}}}
        raise MCPError(MISSING_REQUIRED_CLIENT_CAPABILITY, "This needs sampling", required)
    return "The client has sampling"


@server.tool("test_logging_tool", description="Logs")
@server.tool(description="Logs")
async def test_tool_with_logging(context: Context) -> str:
    for stage in ("started", "processing data", "completed"):
        await context.info(f"Tool {stage}")
        await anyio.sleep(0.05)
    return "Logged"


@server.tool(description="Changes its own description")
async def test_trigger_tool_change(context: Context) -> str:
    server.remove_tool("test_trigger_tool_change")
    server.add_tool(test_trigger_tool_change, description=f"Has changed {next(serial)} times before")
    await context.notify_tools_changed()
    return "Changed"


@server.tool(description="Adds a prompt")
async def test_trigger_prompt_change(context: Context) -> str:
    server.prompt(f"added_{next(serial)}", description="Added")(test_simple_prompt)
    await context.notify_prompts_changed()
    return "Added"


@server.prompt(description="Has no arguments")
def test_simple_prompt():
    return "A simple prompt"


@server.prompt(description="Has arguments")
def test_prompt_with_arguments(arg1: str, arg2: str):
    return f"A prompt with {arg1} and {arg2}"


@server.prompt(description="Has a resource")
def test_prompt_with_embedded_resource(resourceUri: str):
    resource = TextResourceContents(uri=resourceUri, mime_type="text/plain", text="Embedded")
    return UserMessage(EmbeddedResource(resource=resource))


@server.prompt(description="Has an image")
def test_prompt_with_image():
    return UserMessage(ImageContent(data=PNG, mime_type="image/png"))


@server.prompt(description="Asks the person")
def test_input_required_result_prompt(context: Context):
    return ask(context, {"user_context": form(context={"type": "string"})})


@server.resource("test://watched-resource", name="watched", description="Text")
@server.resource("test://static-text", description="Text")
def text():
    return "Some text"


@server.resource("test://static-binary", mime_type="image/png", description="An image")
def binary():
    return base64.b64decode(PNG)


@server.resource("test://template/{id}/data", description="Text by id")
def by_id(id: str):
    return f"Data for {id}"


@server.completion()
async def complete(reference, argument, context):
    return Completion(values=[f"{argument.value}ing"])


if __name__ == "__main__":
    server.run()
