"""The main job, with the embedding model, on definitions captured from real MCP servers."""

import json
import subprocess

import pytest
from mcp import Client

from harness import ROOT, TOOLCRIB, count_tokens, ids_in, text_of

CATALOG = ROOT.parent / "shared/catalogs/mcp"

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not CATALOG.is_dir(), reason=f"there is no {CATALOG}")]


@pytest.fixture(scope="module")
async def client(start_http):
    server = start_http(CATALOG)
    # Until the vectors are ready it ranks by words, and results would depend on timing.
    said = server.wait_for(r"ranking by meaning|using words alone.*", seconds=600)[0]
    assert said == "ranking by meaning"
    async with Client(server.url, read_timeout_seconds=60) as client:
        yield client


async def find(client, query):
    result = await client.call_tool("find_tools", {"query": query})
    assert not result.is_error
    return text_of(result)


async def test_the_listed_tool_costs_at_most_450_tokens(client):
    [tool] = (await client.list_tools()).tools
    assert count_tokens(tool.model_dump_json(by_alias=True, exclude_unset=True)) <= 450


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("open a pull request on GitHub", "github__create_pull_request"),
        ("post a message to a Slack channel", "slack__slack_post_message"),
        ("show the logs of a Kubernetes pod", "kubernetes__kubectl_logs"),
        ("what time is it in Tokyo", "time__get_current_time"),
        ("driving directions between two addresses", "google-maps__maps_directions"),
    ],
)
async def test_a_request_gets_its_tool_in_under_1000_tokens(client, query, wanted):
    answer = await find(client, query)
    assert wanted in ids_in(answer)[:3], answer
    assert count_tokens(answer) < 1000


async def test_a_request_that_no_tool_serves_is_doubted(client):
    answer = await find(client, "book a flight to Paris")
    assert answer.startswith(("Weak match", "No tool matches")), answer
    assert count_tokens(answer) < 1000


def test_every_id_ranks_first(env, tmp_path):
    ids = [
        f"{file.stem}__{tool['name']}"
        for file in sorted(CATALOG.glob("*.json"))
        for tool in json.loads(file.read_bytes())["tools"]
    ]
    assert len(ids) > 1000
    queries, outcomes = tmp_path / "queries.jsonl", tmp_path / "outcomes.jsonl"
    queries.write_text("\n".join(json.dumps({"id": tool, "query": tool, "relevant": [tool]}) for tool in ids))
    subprocess.run(
        [TOOLCRIB, "eval", queries, CATALOG, "--per-query", outcomes], env=env, check=True, timeout=600
    )
    first = {row["id"]: row["ranked"][0] for row in map(json.loads, outcomes.read_bytes().splitlines())}
    assert first == {tool: tool for tool in ids}
