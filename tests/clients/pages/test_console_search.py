"""The console's search."""

import asyncio
import json
import re

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG, count_tokens, serve_http
from pages.support import (
    address,
    api,
    back,
    listings,
    numbers,
    ranked,
    region,
    search,
    visit,
)
from upstreams import tool

pytestmark = pytest.mark.anyio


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
    await expect(row).to_contain_text(f"cosine {best['why']['cosine']:.2f}")
    for term in best["why"]["terms"]:
        await expect(row).to_contain_text(re.compile(f"{term['term']} .*in {term['field']}"))
    await row.locator("summary").click()
    await expect(row.locator("pre")).to_have_text((await api(page, base, f"tools/{best['id']}"))["signature"])


async def test_the_phrase_that_led_to_a_tool_is_among_its_reasons(page, start_http, tmp_path):
    phrase, examples = "get paid for my <b>gig</b>", tmp_path / "examples.jsonl"
    examples.write_text(json.dumps({"query": phrase, "relevant": ["ledger__create_invoice"]}))
    server = start_http(EXAMPLE_CATALOG, "--examples", examples)
    server.wait_for("ranking by meaning", seconds=300)
    await visit(page, server.base, query="earnings from a gig")
    row = page.locator(".ranking summary", has_text="ledger__create_invoice")
    await expect(row.locator("q")).to_have_text(phrase)
    await expect(row).to_contain_text("phrase cosine 0.")


async def test_the_shares_add_up_to_no_more_than_the_whole(page, base):
    # In the first, tools lend votes to those that find their ids. Each line of the second has votes of its own.
    for query in ["refund an invoice", "refund an invoice\nsend an email"]:
        await visit(page, base, query=query)
        scores = [tool["score"] for tool in (await api(page, base, "find", query=query))["tools"]]
        shares = await numbers(page.locator(".ranking .share"))
        assert sum(scores) > 1
        assert sum(share for share in shares if share > 0.1) <= 100
        assert shares == pytest.approx([shares[0] * score / scores[0] for score in scores], abs=0.2)


async def test_the_url_shares_a_search_and_back_returns_to_it(page, base):
    await visit(page, base)
    await search(page, "list issues & #bugs")
    everywhere = await listings(page)
    await page.get_by_role("combobox", name="Server").select_option("forge")
    await page.get_by_label("Token budget").fill("300")
    await page.keyboard.press("Enter")
    asked = {"query": "list issues & #bugs", "server": "forge", "max_tokens": "300"}
    assert await address(page) == asked
    narrowed = [(await api(page, base, "find", **asked))["answer"]]
    assert await listings(page) == narrowed != everywhere

    await page.reload()
    assert await listings(page) == narrowed
    await expect(page.get_by_role("combobox", name="Server")).to_have_value("forge")
    await back(page)
    await back(page)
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
    assert "offset" not in await address(page)


async def test_back_returns_to_each_page_and_query_in_turn(page, base):
    await visit(page, base)
    steps = []
    for query in ["list issues", "send email"]:
        await page.get_by_role("searchbox", name="Query").fill(query)
        await expect(page).to_have_title(f"{query} · toolcrib")
        steps.append((await listings(page), await address(page)))
        await page.get_by_role("button", name="Next").click()
        steps.append((await listings(page), await address(page)))
    for step in steps[-2::-1]:
        await back(page)
        assert (await listings(page), await address(page)) == step


async def test_a_budget_too_small_for_the_best_tool_is_named_as_the_cause(page, start_http, tmp_path):
    schema = {"type": "object", "required": [f"column_{n}" for n in range(60)]}
    schema["properties"] = {name: {"type": "string"} for name in schema["required"]}
    (tmp_path / "db.json").write_text(json.dumps([{**tool("add_row", "Adds a row."), "inputSchema": schema}]))
    base = start_http(tmp_path / "db.json", "--lexical").base
    await visit(page, base, query="add row", max_tokens="100", format="definitions")
    await expect(region(page, "Why")).to_contain_text("Raise the budget")
    await search(page, "zzyzx")
    await expect(region(page, "Why")).to_contain_text("Try other words")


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
    assert await address(page) == {"query": "send email", **asked}
    call = {"call_id": "CALL_ID"} if asked["format"] == "openai" else {}
    found = await api(page, base, "find", query="send email", **asked, **call)
    shown = (await listings(page))[: len(fields)]
    assert [json.loads(text) for text in shown] == [found[field] for field in fields]
    loaded = [json.dumps(each, separators=(",", ":"), ensure_ascii=False) for each in found["definitions"]]
    tokens = await numbers(page.get_by_role("article", name="Tokens").locator("b"))
    assert tokens == [found["loaded_tokens"]]
    assert tokens[0] == pytest.approx(count_tokens("\n".join([*loaded, found["answer"]])), rel=0.02)


async def test_copied_json_is_valid_and_has_every_character_and_digit(page, start_http, tmp_path):
    schema = {"type": "object", "properties": {"id": {"type": "integer", "maximum": 2**63 - 1}}}
    row = {**tool("get_row", "Gets a row. \U0001f469\u200d\U0001f4bb \U000e0041"), "inputSchema": schema}
    (tmp_path / "tools.json").write_text(json.dumps([{**row, "server": name} for name in ["a", "b"]]))
    await visit(page, start_http(tmp_path / "tools.json", "--lexical").base, query="row")
    await expect(page.locator(".ranking summary").last).to_contain_text("twin")
    await page.get_by_label("Format").select_option(label="Definitions: mcp")
    shown = (await listings(page))[0]
    assert "\\u200d" in shown
    assert json.loads(shown)[0] == row | {"name": "a__get_row", "server": "a"}

    copy = page.get_by_role("button", name="Copy: The definitions")
    await copy.click()
    await expect(copy).to_have_text("Copied")
    query = page.get_by_role("searchbox", name="Query")
    await query.fill("")
    await query.press("ControlOrMeta+v")
    assert json.loads(await query.input_value()) == json.loads(shown)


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
    await page.add_init_script("""{
        const send = fetch;
        window.fetch = (url, options) => ((window.firstSearch ??= options.body && options.signal), send(url, options));
    }""")
    await page.goto(f"{base}/?query=send+email")
    await expect(page.get_by_text("Searching…")).to_be_visible()
    late = await asyncio.wait_for(held.get(), 30)
    await search(page, "exchange rate")
    assert await page.evaluate("firstSearch.aborted")
    await late.continue_()
    await expect(ranked(page).first).to_have_text("ledger__get_exchange_rate")
    await expect(page.get_by_role("alert")).to_have_count(0)


async def test_a_request_that_hangs_takes_the_old_answer_away_and_says_so(page, base):
    await visit(page, base, query="send email")
    held = asyncio.Queue()
    await page.route("**/v1/find", lambda route: held.put_nowait(route), times=1)
    await page.get_by_role("searchbox", name="Query").fill("exchange rate")
    await expect(page.get_by_text("toolcrib has not answered yet")).to_be_visible()
    await expect(page.get_by_role("article", name="Tokens")).to_have_count(0)
    await page.get_by_role("button", name="Ask again").click()
    await held.get_nowait().continue_()
    await expect(ranked(page).first).to_have_text("ledger__get_exchange_rate")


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
