"""Signing in to the console, and out."""

import os
import pty
import subprocess
from pathlib import Path

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG, TOOLCRIB, add_token, serve_http
from pages.browsers import LAUNCH_OPTIONS
from pages.support import open_view, ranked, search, sign_in, visit
from upstreams import Scripted, tool, write_config

pytestmark = pytest.mark.anyio


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path, {}, sources=[str(EXAMPLE_CATALOG)])


async def test_a_token_is_asked_for_and_stays_in_the_tab(page, start_http, env, config):
    secret = add_token(config, "reader", "--server", "ledger", env=env)
    base = start_http("--config", config, "--lexical").base
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    async def stored():
        return await page.evaluate("[Object.values(sessionStorage), localStorage.length, document.cookie]")

    await visit(page, base, query="create invoice")
    await expect(page.get_by_label("Token", exact=True)).to_be_focused()
    assert "ledger" not in await page.content()
    for wrong, fault in [("tcrib_…", "not a token"), ("tcrib_wrong", "not known")]:
        await sign_in(page, wrong)
        await expect(page.get_by_role("alert")).to_contain_text(fault)
    assert await stored() == [[], 0, ""]

    await sign_in(page, f" {secret} ")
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

    await sign_in(page, secret)
    await open_view(page, "Servers")
    config.write_text(config.read_text().partition("[tokens")[0] + "[tokens]\n")
    await expect(page.get_by_role("alert")).to_contain_text("has been removed")
    assert "ledger" not in await page.content()


async def test_back_after_signing_out_shows_the_form(page, start_http, env, config):
    secret = add_token(config, "reader", env=env)
    base = start_http("--config", config, "--lexical").base
    await visit(page, base)
    await sign_in(page, secret)
    await search(page, "create invoice")
    await visit(page, base, view="servers")
    await page.get_by_role("button", name="Sign out").click()
    await page.evaluate("history.back()")
    await page.wait_for_function(
        "() => location.search.includes('query') && document.querySelector('.sign-in')"
    )
    assert "ledger" not in await page.evaluate("document.body.textContent")
    assert await page.evaluate("sessionStorage.length") == 0


@pytest.fixture
def live(tmp_path):
    """The arguments that serve a live server."""
    notes = Scripted(tmp_path, "notes", tools=[tool("add_note", "Adds a note.")])
    return ["--config", write_config(tmp_path, {"notes": notes.entry}), "--lexical"]


async def test_the_printed_file_signs_in_and_leaves_no_token_in_the_history(browser, live, env, tmp_path):
    profile = tmp_path / "profile"
    with serve_http(*live, env=env, log=tmp_path / "stderr", user_token=True) as server:
        link = server.wait_for(r"open (file://\S+)")[1]
        context = await browser.browser_type.launch_persistent_context(
            profile, **LAUNCH_OPTIONS[browser.browser_type.name]()
        )
        for _ in range(2):
            tab = await context.new_page()
            await tab.goto(link)
            await expect(tab.locator(".account")).to_contain_text("1 tool on 1 server")
            assert tab.url == f"{server.base}/"
        await context.close()
    secret = Path(env["TOOLCRIB_STATE_DIR"], "http-token").read_bytes().strip()
    files = [*profile.glob("Default/History"), *profile.glob("places.sqlite*")]
    history = b"".join(file.read_bytes() for file in files)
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
