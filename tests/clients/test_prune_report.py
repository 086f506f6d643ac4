"""The HTML report of `toolcrib prune`, opened from disk in headless Chromium."""

import json
import subprocess

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG, TOOLCRIB
from test_report import MARKUP, browser, column, table  # noqa: F401

pytestmark = pytest.mark.anyio


@pytest.fixture
async def report(browser, env, tmp_path):  # noqa: F811
    """`await report(source)` gives the page and its data. A request or a console message fails the test."""
    page = await browser.new_page()
    file = tmp_path / "prune.html"
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))

    def write(source):
        command = [TOOLCRIB, "prune", source, "--lexical", "--format", "html"]
        file.write_bytes(subprocess.check_output(command, env=env, timeout=300))

    async def report(source):
        write(source)
        await page.goto(file.as_uri())
        return page, json.loads(await page.locator("#data").text_content())

    yield report
    await page.close()
    assert messages == []
    assert requests == [file.as_uri()]


async def test_servers_come_first_and_every_drop_is_listed(report):
    page, data = await report(EXAMPLE_CATALOG)
    await expect(page.locator("h1")).to_contain_text(f"saves about {data['tokens_saved']:,} tokens")
    await expect(page.locator("h2").first).to_have_text("Servers that you could remove")
    await page.get_by_role("combobox", name="Outcome").select_option("drop")
    shown = (cell.split("with ") for cell in await column(page, 1, "Pairs"))
    assert set(await column(page, 5, "Pairs")) == {"would drop"}
    assert dict(shown) == {drop["id"]: drop["replacement"] for drop in data["drops"]}


async def test_a_pair_opens_side_by_side_with_its_differences_marked(report):
    page, _ = await report(EXAMPLE_CATALOG)
    await page.get_by_role("searchbox").fill("legacy__list_issues forge__list_issues")
    await table(page, "Pairs").locator(".opens").click()
    legacy, kept = await page.locator(".side").all()
    await expect(legacy.locator("h3")).to_contain_text("forge-legacy")
    await expect(legacy.locator("h3 mark")).to_have_count(0)
    assert any(mark.startswith("page:") for mark in await legacy.locator("li mark").all_text_contents())
    assert (await legacy.bounding_box())["y"] == (await kept.bounding_box())["y"]
    await page.set_viewport_size({"width": 360, "height": 740})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (await table(page, "Pairs").locator(".opens td").first.bounding_box())["width"] > 180


async def test_markup_in_definitions_stays_text(report, tmp_path):
    schema = {"type": "object", "properties": {text: {"enum": [text]} for text in MARKUP}}
    tools = [{"name": text, "description": text, "inputSchema": schema} for text in MARKUP]
    source = tmp_path / "tools.json"
    source.write_text(json.dumps([{"server": f"acme{end}", "tools": tools} for end in ["", "-<img src=x>"]]))
    page, _ = await report(source)
    for row in await page.locator(".opens").all():
        await row.click()
    assert set(await page.locator(".side .prose").all_text_contents()) == set(MARKUP)
    assert await page.locator("img, main script").count() == 0
    assert await page.evaluate("window.ran") is None


async def test_a_catalog_without_overlap_says_so(report):
    page, _ = await report(EXAMPLE_CATALOG / "chat.json")
    await expect(page.locator("h1")).to_have_text("There is nothing to drop")
