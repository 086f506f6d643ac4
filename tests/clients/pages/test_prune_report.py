"""The HTML report of `toolcrib prune`, opened from disk."""

import json

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG
from pages.support import MARKUP, assert_fits_a_phone, column, printed, table

pytestmark = pytest.mark.anyio


@pytest.fixture
def prune(report):
    return lambda *arguments: report("prune", *arguments, "--lexical")


def write_plan(folder, dropped, replacement):
    path = folder / "plan.toml"
    path.write_text(
        f'version = 1\n[tools]\n{dropped} = {{ action = "drop", replacement = "{replacement}" }}\n'
    )
    return path


async def shown_pairs(page, outcome):
    await page.get_by_role("combobox", name="Outcome").select_option(outcome)
    return dict(cell.split("with ") for cell in await column(page, 1, "Pairs").all_text_contents())


async def test_servers_come_first_and_every_drop_is_listed(page, prune, tmp_path):
    planned = {"chat__send_email": "ledger__create_invoice"}
    data = await prune(
        EXAMPLE_CATALOG, "--prefer", "forge", "--plan", write_plan(tmp_path, *planned, *planned.values())
    )
    await expect(page.locator("h1")).to_contain_text(f"saves about {data['tokens_saved']:,} tokens")
    await expect(page.locator("h2").first).to_have_text("Servers that you could remove")
    found = await shown_pairs(page, "drop")
    assert await shown_pairs(page, "planned") == planned
    assert found | planned == {drop["id"]: drop["replacement"] for drop in data["drops"]}
    await table(page, "Pairs").locator(".opens").click()
    await expect(page.locator(".side h3 .badge")).to_have_text(["drop", "keep"])


async def test_a_pair_opens_side_by_side_and_on_a_phone(page, prune):
    await prune(EXAMPLE_CATALOG, "--prefer", "forge")
    await page.get_by_role("searchbox").fill("legacy__list_issues forge__list_issues")
    await expect(column(page, 1, "Pairs")).to_have_count(1)
    await column(page, 1, "Pairs").click()
    legacy, kept = await page.locator(".side").all()
    await expect(legacy.locator("h3")).to_contain_text("forge-legacy")
    await expect(legacy.locator("h3 mark")).to_have_count(0)
    assert any(mark.startswith("page:") for mark in await legacy.locator("li mark").all_text_contents())
    assert (await legacy.bounding_box())["y"] == (await kept.bounding_box())["y"]
    await assert_fits_a_phone(page)
    assert (await column(page, 1, "Pairs").bounding_box())["width"] > 140
    for name in ["Servers", "Pairs"]:
        await expect(table(page, name).get_by_role("columnheader", name="Saves")).to_be_visible()


async def test_the_smallest_differences_are_marked_and_nothing_else(page, prune, tmp_path):
    def tool(server, verb, order, size, default, owner):
        properties = {
            "order": {"enum": [order]},
            size: {"type": "integer"},
            "limit": {"type": "integer", "default": default},
            "filter": {"$ref": "#/$defs/Filter"},
        }
        nested = {
            "type": "object",
            "properties": {"owner": {"type": owner}, "and": {"$ref": "#/$defs/Filter"}},
        }
        schema = {"type": "object", "properties": properties, "$defs": {"Filter": nested}}
        description = f"Lists rows, not columns. Archived rows {verb} included."
        return {"server": server, "name": "list_rows", "description": description, "inputSchema": schema}

    tools = [
        tool("a", "are", "asc", "per_page", 20, "string"),
        tool("b", "are not", "ASC", "perPage", 50, "integer"),
    ]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    await prune(tmp_path / "tools.json", "--plan", write_plan(tmp_path, "a__list_rows", "b__list_rows"))
    await column(page, 1, "Pairs").click()
    left, right = await page.locator(".side").all()
    await expect(left.locator("mark")).to_have_text(["string", "20", "asc", "_page"])
    await expect(right.locator("mark")).to_have_text(["not", "integer", "50", "ASC", "Page"])
    await expect(right).to_contain_text("filter.owner: integer")


async def test_a_hint_a_space_and_a_hidden_character_are_marked(page, prune, tmp_path):
    def tool(server, ending, separator, destructive):
        schema = {"type": "object", "properties": {"separator": {"default": separator}}}
        definition = {"server": server, "name": "join", "description": f"Join{ending}", "inputSchema": schema}
        return definition | {"annotations": {"destructiveHint": destructive}}

    (tmp_path / "tools.json").write_text(
        json.dumps([tool("a", "", ",", True), tool("b", "\u202e", ", ", False)])
    )
    await prune(tmp_path / "tools.json", "--plan", write_plan(tmp_path, "a__join", "b__join"))
    await column(page, 1, "Pairs").click()
    await expect(page.locator(".side mark")).to_have_text(["\\u202e", "not", "␣"])


async def test_paper_has_every_title_and_pair(page, prune, tmp_path):
    tools = [
        {"name": f"get_{noun}{n}", "description": f"Gets a {noun}{n}."}
        for n in range(15)
        for noun in ["row", "key"]
    ]
    source = tmp_path / "tools.json"
    source.write_text(json.dumps([{"server": server, "tools": tools} for server in ["acme", "acme-copy"]]))
    data = await prune(source)
    assert len(data["pairs"]) > await column(page, 1, "Pairs").count()
    paper = await printed(page)
    for text in ["RelationConfidenceSavesOutcome", *(pair[side] for pair in data["pairs"] for side in "ab")]:
        assert text in paper


async def test_markup_in_definitions_stays_text(page, prune, tmp_path):
    schema = {"type": "object", "properties": {text: {"enum": [text]} for text in MARKUP}}
    tools = [{"name": text, "description": text, "inputSchema": schema} for text in MARKUP]
    source = tmp_path / "tools.json"
    source.write_text(json.dumps([{"server": f"acme{end}", "tools": tools} for end in ["", "-<img src=x>"]]))
    await prune(source)
    for row in await page.locator(".opens").all():
        await row.click()
    assert set(await page.locator(".side .prose").all_text_contents()) == set(MARKUP)
    assert await page.locator("img, main script").count() == 0
    assert await page.evaluate("window.ran") is None


async def test_a_catalog_without_overlap_says_so(page, prune):
    await prune(EXAMPLE_CATALOG / "chat.json")
    await expect(page.locator("h1")).to_have_text("There is nothing to drop")
