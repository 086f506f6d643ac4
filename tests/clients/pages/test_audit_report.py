"""The HTML report of `toolcrib audit`, opened from disk."""

import json
import re

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG
from pages.support import MARKUP, assert_fits_a_phone, catalog, column, numbers, printed, region, table

pytestmark = pytest.mark.anyio

# Each model's tokenizer takes time to load.
ONE_MODEL = ["--model", "gpt-5"]


def tool_filter(page):
    return region(page, "Tools").get_by_role("searchbox")


async def choose_server(page, name):
    await page.get_by_role("combobox", name="Server").select_option(name)


async def test_the_whole_page_follows_the_model(page, report, toolcrib, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_bytes(toolcrib("audit", EXAMPLE_CATALOG / "chat.json", "--format", "json"))
    arguments = ["audit", EXAMPLE_CATALOG, "--baseline", baseline]
    data = await report(*arguments)
    assert data == json.loads(toolcrib(*arguments, "--format", "json"))
    await table(page).locator(".opens").first.click()
    dearest = data["tools"][0]
    for tax, earlier in zip(data["models"], json.loads(baseline.read_text())["models"], strict=True):
        model, total = tax["model"], tax["total_tokens"]
        await page.get_by_role("button", name=model, exact=True).click()
        await expect(page.locator("h1")).to_contain_text(
            f"{data['tool_count']} tools add about {total:,} tokens"
        )
        await expect(page.locator(".card.chosen")).to_contain_text(f"{total:,}")
        await expect(region(page, "Since the baseline")).to_contain_text(
            f"+{total - earlier['total_tokens']:,}"
        )
        await expect(region(page, "When search pays")).to_contain_text(model)
        assert sum(await numbers(region(page, "What they are spent on").locator("b"))) == total
        assert sum(await numbers(table(page).locator(".legend b"))) == dearest["tokens_by_model"][model]
        for rows, shown in [("tools", column(page, 3)), ("servers", column(page, 4, "Servers by tax"))]:
            tokens = sorted((row["tokens_by_model"][model] for row in data[rows]), reverse=True)
            assert await numbers(shown) == tokens[:25]


async def test_the_whole_page_follows_a_zoom_to_a_server(page, report, toolcrib):
    await report("audit", EXAMPLE_CATALOG)
    alone = json.loads(toolcrib("audit", EXAMPLE_CATALOG / "chat.json", "--format", "json"))
    [server], tax = alone["servers"], alone["models"][0]
    await page.locator(".tile[aria-label^='chat:']").click()
    headline = f"{alone['tool_count']} tools of chat add about {server['tokens']:,} tokens"
    await expect(page.locator("h1")).to_contain_text(headline)
    await expect(page.get_by_role("combobox", name="Server")).to_have_value("chat")
    by_model = [server["tokens_by_model"][each["model"]] for each in alone["models"]]
    assert await numbers(page.locator(".card .figure b")) == by_model
    assert await numbers(region(page, "What they are spent on").locator("b")) == [
        tokens for tokens in tax["parts"].values() if tokens
    ]
    await expect(column(page, 2, "Servers by tax")).to_have_text(["chat"])
    await expect(column(page, 2)).to_have_text(["chat"] * alone["tool_count"])
    assert sum(await numbers(column(page, 4, "Findings by rule"))) == len(alone["findings"])
    await choose_server(page, "")
    await expect(page.locator(".tile[aria-label^='chat:']")).to_be_visible()


async def test_markup_in_definitions_stays_text(page, report, tmp_path):
    source = catalog(tmp_path / "tools.json", [(text, text, text) for text in MARKUP])
    await report("audit", source, *ONE_MODEL)
    for position in [1, 2]:
        assert sorted(await column(page, position).all_text_contents()) == sorted(MARKUP)
    for row in await table(page).locator(".opens").all():
        await row.click()
    assert sorted(await table(page).locator(".prose").all_text_contents()) == sorted(MARKUP)
    await page.locator(".tile").first.click()
    assert await page.locator("img, main script").count() == 0
    assert await page.locator("script").count() == 2
    assert await page.evaluate("window.ran") is None


async def test_the_table_sorts_and_filters(page, report):
    data = await report("audit", EXAMPLE_CATALOG, *ONE_MODEL)
    tokens = sorted(tool["tokens"] for tool in data["tools"])
    await table(page).get_by_role("button", name="Tokens").click()
    assert await numbers(column(page, 3)) == tokens[:25]
    await region(page, "Tools").get_by_role("button", name="Next").click()
    assert await numbers(column(page, 3)) == tokens[25:50]

    await tool_filter(page).fill("CHAT send_email")
    await expect(column(page, 1)).to_have_text(["send_email"])
    await choose_server(page, "ledger")
    await expect(region(page, "Tools").get_by_text("Nothing matches.")).to_be_visible()


async def test_the_filter_reads_a_description_to_its_end(page, report, tmp_path):
    opening = "Lists the rows of a table. " * 200
    tools = [("db", "paged", f"{opening}Supports Pagination (c++)."), ("db", "whole", opening)]
    await report("audit", catalog(tmp_path / "tools.json", tools), *ONE_MODEL)
    await tool_filter(page).fill("pagination (c++")
    await expect(column(page, 1)).to_have_text(["paged"])


async def test_a_rule_leads_to_its_tools_and_their_findings(page, report):
    data = await report("audit", EXAMPLE_CATALOG, *ONE_MODEL)
    rule = data["rules"][0]
    await page.get_by_role("button", name=rule["name"]).click()
    await page.get_by_role("button", name="Show").click()
    await expect(column(page, 1)).to_have_count(min(rule["tool_count"], 25))
    await table(page).locator(".opens").first.click()
    tool = await table(page).locator(".details code").first.text_content()
    for finding in [finding for finding in data["findings"] if finding["tool"] == tool]:
        await expect(table(page).locator(".details")).to_contain_text(finding["message"])
    await expect(table(page).locator(".details")).to_contain_text(rule["name"])


async def test_the_rules_that_were_asked_for_are_listed_with_their_findings(page, report, tmp_path):
    source = catalog(tmp_path / "tools.json", [("db", "get_row", "")])
    rules = ["missing-description", "enum-in-prose"]
    data = await report("audit", source, *ONE_MODEL, *(f"--rule={rule}" for rule in rules))
    await expect(region(page, "Findings")).to_contain_text(f"Only {', '.join(rules)} ran")
    await expect(column(page, 1, "Findings by rule")).to_have_text(rules)
    assert await numbers(column(page, 4, "Findings by rule")) == [1, 0]
    await expect(table(page, f"Findings of {rules[0]}")).to_contain_text(data["findings"][0]["message"])


async def test_a_fix_is_a_diff_with_what_it_saves_on_the_chosen_model(page, report, toolcrib, tmp_path):
    properties = {"row_id": {"type": "string", "title": "Row Id", "description": "The row."}}
    row = {"name": "get_row", "description": "Gets a row.", "inputSchema": {"type": "object"}}
    titled = row | {"inputSchema": {"type": "object", "properties": properties}}
    source, overrides = tmp_path / "tools.json", tmp_path / "overrides.toml"
    source.write_text(json.dumps([titled | {"server": "db"}, row | {"server": "clean"}]))
    before = await report("audit", source)
    after = json.loads(toolcrib("audit", source, "--fix", overrides, "--format", "json"))
    for name in ["Fixes", "Tools"]:
        await column(page, 1, name).first.click()
        await expect(table(page, name).locator(".diff del")).to_have_text(['- "title": "Row Id"'])
    for old, new in zip(before["models"], after["models"], strict=True):
        await page.get_by_role("button", name=old["model"], exact=True).click()
        saving = old["total_tokens"] - new["total_tokens"]
        assert await numbers(column(page, 4, "Fixes")) == [saving]
        await expect(table(page)).to_contain_text(f"saves {saving} tokens on {old['model']}")
    await assert_fits_a_phone(page)
    await choose_server(page, "clean")
    await expect(region(page, "Fixes")).to_be_hidden()

    overrides.unlink()
    await report("audit", source, "--fix", overrides, *ONE_MODEL)
    await expect(column(page, 1, "Fixed")).to_have_text(["db__get_row"])
    await expect(region(page, "Fixes")).to_be_hidden()


async def test_treemap_areas_are_tokens(page, report):
    data = await report("audit", EXAMPLE_CATALOG, *ONE_MODEL)
    await expect(page.locator(".tile")).to_have_count(len(data["servers"]))
    whole = await page.locator(".treemap").bounding_box()
    total = sum(server["tokens"] for server in data["servers"])
    for server in data["servers"]:
        box = await page.locator(f".tile[aria-label^='{server['server']}:']").bounding_box()
        share = box["width"] * box["height"] / (whole["width"] * whole["height"])
        assert share == pytest.approx(server["tokens"] / total, abs=0.002)
        assert 1 / 4 < box["width"] / box["height"] < 4


async def test_the_keyboard_zooms_to_a_server_and_opens_a_tool(page, report):
    data = await report("audit", EXAMPLE_CATALOG, *ONE_MODEL)
    server = data["servers"][1]
    await expect(page.locator(".tile").first).to_be_visible()
    await page.get_by_role("group", name="Model").get_by_role("button").last.focus()
    for key in ["Tab", "Enter", "Escape", "ArrowRight", "Enter"]:
        await page.keyboard.press(key)
    await expect(column(page, 2)).to_have_text([server["server"]] * server["tool_count"])
    await page.keyboard.press("Enter")
    dearest = next(tool for tool in data["tools"] if tool["server"] == server["server"])
    await expect(page.locator(".details")).to_contain_text(dearest["description"])
    await page.keyboard.press("Enter")
    await expect(page.locator(".details")).to_have_count(0)


async def test_a_baseline_shows_what_changed(page, report, toolcrib, tmp_path):
    other = ("t", "other", "Stays.")
    before = catalog(tmp_path / "before.json", [("s", "kept", "Short."), ("s", "old", "Goes."), other])
    after = catalog(
        tmp_path / "after.json", [("s", "kept", "No longer that short."), ("t", "new", "Comes."), other]
    )
    (tmp_path / "baseline.json").write_bytes(toolcrib("audit", before, *ONE_MODEL, "--format", "json"))
    await report("audit", after, "--baseline", tmp_path / "baseline.json")

    async def changes():
        ids, kinds = [await column(page, at, "Changed tools").all_text_contents() for at in [1, 2]]
        return dict(zip(ids, kinds, strict=True))

    assert await changes() == {"s__kept": "grew", "s__old": "went", "t__new": "came"}
    await expect(page.locator("header")).to_contain_text("too small to need search")
    await choose_server(page, "s")
    assert await changes() == {"s__kept": "grew", "s__old": "went"}


async def test_the_charts_lines_cross_where_the_audit_changes_its_verdict(page, report, toolcrib):
    arguments = ["audit", EXAMPLE_CATALOG, "--model", "claude-opus-5-5"]
    await report(*arguments)
    charts = await page.locator(".chart").all()
    for chart, verdict in zip(charts, ["search_pays", "search_pays_cached"], strict=True):
        crossing = 1000 * float(re.search(r"less up to ([\d.]+)K tokens", await chart.text_content())[1])
        for factor, pays in [(0.99, True), (1.01, False)]:
            audit = toolcrib(*arguments, "--format", "json", "--context", str(round(crossing * factor)))
            assert json.loads(audit)["models"][0]["session"][verdict] == pays
        await expect(chart.locator("circle")).to_be_visible()


async def test_the_chart_does_not_offer_a_listing_that_does_not_fit(page, report):
    await report("audit", EXAMPLE_CATALOG, "--model", "claude-opus-5-5", "--context-window", "4000")
    await expect(page.locator(".chart").first).to_contain_text("does not fit")
    await expect(page.locator(".chart .listed")).to_have_count(0)


async def test_another_model_keeps_the_page_and_another_server_clears_a_rule_that_it_lacks(page, report):
    audit = await report("audit", EXAMPLE_CATALOG)
    await region(page, "Tools").get_by_role("button", name="Next").click()
    await page.get_by_role("button", name=audit["models"][1]["model"]).click()
    await expect(region(page, "Tools").locator(".pager")).to_contain_text(re.compile("^26"))

    rule = page.get_by_role("combobox", name="Rule")
    name = min(audit["rules"], key=lambda found: found["tool_count"])["name"]
    with_it = {finding["tool"].split("__")[0] for finding in audit["findings"] if finding["rule"] == name}
    await rule.select_option(name)
    await choose_server(page, next(row["server"] for row in audit["servers"] if row["server"] not in with_it))
    await expect(rule).to_have_value("")


async def test_a_phone_shows_the_savings_and_paper_every_title_and_row(page, report):
    data = await report("audit", EXAMPLE_CATALOG)
    paper = await printed(page)
    titles = await table(page).locator("th > span").all_text_contents()
    for text in ["".join(titles), *(tool["name"] + tool["server"] for tool in data["tools"])]:
        assert text in paper
    await expect(column(page, 1)).to_have_count(25)

    await page.get_by_role("button", name=data["rules"][0]["name"]).click()
    await table(page).locator(".opens").first.click()
    await assert_fits_a_phone(page)
    await expect(column(page, 6, "Findings by rule").first).to_be_visible()


async def test_dark_mode_prints_light(page, report, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot change the media of a stock Firefox")
    await report("audit", EXAMPLE_CATALOG / "chat.json", *ONE_MODEL)
    ink = "getComputedStyle(document.body).color"
    light = await page.evaluate(ink)
    await page.emulate_media(color_scheme="dark")
    assert await page.evaluate(ink) != light
    await page.emulate_media(media="print")
    assert await page.evaluate(ink) == light


async def test_20000_tools_make_a_small_page_that_reaches_each_tool_and_server(page, report, tmp_path):
    tools = [(f"server{n % 2000}", f"get_item_{n}_", f"Gets item {n}.") for n in range(20_000)]
    tools.append(("server777", "get_all", "Gets every item there is. " * 50))
    await report("audit", catalog(tmp_path / "tools.json", tools), *ONE_MODEL)
    assert await page.locator("main *").count() < 10_000
    await tool_filter(page).fill("item_19999_")
    await expect(column(page, 2)).to_have_text(["server1999"])

    servers = column(page, 2, "Servers by tax")
    await expect(servers.first).to_have_text("server777")
    await page.get_by_role("searchbox", name="Filter servers").fill("server1999")
    await expect(servers).to_have_text(["server1999"])
    await servers.get_by_role("button").click()
    await expect(page.locator("h1")).to_contain_text("10 tools of server1999")
