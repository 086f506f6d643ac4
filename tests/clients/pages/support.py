"""Catalogs to show, and reading and working a page as a person does."""

import io
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.async_api import Locator, Page, expect
from pypdf import PdfReader

MARKUP = [
    "<script>window.ran = 1</script>",
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror=window.ran=1>",
    "<!--<script>",
    "{{script}}",
    "__proto__",
]


def catalog(path: Path, tools: list[tuple[str, str, str]]) -> Path:
    """Writes (server, name, description) triples as a source."""
    schema = {"type": "object", "properties": {"id": {"type": "string"}}}
    rows = [
        {"server": server, "name": name, "description": text, "inputSchema": schema}
        for server, name, text in tools
    ]
    path.write_text(json.dumps({"tools": rows}))
    return path


def region(page: Page, name: str) -> Locator:
    return page.get_by_role("region", name=name, exact=True)


def table(page: Page, name: str = "Tools") -> Locator:
    return page.get_by_role("table", name=name, exact=True)


def column(page: Page, position: int, name: str = "Tools") -> Locator:
    return table(page, name).locator(f"> tbody > tr:not(.details) > td:nth-child({position})")


async def numbers(elements: Locator) -> list[float]:
    return [float(re.sub("[,%<]", "", text)) for text in await elements.all_text_contents()]


async def assert_fits_a_phone(page: Page) -> None:
    """Nothing is off the screen, not even inside a box that scrolls."""
    await page.set_viewport_size({"width": 360, "height": 740})
    too_wide = "(all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)"
    assert await page.locator("html, .scroll").evaluate_all(too_wide) == []


async def printed(page: Page) -> str:
    """The text on paper, without the white space that its layout adds."""
    sheets = PdfReader(io.BytesIO(await page.pdf())).pages
    return re.sub(r"\s", "", "".join(sheet.extract_text() for sheet in sheets))


async def api(page: Page, base: str, route: str, **params: Any) -> Any:
    return (await (await page.request.get(f"{base}/v1/{route}", params=params)).json())["data"]


async def settled(page: Page) -> None:
    await expect(page.locator("[aria-busy=true]")).to_have_count(0)


async def visit(page: Page, base: str, **address: str) -> None:
    await page.goto(f"{base}/?{urlencode(address)}")
    await settled(page)


async def open_view(page: Page, title: str) -> None:
    await page.get_by_role("navigation", name="Views").get_by_role("link", name=title).click()
    await settled(page)


async def sign_in(page: Page, text: str) -> None:
    await page.get_by_label("Token", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def search(page: Page, query: str) -> None:
    await page.get_by_role("searchbox", name="Query").fill(query)
    await page.keyboard.press("Enter")
    await settled(page)


async def back(page: Page) -> None:
    """To the entry before, within one document."""
    await page.evaluate("new Promise((done) => (addEventListener('popstate', () => done()), history.back()))")
    await settled(page)


async def listings(page: Page) -> list[str]:
    await settled(page)
    return await region(page, "What the agent gets").locator("pre").all_text_contents()


def ranked(page: Page) -> Locator:
    return page.locator(".ranking summary > code")


async def address(page: Page) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(await page.evaluate("location.href")).query))
