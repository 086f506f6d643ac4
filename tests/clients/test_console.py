"""The console of `toolcrib serve --http`, in headless Chromium."""

import asyncio
import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG, TOOLCRIB, add_token, serve_http
from test_report import MARKUP, browser, catalog, column  # noqa: F401
from upstreams import Scripted, tool, write_config

pytestmark = pytest.mark.anyio

# Reports are computed on request, and a debug build takes its time.
expect.set_options(timeout=30_000)

VIEWS = ["Search", "Token tax", "Overlaps", "Servers"]


@pytest.fixture(scope="module")
def base(start_http):
    server = start_http(EXAMPLE_CATALOG)
    server.wait_for("ranking by meaning", seconds=300)
    return server.base


@pytest.fixture
async def page(browser):  # noqa: F811
    """A script's error, a breach of the page's policy or a request to a second origin fails the test."""
    page = await browser.new_page()
    origins, messages = set(), []
    page.on("request", lambda request: origins.add(urlsplit(request.url).netloc))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    yield page
    await page.close()
    # Chromium logs every status from 400 up.
    assert [text for text in messages if not text.startswith("Failed to load resource")] == []
    assert len(origins) <= 1


async def api(page, base, route, **params):
    return (await (await page.request.get(f"{base}/v1/{route}", params=params)).json())["data"]


async def settled(page):
    await expect(page.locator("[aria-busy=true]")).to_have_count(0)


async def visit(page, base, **address):
    await page.goto(f"{base}/?{urlencode(address)}")
    await settled(page)


async def open_view(page, title):
    await page.get_by_role("navigation").get_by_role("link", name=title).click()
    await settled(page)


async def search(page, query):
    await page.get_by_role("searchbox", name="Query").fill(query)
    await page.keyboard.press("Enter")
    await settled(page)


async def listings(page):
    await settled(page)
    return await page.get_by_role("region", name="What the agent gets").locator("pre").all_text_contents()


def ranked(page):
    return page.locator(".ranking summary > code")


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query))


async def test_typing_shows_the_answer_its_tokens_and_the_reasons(page, base):
    await visit(page, base)
    await expect(page.locator("main")).to_contain_text("find_tools")
    query = "refund an invoice zzyzx"
    await page.keyboard.type(query)
    await expect(page).to_have_title(f"{query} · toolcrib")
    found = await api(page, base, "find", query=query, explain="true")
    assert await listings(page) == [found["answer"]]
    tokens = await page.get_by_role("article", name="Tokens").locator(".numeric").all_text_contents()
    assert tokens == [f"{found['answer_tokens']:,}", f"{found['catalog_tokens']:,}"]
    match = page.get_by_role("article", name="Match")
    await expect(match).to_contain_text(found["match"], ignore_case=True)
    await expect(match.locator("code")).to_have_text(found["evidence"]["unknown"])
    await expect(ranked(page)).to_have_text([tool["id"] for tool in found["tools"]])

    best, row = found["tools"][0], page.locator(".ranking details").first
    assert best["why"]["terms"]
    for reason in [f"{best['score']:.1%}", f"cosine {best['why']['cosine']:.2f}"]:
        await expect(row).to_contain_text(reason)
    for term in best["why"]["terms"]:
        await expect(row).to_contain_text(re.compile(f"{term['term']} .*in {term['field']}"))
    await row.locator("summary").click()
    await expect(row.locator("pre")).to_have_text((await api(page, base, f"tools/{best['id']}"))["signature"])


