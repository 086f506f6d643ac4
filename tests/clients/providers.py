"""Anthropic's Messages API and OpenAI's Responses API on loopback.

Each refuses what its provider documents as refused, and plays a model that follows a script. That model
can call only the tools that the conversation has loaded.
"""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Refused(Exception):
    """A 400."""


def require(condition, message):
    if not condition:
        raise Refused(message)


def check_functions(tools, schema_key):
    names = [tool["name"] for tool in tools]
    require(len(set(names)) == len(names), "Tool names must be unique")
    for tool in tools:
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), f"Invalid name {tool['name']}")
        schema = tool[schema_key]
        require(schema.get("type") == "object", "The root must be an object")
        require(not schema.keys() & {"oneOf", "anyOf", "allOf"}, "The root must have no combinator")


def anthropic_loaded(request):
    """The schema of each tool that the model can see, by name."""
    check_functions(request["tools"], "input_schema")
    tools = {tool["name"]: tool for tool in request["tools"]}
    loaded = {name for name, tool in tools.items() if not tool.get("defer_loading")}
    require(loaded, "At least one tool must not be deferred")
    require(len(tools) - len(loaded) <= 10_000, "Too many deferred tools")
    for name, tool in tools.items():
        require(name in loaded or "cache_control" not in tool, "A deferred tool cannot have cache_control")
        for key in tool["input_schema"].get("properties", {}):
            require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key), f"Invalid property key {key}")
    awaited = []
    for message in request["messages"]:
        blocks = message["content"] if isinstance(message["content"], list) else []
        results = blocks[: len(awaited)]
        require([b.get("tool_use_id") for b in results] == awaited, "Each tool_use needs its result first")
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for content in (r["content"] for r in results if isinstance(r["content"], list)):
            names = [block["tool_name"] for block in content if block["type"] == "tool_reference"]
            require(len(names) in (0, len(content)), "Text cannot stand beside a tool_reference")
            for name in names:
                require(name in tools, f"Tool reference '{name}' not found in available tools")
            loaded.update(names)
    return {name: tools[name]["input_schema"] for name in loaded}


def anthropic_reply(number, name, arguments):
    use = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": arguments}
    content = [use if name else {"type": "text", "text": "Done."}]
    return {"type": "message", "role": "assistant", "content": content}


def openai_loaded(request):
    [search] = [tool for tool in request["tools"] if tool["type"] == "tool_search"]
    require(search["execution"] == "client" and "name" not in search, "Invalid tool_search")
    lists, awaited = [[tool for tool in request["tools"] if tool is not search]], None
    for item in request["input"]:
        kind = item.get("type", "message")
        if kind.endswith("_output"):
            require((kind, item["call_id"]) == awaited, "No call found for this output")
        else:
            require(awaited is None, "No output found for a call")
        outputs = {"tool_search_call": "tool_search_output", "function_call": "function_call_output"}
        awaited = (outputs[kind], item["call_id"]) if kind in outputs else None
        if kind == "tool_search_output":
            require(item["execution"] == "client", "The search ran on the client")
            lists.append(item["tools"])
    for tools in lists:
        check_functions(tools, "parameters")
        require(all(tool["type"] == "function" and tool["strict"] is False for tool in tools), "Not strict")
    functions = {tool["name"]: tool["parameters"] for tools in lists for tool in tools}
    return {"find_tools": search["parameters"], **functions}


def openai_reply(number, name, arguments):
    call = {"call_id": f"call_{number}", "status": "completed"}
    if name == "find_tools":
        item = {"type": "tool_search_call", "execution": "client", "arguments": arguments, **call}
    elif name:
        item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments), **call}
    else:
        text = {"type": "output_text", "text": "Done.", "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    return {"object": "response", "output": [{"id": f"item_{number}", **item}]}


ROUTES = {"/v1/messages": (anthropic_loaded, anthropic_reply), "/v1/responses": (openai_loaded, openai_reply)}


@contextmanager
def provider(script):
    """Gives its URL and the requests so far.

    Each step of `script` takes the loaded tools and the request's text, and gives a name and arguments.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            text = self.rfile.read(int(self.headers["content-length"])).decode()
            number = len(requests)
            requests.append(json.loads(text))
            check, reply = ROUTES[self.path]
            try:
                loaded = check(requests[-1])
                name, arguments = script[number](loaded, text) if number < len(script) else (None, None)
                require(name is None or name in loaded, f"The model cannot see {name}")
                status, body = 200, reply(number, name, arguments)
            except Refused as refusal:
                status, body = 400, {"error": {"type": "invalid_request_error", "message": str(refusal)}}
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
