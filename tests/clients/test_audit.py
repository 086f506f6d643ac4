"""An author's audit of a server of the official SDK, and SARIF against its published schema."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import jsonschema
import pytest

from harness import ROOT, TOOLCRIB

SCRIPT = "tests/clients/servers/helpdesk.py"
COMMAND = ["--", sys.executable, SCRIPT]


def audit(env: dict[str, str], *arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([TOOLCRIB, "audit", *arguments], env=env, cwd=ROOT))


@pytest.mark.anyio
async def test_a_fixed_server_costs_less_and_takes_the_same_calls(env, connect, tmp_path):
    fixed = audit(env, "--format", "json", "--fix", tmp_path / "fixes.toml", *COMMAND)
    assert [fix["saving_tokens"] > 0 for fix in fixed["fixed"]] == [True] * 3

    config = tmp_path / "toolcrib.toml"
    config.write_text(
        f"overrides = 'fixes.toml'\nalways = ['server__create_ticket']\npolicy.allow = ['*']\n"
        f"[servers.server]\ncommand = '{sys.executable}'\nargs = ['{ROOT / SCRIPT}']\n"
    )
    async with connect("--config", config) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        priority = listed["server__create_ticket"].input_schema["properties"]["priority"]
        assert priority == {"type": ["string", "null"], "enum": ["low", "urgent", None]}
        arguments = {"subject": "Help", "requester": {"name": "Kim", "email": None}, "priority": None}
        assert (await client.call_tool("server__create_ticket", arguments)).content[
            0
        ].text == "Help Kim None None"


@pytest.mark.parametrize("target", [["examples/catalog"], COMMAND])
def test_sarif_is_valid_and_points_to_files_of_the_project(env, target):
    published = Path(os.environ["NODE_PATH"], "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")
    log = audit(env, "--format", "sarif", *target)
    jsonschema.validate(log, json.loads(published.read_text()), format_checker=jsonschema.FormatChecker())
    places = [result["locations"][0]["physicalLocation"] for result in log["runs"][0]["results"]]
    assert places
    for place in places:
        assert place["region"]["startLine"] <= len(
            (ROOT / place["artifactLocation"]["uri"]).read_text().splitlines()
        )