async def test_the_url_shares_a_search_and_back_returns_to_it(page, base):
    await visit(page, base)
    await search(page, "list issues & #bugs")
    everywhere = await listings(page)
    await page.get_by_role("combobox", name="Server").select_option("forge")
    await page.get_by_label("Token budget").fill("300")
    await page.keyboard.press("Enter")
    asked = {"query": "list issues & #bugs", "server": "forge", "max_tokens": "300"}
    assert address(page) == asked
    narrowed = [(await api(page, base, "find", **asked))["answer"]]
    assert await listings(page) == narrowed != everywhere

    await page.reload()
    assert await listings(page) == narrowed
    await expect(page.get_by_role("combobox", name="Server")).to_have_value("forge")
    await page.go_back()
    await page.go_back()
    await expect(page.get_by_role("combobox", name="Server")).to_have_value("")
    assert await listings(page) == everywhere


async def test_pages_follow_the_answers_own_offsets(page, base):
    asked = {"query": "list issues", "max_tokens": "300"}
    await visit(page, base, **asked)
    pages = [await api(page, base, "find", **asked)]
    for _ in range(2):
        offset = pages[-1]["next_offset"]
        pages.append(await api(page, base, "find", **asked, offset=offset))
        await page.get_by_role("button", name="Next").click()
        assert await listings(page) == [pages[-1]["answer"]]
        await expect(page.locator(".rank").first).to_have_text(str(offset + 1))
    await page.get_by_role("button", name="Previous").click()
    assert await listings(page) == [pages[1]["answer"]]
    await search(page, "send email")
    assert "offset" not in address(page)


@pytest.mark.parametrize(
    ("label", "asked", "fields"),
    [
        ("Anthropic tool references", {"format": "anthropic"}, ["content", "definitions"]),
        ("OpenAI tool search", {"format": "openai"}, ["output"]),
        ("Definitions: gemini", {"format": "definitions", "dialect": "gemini"}, ["definitions"]),
    ],
)
async def test_native_formats_show_the_json_that_is_sent(page, base, label, asked, fields):
    await visit(page, base, query="send email")
    await page.get_by_label("Format").select_option(label=label)
    assert address(page) == {"query": "send email", **asked}
    call = {"call_id": "CALL_ID"} if asked["format"] == "openai" else {}
    found = await api(page, base, "find", query="send email", **asked, **call)
    shown = (await listings(page))[: len(fields)]
    assert [json.loads(text) for text in shown] == [found[field] for field in fields]


async def test_twins_and_numbers_too_large_for_javascript(page, start_http, tmp_path):
    schema = {"type": "object", "properties": {"id": {"type": "integer", "maximum": 2**63 - 1}}}
    rows = [{**tool("get_row", "Gets a row."), "server": name, "inputSchema": schema} for name in ["a", "b"]]
    (tmp_path / "tools.json").write_text(json.dumps({"tools": rows}))
    await visit(page, start_http(tmp_path / "tools.json", "--lexical").base, query="row")
    await expect(page.locator(".ranking summary").last).to_contain_text("twin")
    await page.get_by_label("Format").select_option(label="Definitions: mcp")
    assert json.loads((await listings(page))[0])[0]["inputSchema"] == schema


async def test_the_other_views_show_the_apis_reports(page, base):
    await visit(page, base, view="audit")
    audit = await api(page, base, "audit")
    await expect(page.locator("h1")).to_contain_text(f"{audit['total_tokens']:,} tokens")
    await expect(page.locator(".tile")).to_have_count(len(audit["servers"]))
    await open_view(page, "Overlaps")
    await expect(page.locator("h1")).to_contain_text(f"{(await api(page, base, 'prune'))['tokens_saved']:,}")
    await open_view(page, "Servers")
    servers = (await api(page, base, "servers"))["servers"]
    assert await column(page, 6, "Servers") == [f"{server['tokens']:,}" for server in servers]
    await page.get_by_role("link", name="ledger").click()
    await expect(page.get_by_role("combobox", name="Server")).to_have_value("ledger")


