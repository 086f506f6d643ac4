"""The HTML report of `toolcrib audit`, opened from disk in headless Chromium."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.async_api import async_playwright, expect

from harness import EXAMPLE_CATALOG, TOOLCRIB

pytestmark = pytest.mark.anyio

MARKUP = [
    "<script>window.ran = 1</script>",
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror=window.ran=1>",
    "<!--<script>",
    "{{script}}",
    "__proto__",
]


@pytest.fixture(scope="module")
async def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH; `source .ci/tools.sh` installs it"
    async with async_playwright() as playwright:
        # Chromium's sandbox refuses to run as root.
        yield await playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def audit(env):
    def audit(output, *arguments):
        return subprocess.check_output(
            [TOOLCRIB, "audit", "--format", output, *arguments], env=env, timeout=300
        )

    return audit


@pytest.fixture
async def report(browser, audit, tmp_path):
    """`await report(*arguments)` gives the page and its data. A request or a console message fails the test."""
    page = await browser.new_page()
    file = tmp_path / "audit.html"
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))

    async def report(*arguments):
        file.write_bytes(audit("html", *arguments))
        await page.goto(file.as_uri())
        return page, json.loads(await page.locator("#data").text_content())

    yield report
    await page.close()
    assert messages == []
    assert requests == [file.as_uri()]


def catalog(path, tools):
    """Writes (server, name, description) triples as a source."""
    schema = {"type": "object", "properties": {"id": {"type": "string"}}}
    rows = [
        {"server": server, "name": name, "description": text, "inputSchema": schema}
        for server, name, text in tools
    ]
    path.write_text(json.dumps({"tools": rows}))
    return path


def table(page, name="Tools"):
    return page.get_by_role("table", name=name, exact=True)


async def column(page, position, name="Tools"):
    return await table(page, name).locator(f"tbody td:nth-child({position})").all_text_contents()


async def test_the_page_shows_the_figures_of_the_json_report(report, audit):
    page, data = await report(EXAMPLE_CATALOG)
    assert data == json.loads(audit("json", EXAMPLE_CATALOG))
    for at, tax in enumerate(data["models"]):
        total = f"{tax['total_tokens']:,}"
        await expect(page.locator(".card").nth(at)).to_contain_text(total)
        await page.get_by_role("button", name=tax["model"], exact=True).click()
        await expect(page.locator("h1")).to_contain_text(
            f"{data['tool_count']} tools add about {total} tokens"
        )
        parts = await page.locator(".legend b").all_text_contents()
        assert sum(int(part.replace(",", "")) for part in parts) == tax["total_tokens"]
        dearest = max(tool["tokens_by_model"][tax["model"]] for tool in data["tools"])
        assert (await column(page, 3))[0] == f"{dearest:,}"


async def test_markup_in_definitions_stays_text(report, tmp_path):
    page, _ = await report(catalog(tmp_path / "tools.json", [(text, text, text) for text in MARKUP]))
    assert sorted(await column(page, 1)) == sorted(await column(page, 2)) == sorted(MARKUP)
    for row in await table(page).locator(".opens").all():
        await row.click()
    assert sorted(await table(page).locator(".prose").all_text_contents()) == sorted(MARKUP)
    await page.locator(".tile").first.click()
    assert await page.locator("img, main script").count() == 0
    assert await page.locator("script").count() == 2
    assert await page.evaluate("window.ran") is None


async def test_the_table_sorts_and_filters(report):
    page, data = await report(EXAMPLE_CATALOG)
    tokens = sorted(tool["tokens"] for tool in data["tools"])
    assert await column(page, 3) == [f"{count:,}" for count in tokens[::-1][:25]]
    await table(page).get_by_role("button", name="Tokens").click()
    assert await column(page, 3) == [f"{count:,}" for count in tokens[:25]]
    await page.get_by_role("button", name="Next").click()
    assert await column(page, 3) == [f"{count:,}" for count in tokens[25:50]]

    await page.get_by_role("searchbox").fill("CHAT send_email")
    assert await column(page, 1) == ["send_email"]
    await page.get_by_role("combobox", name="Server").select_option("ledger")
    await expect(page.get_by_text("Nothing matches.")).to_be_visible()


async def test_a_rule_leads_to_its_tools_and_their_findings(report):
    page, data = await report(EXAMPLE_CATALOG)
    rule = data["rules"][0]
    await page.get_by_role("button", name=rule["name"]).click()
    await page.get_by_role("button", name="Show").click()
    assert len(await column(page, 1)) == min(rule["tool_count"], 25)
    await table(page).locator(".opens").first.click()
    tool = await table(page).locator(".details code").first.text_content()
    for finding in [finding for finding in data["findings"] if finding["tool"] == tool]:
        await expect(table(page).locator(".details")).to_contain_text(finding["message"])
    await expect(table(page).locator(".details")).to_contain_text(rule["name"])


async def test_treemap_areas_are_tokens(report):
    page, data = await report(EXAMPLE_CATALOG)
    whole = await page.locator(".treemap").bounding_box()
    total = sum(server["tokens"] for server in data["servers"])
    for server in data["servers"]:
        box = await page.locator(f".tile[aria-label^='{server['server']}:']").bounding_box()
        share = box["width"] * box["height"] / (whole["width"] * whole["height"])
        assert share == pytest.approx(server["tokens"] / total, abs=0.002)
        assert 1 / 4 < box["width"] / box["height"] < 4


async def test_the_keyboard_zooms_to_a_server_and_opens_a_tool(report):
    page, data = await report(EXAMPLE_CATALOG)
    server = data["servers"][1]
    await page.get_by_role("group", name="Model").get_by_role("button").last.focus()
    for key in ["Tab", "Enter", "Escape", "ArrowRight", "Enter"]:
        await page.keyboard.press(key)
    assert await column(page, 2) == [server["server"]] * server["tool_count"]
    await page.keyboard.press("Enter")
    dearest = next(tool for tool in data["tools"] if tool["server"] == server["server"])
    await expect(page.locator(".details")).to_contain_text(dearest["description"])
    await page.keyboard.press("Enter")
    await expect(page.locator(".details")).to_have_count(0)


async def test_a_baseline_shows_what_changed(report, audit, tmp_path):
    before = catalog(tmp_path / "before.json", [("s", "kept", "Short."), ("s", "old", "Goes.")])
    after = catalog(
        tmp_path / "after.json", [("s", "kept", "No longer all that short."), ("s", "new", "Comes.")]
    )
    (tmp_path / "baseline.json").write_bytes(audit("json", before))
    page, _ = await report(after, "--baseline", tmp_path / "baseline.json")
    changes = zip(await column(page, 1, "Changed tools"), await column(page, 2, "Changed tools"), strict=True)
    assert dict(changes) == {"s__kept": "grew", "s__old": "went", "s__new": "came"}
    await expect(page.locator("header")).to_contain_text("too small to need search")


async def test_it_fits_a_phone_and_prints_light_from_dark_mode(report):
    page, _ = await report(EXAMPLE_CATALOG)
    await page.set_viewport_size({"width": 360, "height": 740})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 360
    ink = "getComputedStyle(document.body).color"
    light = await page.evaluate(ink)
    await page.emulate_media(color_scheme="dark")
    assert await page.evaluate(ink) != light
    await page.emulate_media(media="print")
    assert await page.evaluate(ink) == light


async def test_20000_tools_make_a_small_page_that_reaches_each(report, tmp_path):
    tools = [(f"server{n % 2000}", f"get_item_{n}_", f"Gets item {n}.") for n in range(20_000)]
    page, _ = await report(catalog(tmp_path / "tools.json", tools), "--model", "gpt-5")
    assert await page.locator("main *").count() < 10_000
    await page.get_by_role("searchbox").fill("item_19999_")
    assert await column(page, 2) == ["server1999"]
