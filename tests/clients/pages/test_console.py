"""What holds for every view of the console."""

import re

import pytest
from playwright.async_api import expect

from pages.support import (
    MARKUP,
    address,
    api,
    assert_fits_a_phone,
    catalog,
    column,
    listings,
    numbers,
    open_view,
    printed,
    ranked,
    settled,
    visit,
)

pytestmark = pytest.mark.anyio


VIEWS = ["Search", "Token tax", "Overlaps", "Servers", "Approvals"]


async def test_the_other_views_show_the_apis_reports(page, base):
    await visit(page, base, view="audit")
    audit = await api(page, base, "audit")
    await expect(page.locator("h1")).to_contain_text(f"{audit['total_tokens']:,} tokens")
    await expect(page.locator(".tile")).to_have_count(len(audit["servers"]))
    await open_view(page, "Overlaps")
    await expect(page.locator("h1")).to_contain_text(f"{(await api(page, base, 'prune'))['tokens_saved']:,}")
    await open_view(page, "Servers")
    servers = (await api(page, base, "servers"))["servers"]
    assert await numbers(column(page, 7, "Servers")) == [server["tokens"] for server in servers]
    await page.get_by_role("button", name="ledger").click()
    await page.get_by_role("link", name="Search its tools").click()
    await expect(page.get_by_role("combobox", name="Server")).to_have_value("ledger")


async def test_hostile_definitions_and_links_stay_text(page, start_http, tmp_path):
    texts = [*MARKUP, "../servers?x#y", "flip\u202eped"]
    tools = [(text, text, f"Gets a widget. {text}") for text in texts]
    base = start_http(catalog(tmp_path / "tools.json", tools), "--lexical").base

    async def assert_inert():
        assert await page.locator("img, main script, header script").count() == 0
        assert await page.evaluate("window.ran") is None
        assert "\u202e" not in await page.locator("body").text_content()

    await visit(page, base, query="widget", max_tokens="4000")
    assert await listings(page) == [
        (await api(page, base, "find", query="widget", max_tokens=4000))["answer"]
    ]
    await expect(ranked(page)).to_have_count(len(texts))
    for row in await page.locator(".ranking details").all():
        await row.locator("summary").click()
        await expect(row.locator("pre")).to_contain_text("Gets a widget.")
    for text in MARKUP:
        await expect(page.locator(".ranking")).to_contain_text(f"Gets a widget. {text}")
    await assert_inert()

    await page.get_by_label("Format").select_option(label="Definitions: mcp")
    await settled(page)
    await assert_inert()
    for title in ["Token tax", "Overlaps", "Servers"]:
        await open_view(page, title)
        for row in await page.locator(".opens").all():
            await row.click()
        await assert_inert()
    assert set(MARKUP) <= set(await column(page, 1, "Servers").all_text_contents())

    for text in MARKUP:
        await visit(page, base, query=text, server=f"{text}?")
        await expect(page.get_by_role("searchbox", name="Query")).to_have_value(text)
        await expect(page.get_by_role("alert")).to_be_visible()
        await assert_inert()


async def test_the_policy_allows_only_the_pages_own_blocks(page, base):
    headers = (await page.goto(base)).headers
    policy = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))
    for block in ["script-src", "style-src"]:
        assert re.fullmatch(r"'sha256-[\w+/=]+'", policy.pop(block))
    closed = dict.fromkeys(["default-src", "base-uri", "form-action", "frame-ancestors"], "'none'")
    assert policy == closed | {
        "connect-src": "'self'",
        "img-src": "data:",
        "require-trusted-types-for": "'script'",
    }
    assert headers["x-frame-options"] == "DENY"
    assert (await page.request.get(base, headers={"Host": "rebound.example.com"})).status == 403


async def test_the_keyboard_reaches_everything(page, base):
    await visit(page, base, view="servers")
    await page.keyboard.press("/")
    await page.keyboard.type("read/write files")
    await page.keyboard.press("Enter")
    await settled(page)
    assert await address(page) == {"query": "read/write files"}
    # Past the server, the format, the budget, Copy and the answer.
    for key in ["Tab"] * 6 + ["Enter"]:
        await page.keyboard.press(key)
    await expect(page.locator(".ranking details").first.locator("pre")).to_be_visible()
    await page.get_by_role("button", name="Next").press("Enter")
    await expect(page.locator(".rank").first).not_to_have_text("1")
    await expect(page.locator(".ranking summary").first).to_be_focused()
    for key in ["/", "Shift+Tab", "Enter"]:
        await page.keyboard.press(key)
    await expect(page.locator("[aria-current=page]")).to_have_text("Approvals")


async def test_every_view_fits_a_phone_and_prints_its_titles(page, base):
    await visit(page, base, query="create invoice")
    for view in VIEWS:
        await open_view(page, view)
        await assert_fits_a_phone(page)
        paper = await printed(page)
        for title in await page.locator("h2:visible").all_text_contents():
            assert title.replace(" ", "") in paper
