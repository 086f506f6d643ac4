"""Generated calls for every tool of a catalog: wrong ones are stopped, and valid ones pass unchanged.

The calls are dry runs through the real binary. Python's jsonschema, not toolcrib, decides what is valid.
"""

import json
import random
import re
import sys

import pytest
from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from mcp import Client, StdioServerParameters

from harness import EXAMPLE_CATALOG, ROOT, TOOLCRIB, text_of

pytestmark = pytest.mark.anyio

# Serves the tools of one file, and nothing else.
SERVER = """
import json, sys
tools = json.load(open(sys.argv[1], encoding="utf-8"))["tools"]
hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        result = hello if message["method"] == "initialize" else {"tools": tools}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""

# Free text that looks as if it wanted repairing, and the shapes that patterns most often ask for.
TEXTS = [
    "5",
    "true",
    '{"a": 1}',
    "IŞIK",
    "abc",
    "a/b",
    "AB-12",
    "ABC",
    "2026-01-02",
    "2026-01",
    "0" * 24,
    "12.50",
]
TEXTS += [
    "00000000-0000-4000-8000-000000000000",
    "2026-01-02T03:04:05Z",
    "a@example.com",
    "https://example.com",
]


def follow(reference, root):
    target = root
    for step in reference.split("/")[1:]:
        target = target[int(step)] if isinstance(target, list) else target.get(step, {})
    return target


def generate(schema, root, rng, depth=0):
    """A value that has a fair chance of fitting."""
    if not isinstance(schema, dict) or depth > 12:
        return None
    if "$ref" in schema:
        return generate(follow(schema["$ref"], root), root, rng, depth + 1)
    if "const" in schema or "enum" in schema:
        return rng.choice(schema.get("enum") or [schema.get("const")])
    if members := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        rest = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "allOf")}
        return generate(rest | rng.choice(members), root, rng, depth + 1)
    kind = schema.get("type", "object" if "properties" in schema else "string")
    match rng.choice(kind) if isinstance(kind, list) else kind:
        case "object":
            wanted = schema.get("required", [])
            properties = {name: {} for name in wanted} | schema.get("properties", {})
            names = [name for name in properties if name in wanted or rng.random() < 0.4 / (depth + 1)]
            return {name: generate(properties[name], root, rng, depth + 1) for name in names}
        case "array":
            return [
                generate(schema.get("items", {}), root, rng, depth + 1)
                for _ in range(schema.get("minItems", 1))
            ]
        case "integer" | "number":
            return min(
                max(schema.get("minimum", 1), schema.get("exclusiveMinimum", 0) + 1),
                schema.get("maximum", 10**9),
            )
        case "boolean":
            return rng.random() < 0.5
        case "string":
            fitting = [text for text in TEXTS if re.search(schema.get("pattern", ""), text)] or TEXTS
            return rng.choice(fitting).ljust(schema.get("minLength", 0), "a")
    return None


def has_default(schema, root):
    """Whether the server can fill the value in."""
    if not isinstance(schema, dict):
        return False
    members = [member for key in ("anyOf", "oneOf", "allOf") for member in schema.get(key, [])]
    if "$ref" in schema:
        members.append(follow(schema["$ref"], root))
    return "default" in schema or any(has_default(member, root) for member in members)


def wrong_calls(schema, valid):
    """Each with the field that its error has to name, and a word of the remedy."""
    for name in schema.get("required", []):
        if not has_default(schema.get("properties", {}).get(name), schema):
            yield {key: value for key, value in valid.items() if key != name}, name, "is required; add "
    for name, spec in schema.get("properties", {}).items():
        if "enum" in spec:
            yield valid | {name: "no such value"}, name, "; use "


@pytest.mark.parametrize(
    "catalog", [EXAMPLE_CATALOG, ROOT.parent / "shared/catalogs/mcp"], ids=["examples", "real"]
)
async def test_every_tool(catalog, env, tmp_path):
    if not catalog.is_dir():
        pytest.skip("the real catalog is not here")
    files = sorted(catalog.glob("*.json"))
    entry = "[servers.{}]\ncommand = {}\nargs = {}\nprotocol = 'legacy'\n"
    entries = [
        entry.format(*map(json.dumps, [f.stem, sys.executable, ["-c", SERVER, str(f)]])) for f in files
    ]
    (config := tmp_path / "toolcrib.toml").write_text("".join(entries))
    server = StdioServerParameters(
        command=str(TOOLCRIB), args=["serve", "--lexical", "--config", str(config)], env=env
    )
    rng, tools, passed, stopped, guarded = random.Random(1), 0, 0, 0, 0

    async with Client(server, read_timeout_seconds=60) as client:
        for file in files:
            for tool in json.loads(file.read_bytes())["tools"]:
                if "model" not in tool.get("_meta", {}).get("ui", {}).get("visibility", ["model"]):
                    continue
                id, schema = f"{file.stem}__{tool['name']}", tool["inputSchema"]
                judge = validator_for(schema, default=Draft202012Validator)(schema)

                async def rehearse(arguments, id=id):
                    return await client.call_tool(
                        "call_tool", {"id": id, "arguments": arguments, "dry_run": True}
                    )

                valid = next(filter(judge.is_valid, (generate(schema, schema, rng) for _ in range(50))), None)
                if valid is not None:
                    lines = text_of(await rehearse(valid)).splitlines()
                    assert len(lines) == 3, (id, valid, lines)
                    assert json.loads(lines[1].removeprefix("Call: "))["arguments"] == valid
                    passed += 1
                wrong = list(wrong_calls(schema, valid or {}))
                for arguments, field, remedy in wrong:
                    result = await rehearse(arguments)
                    assert result.is_error, (id, arguments)
                    lines = text_of(result).splitlines()
                    assert any(line.startswith(f"- `{field}`") and remedy in line for line in lines), (
                        id,
                        lines,
                    )
                tools, stopped, guarded = tools + 1, stopped + len(wrong), guarded + bool(wrong)

    print(
        f"{tools} tools: {passed} valid calls passed unchanged; {stopped} wrong calls of {guarded} tools stopped"
    )
    assert passed >= 0.95 * tools
