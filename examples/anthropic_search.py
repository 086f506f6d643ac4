"""An agent on Anthropic's Messages API that loads its tools from toolcrib as it needs them.

toolcrib serve --http 8808 &
export TOOLCRIB_TOKEN=$(cat ~/.local/state/toolcrib/http-token)  # once it has printed this path
python examples/anthropic_search.py "What time is it in Oslo?"
"""

import json
import os
import sys
from typing import Any

import anthropic
import httpx2

MODEL = os.environ.get("MODEL", "claude-opus-5-5")
TOKEN = os.environ.get("TOOLCRIB_TOKEN")
toolcrib = httpx2.Client(
    base_url=os.environ.get("TOOLCRIB_URL", "http://127.0.0.1:8808"),
    headers={"Authorization": f"Bearer {TOKEN}"} if TOKEN else {},
    timeout=120,
)


def text_of(result: dict[str, Any]) -> str:
    texts = [block["text"] for block in result["content"] if block["type"] == "text"]
    if not texts and result["structured_content"] is not None:
        return json.dumps(result["structured_content"])
    return "\n".join(texts) or "The result has no text."


def use(name: str, arguments: dict[str, Any], tools: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The fields of the tool result, and a note to follow it."""
    if name == "find_tools":
        reply = toolcrib.post("/v1/find", json={**arguments, "format": "anthropic"}).json()
    else:
        reply = toolcrib.post("/v1/call", json={"id": name, "arguments": arguments}).json()
    data = reply["data"]
    if not reply["success"]:
        return {"content": reply["error"]["message"], "is_error": True}, ""
    if name != "find_tools":
        return {"content": text_of(data), "is_error": data["is_error"]}, ""
    # Every reference needs its tool in `tools`, also one that the catalog gained after the start.
    tools.update({tool["name"]: tool for tool in data["definitions"]})
    return {"content": data["content"]}, data["answer"]


def run(task: str) -> str:
    start = toolcrib.get("/v1/tools", params={"format": "anthropic"}).raise_for_status().json()
    tools = {tool["name"]: tool for tool in start["data"]["tools"]}
    claude = anthropic.Anthropic()
    messages: list[Any] = [{"role": "user", "content": task}]
    for _ in range(20):
        turn = claude.messages.create(model=MODEL, max_tokens=4096, tools=tools.values(), messages=messages)
        results, notes = [], []
        for block in turn.content:
            if block.type == "tool_use":
                result, note = use(block.name, block.input, tools)
                results.append({"type": "tool_result", "tool_use_id": block.id, **result})
                notes += [{"type": "text", "text": note}] if note else []
        if not results:
            return "".join(block.text for block in turn.content if block.type == "text")
        messages += [
            {"role": "assistant", "content": turn.content},
            {"role": "user", "content": results + notes},
        ]
    sys.exit("The model did not finish in 20 turns.")


if __name__ == "__main__":
    print(run(" ".join(sys.argv[1:])))
