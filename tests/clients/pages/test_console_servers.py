"""The console's views of live servers and of approvals."""

import pytest
from playwright.async_api import expect

from harness import add_token, answer_at_a_terminal
from pages.support import (
    MARKUP,
    api,
    assert_fits_a_phone,
    column,
    numbers,
    open_view,
    region,
    sign_in,
    table,
    visit,
)
from upstreams import Scripted, tool, write_config

pytestmark = pytest.mark.anyio


async def test_server_health_follows_the_gateway(page, start_http, tmp_path):
    notes = Scripted(tmp_path, "notes", tools=[tool("add_note", "Adds a note.")])
    config = write_config(
        tmp_path, {"notes": notes.entry, "gone": {"command": str(tmp_path / "<img src=x>")}}
    )
    base = start_http("--config", config, "--lexical").base
    await visit(page, base, view="servers")
    await expect(column(page, 2, "Servers")).to_have_text(["down", "ok"])
    await expect(page.get_by_role("link", name="Servers")).to_contain_text("1 down")
    [gone] = [server for server in (await api(page, base, "servers"))["servers"] if server["error"]]
    for text in [gone["error"], gone["remedy"].replace("`", "")]:
        await expect(page.get_by_role("region", name="Faults")).to_contain_text(text)
    await expect(page.locator(".account")).to_contain_text("1 tool on 1 server")

    write_config(tmp_path, {"notes": notes.entry})
    await expect(page.locator("h1")).to_have_text("1 tool on 1 server")
    await expect(page.get_by_role("link", name="Servers")).to_have_text("Servers")


async def test_a_repair_and_a_break_show_while_the_order_and_the_focus_stay(page, start_http, tmp_path):
    working, broken = {"tools": [tool("get", "Gets it.")]}, {"start": ["crash"]}
    files = {"alpha": broken, "beta": working, "gamma": working}
    servers = {name: Scripted(tmp_path, name, **file).entry for name, file in files.items()}
    await visit(
        page, start_http("--config", write_config(tmp_path, servers), "--lexical").base, view="servers"
    )
    await expect(column(page, 2, "Servers")).to_have_text(["down", "ok", "ok"])
    for _ in range(2):
        await table(page, "Servers").get_by_role("button", name="Server", exact=True).click()
    row = table(page, "Servers").get_by_role("button", name="gamma")
    await row.press("Enter")

    Scripted(tmp_path, "alpha", **working)
    Scripted(tmp_path, "beta", **broken)
    await expect(column(page, 2, "Servers")).to_have_text(["ok", "down", "ok"])
    await expect(column(page, 1, "Servers")).to_have_text(["gamma", "beta", "alpha"])
    await expect(region(page, "Faults").locator("h3")).to_have_text(["beta"])
    await expect(row).to_be_focused()
    await expect(row).to_have_attribute("aria-expanded", "true")


@pytest.fixture(scope="module")
def notes(start_http, tmp_path_factory):
    """The address of a console on a live server that has more than tools."""
    folder = tmp_path_factory.mktemp("notes")
    others = {
        "prompts/list": {"prompts": [{"name": "review", "description": "Review a note"}]},
        "resources/list": {"resources": [{"uri": "note://today", "name": "today"}]},
        "resources/templates/list": {"resourceTemplates": []},
    }
    tools = [tool("add_note", "Adds a note."), tool("get_note", "Gets a note.")]
    server = Scripted(folder, "notes", tools=tools, others=others, instructions="Keep each note short.")
    config = write_config(folder, {"notes": server.entry}, aliases={"jot": "notes__add_note"})
    return start_http("--config", config, "--lexical").base


async def test_servers_and_the_token_tax_give_one_figure(page, notes):
    await visit(page, notes, view="servers")
    await expect(column(page, 2, "Servers")).to_have_text(["ok"])
    audit = await api(page, notes, "audit")
    assert audit["servers"][0]["instruction_tokens"] > 0
    assert await numbers(column(page, 7, "Servers")) == [audit["servers"][0]["tokens"]]
    total = f"about {audit['total_tokens']:,} tokens"
    await expect(page.locator("main header")).to_contain_text(total)
    await open_view(page, "Token tax")
    await expect(page.locator("main header")).to_contain_text(total)


async def test_the_listed_tools_and_a_servers_prompts_and_resources_show(page, notes):
    await visit(page, notes, view="servers")
    await expect(table(page, "Listed directly").locator("td")).to_have_text(
        ["jot", "notes__add_note", "the config lists it"]
    )
    await column(page, 1, "Servers").click()
    await expect(table(page, "Prompts").locator("td > *")).to_have_text(["notes__review", "Review a note"])
    await expect(table(page, "Resources")).to_contain_text("today")
    await assert_fits_a_phone(page)


async def test_approvals_show_while_they_wait_and_once_they_are_remembered(page, start_http, env, tmp_path):
    db = Scripted(tmp_path, "db", tools=[tool("delete_row", "Deletes a row.")])
    config = write_config(tmp_path, {"db": db.entry})
    secret = add_token(config, "agent", env=env)
    base = start_http("--config", config, "--lexical").base
    call = {"id": "db__delete_row", "arguments": {"key": MARKUP[2]}}
    reply = await page.request.post(
        f"{base}/v1/call", data=call, headers={"Authorization": f"Bearer {secret}"}
    )
    code = (await reply.json())["error"]["approval_code"]

    await visit(page, base, view="approvals")
    await sign_in(page, secret)
    await expect(page.locator("h1")).to_have_text("1 call is waiting for approval")
    for text in [f"toolcrib approve {code}", "the token agent", MARKUP[2]]:
        await expect(region(page, "Waiting")).to_contain_text(text)
    await expect(region(page, "Waiting").get_by_role("button")).to_have_count(0)
    await assert_fits_a_phone(page)

    answer_at_a_terminal(env, b"always\n", code, "--config", config)
    await page.reload()
    await expect(page.locator("h1")).to_have_text("No call is waiting for approval")
    await expect(column(page, 1, "Always allowed")).to_have_text(["db__delete_row"])
