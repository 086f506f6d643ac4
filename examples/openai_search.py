"""An agent on OpenAI's Responses API that loads its tools from toolcrib as it needs them.

toolcrib serve --http 8808 &
export TOOLCRIB_TOKEN=$(cat ~/.local/state/toolcrib/http-token)  # once it has printed this path
python examples/openai_search.py "What time is it in Oslo?"
"""

import json
import os
import sys
from typing import Any

import httpx2
import openai

MODEL = os.environ.get("MODEL", "gpt-5.6")
TOKEN = os.environ.get("TOOLCRIB_TOKEN")
toolcrib = httpx2.Client(
    base_url=os.environ.get("TOOLCRIB_URL", "http://127.0.0.1:8808"),
    headers={"Authorization": f"Bearer {TOKEN}"} if TOKEN else {},
    timeout=120,
)


def search(call_id: str | None, arguments: Any) -> list[dict[str, Any]]:
    """The search's output item and, since that has no room for words, a message with any note."""
    reply = toolcrib.post("/v1/find", json={**arguments, "format": "openai", "call_id": call_id}).json()
    if reply["success"]:
        output, note = reply["data"]["output"], reply["data"]["answer"]
    else:
        output = {"type": "tool_search_output", "execution": "client", "call_id": call_id, "tools": []}
        note = reply["error"]["message"]
    return [output, {"role": "user", "content": f"[tool search] {note}"}] if note else [output]


def text_of(result: dict[str, Any]) -> str:
    texts = [block["text"] for block in result["content"] if block["type"] == "text"]
    if not texts and result["structured_content"] is not None:
        return json.dumps(result["structured_content"])
    return "\n".join(texts) or "The result has no text."


def call(name: str, arguments: str) -> str:
    reply = toolcrib.post("/v1/call", json={"id": name, "arguments": arguments}).json()
    return text_of(reply["data"]) if reply["success"] else str(reply["error"]["message"])


def run(task: str) -> str:
    tools = toolcrib.get("/v1/tools", params={"format": "openai"}).raise_for_status().json()["data"]["tools"]
    gpt = openai.OpenAI()
    items: list[Any] = [{"role": "user", "content": task}]
    for _ in range(20):
        turn = gpt.responses.create(model=MODEL, tools=tools, input=items)
        results = []
        for item in turn.output:
            if item.type == "tool_search_call":
                results += search(item.call_id, item.arguments)
            elif item.type == "function_call":
                output = call(item.name, item.arguments)
                results.append({"type": "function_call_output", "call_id": item.call_id, "output": output})
        if not results:
            return turn.output_text
        items += [*turn.output, *results]
    sys.exit("The model did not finish in 20 turns.")


if __name__ == "__main__":
    print(run(" ".join(sys.argv[1:])))