async def test_server_health_follows_the_gateway(page, start_http, tmp_path):
    notes = Scripted(tmp_path, "notes", tools=[tool("add_note", "Adds a note.")])
    config = write_config(
        tmp_path, {"notes": notes.entry, "gone": {"command": str(tmp_path / "<img src=x>")}}
    )
    base = start_http("--config", config, "--lexical").base
    await visit(page, base, view="servers")
    await expect(page.locator("tbody .badge")).to_have_text(["down", "ok"])
    await expect(page.get_by_role("link", name="Servers")).to_contain_text("1 down")
    [gone] = [server for server in (await api(page, base, "servers"))["servers"] if server["error"]]
    for text in [gone["error"], gone["remedy"].replace("`", "")]:
        await expect(page.get_by_role("region", name="Faults")).to_contain_text(text)
    await expect(page.locator(".account")).to_contain_text("1 tool on 1 server")

    write_config(tmp_path, {"notes": notes.entry})
    await expect(page.locator("h1")).to_have_text("1 tool on 1 server")
    await expect(page.get_by_role("link", name="Servers")).to_have_text("Servers")


async def test_no_match_and_refusals_say_what_would_work(page, base):
    await visit(page, base, query="zzyzx qwfp")
    await expect(page.get_by_role("article", name="Match")).to_contain_text("No match")
    assert "forge" in (await listings(page))[0]
    for wrong, advice in [
        ({"server": "forg"}, "forge"),
        ({"max_tokens": "5"}, "at least 100"),
        ({"max_tokens": "many"}, "max_tokens"),
        ({"offset": "999"}, "offset 0"),
        ({"format": "xml", "view": "__proto__"}, "anthropic"),
    ]:
        await visit(page, base, query="send email", **wrong)
        await expect(page.get_by_role("alert")).to_contain_text(advice)


async def test_a_wait_shows_and_a_newer_search_cancels_the_last(page, base):
    held = asyncio.Queue()
    await page.route("**/v1/find", lambda route: held.put_nowait(route), times=1)
    await page.goto(f"{base}/?query=send+email")
    await expect(page.get_by_text("Searching…")).to_be_visible()
    late = await asyncio.wait_for(held.get(), 30)
    async with page.expect_event("requestfailed"):
        await search(page, "exchange rate")
    await late.continue_()
    await expect(ranked(page).first).to_have_text("ledger__get_exchange_rate")
    await expect(page.get_by_role("alert")).to_have_count(0)


async def test_a_failure_on_the_way_can_be_tried_again(page, base):
    await page.route("**/v1/find", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway"), times=1)
    await visit(page, base, query="send email")
    await expect(page.get_by_role("alert")).to_contain_text("502")
    await page.get_by_role("button", name="Try again").click()
    await expect(ranked(page).first).to_have_text("chat__send_email")


async def test_it_says_when_the_server_has_gone(page, env, tmp_path):
    with serve_http(EXAMPLE_CATALOG, "--lexical", env=env, log=tmp_path / "stderr") as server:
        await visit(page, server.base)
    await search(page, "send email")
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


async def test_a_token_is_asked_for_and_stays_in_the_tab(page, start_http, env, tmp_path):
    config = write_config(tmp_path, {}, sources=[str(EXAMPLE_CATALOG)])
    secret = add_token(config, "reader", "--server", "ledger", env=env)
    base = start_http("--config", config, "--lexical").base
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    async def sign_in(text):
        await page.get_by_label("Token", exact=True).fill(text)
        await page.keyboard.press("Enter")

    async def stored():
        return await page.evaluate("[Object.values(sessionStorage), localStorage.length, document.cookie]")

    await visit(page, base, query="create invoice")
    await expect(page.get_by_label("Token", exact=True)).to_be_focused()
    assert "ledger" not in await page.content()
    for wrong, fault in [("tcrib_…", "not a token"), ("tcrib_wrong", "not known")]:
        await sign_in(wrong)
        await expect(page.get_by_role("alert")).to_contain_text(fault)
    assert await stored() == [[], 0, ""]

    await sign_in(f" {secret} ")
    await expect(ranked(page).first).to_have_text("ledger__create_invoice")
    await page.reload()
    await expect(page.get_by_role("combobox", name="Server").locator("option")).to_have_text(
        ["All servers", "ledger"]
    )
    assert await stored() == [[secret], 0, ""]
    assert not any(secret in text for text in [*urls, page.url, await page.content()])

    await page.get_by_role("button", name="Sign out").click()
    assert "ledger" not in await page.content()
    assert await stored() == [[], 0, ""]

    await sign_in(secret)
    await open_view(page, "Servers")
    config.write_text(config.read_text().partition("[tokens")[0] + "[tokens]\n")
    await expect(page.get_by_role("alert")).to_contain_text("has been removed")
    assert "ledger" not in await page.content()


@pytest.fixture
def live(tmp_path):
    """The arguments that serve a live server."""
    notes = Scripted(tmp_path, "notes", tools=[tool("add_note", "Adds a note.")])
    return ["--config", write_config(tmp_path, {"notes": notes.entry}), "--lexical"]


async def test_the_printed_file_signs_in_and_leaves_no_token_in_the_history(browser, live, env, tmp_path):  # noqa: F811
    profile = tmp_path / "profile"
    with serve_http(*live, env=env, log=tmp_path / "stderr", user_token=True) as server:
        link = server.wait_for(r"open (file://\S+)")[1]
        context = await browser.browser_type.launch_persistent_context(
            profile, executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        for _ in range(2):
            tab = await context.new_page()
            await tab.goto(link)
            await expect(tab.locator(".account")).to_contain_text("1 tool on 1 server")
            assert tab.url == f"{server.base}/"
        await context.close()
    secret = Path(env["TOOLCRIB_STATE_DIR"], "http-token").read_bytes().strip()
    history = (profile / "Default/History").read_bytes()
    assert b"127.0.0.1" in history
    assert secret not in history + server.log.read_bytes()


@pytest.fixture
def link_on_a_terminal(live, env):
    screen, terminal = pty.openpty()
    command = [TOOLCRIB, "serve", "--http", "0", *live]
    with subprocess.Popen(command, env=env, stderr=terminal) as process, open(screen) as lines:
        os.close(terminal)
        try:
            yield next(line.split()[-1] for line in lines if "#code=" in line)
        finally:
            process.terminate()


async def test_the_link_on_a_terminal_works_once(page, link_on_a_terminal):
    await page.goto(link_on_a_terminal)
    await page.get_by_role("button", name="Sign out").click()
    await page.goto(link_on_a_terminal)
    await expect(page.get_by_role("alert")).to_contain_text("has been used")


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
    for title in VIEWS[1:]:
        await open_view(page, title)
        for row in await page.locator(".opens").all():
            await row.click()
        await assert_inert()
    assert set(MARKUP) <= set(await column(page, 1, "Servers"))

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
    assert address(page) == {"query": "read/write files"}
    # Past the server, the format, the budget and the answer.
    for key in ["Tab"] * 5 + ["Enter"]:
        await page.keyboard.press(key)
    await expect(page.locator(".ranking details").first.locator("pre")).to_be_visible()
    await page.get_by_role("button", name="Next").press("Enter")
    await expect(page.locator(".rank").first).not_to_have_text("1")
    await expect(page.locator(".ranking summary").first).to_be_focused()
    for key in ["/", "Shift+Tab", "Enter"]:
        await page.keyboard.press(key)
    await expect(page.locator("[aria-current=page]")).to_have_text("Servers")


async def test_every_view_fits_a_phone_and_follows_dark_mode(page, base):
    await page.set_viewport_size({"width": 320, "height": 640})
    await visit(page, base, query="create invoice")
    for title in VIEWS:
        await open_view(page, title)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 320, title
    paper = "getComputedStyle(document.querySelector('.bar')).backgroundColor"
    light = await page.evaluate(paper)
    await page.emulate_media(color_scheme="dark")
    assert await page.evaluate(paper) != light
