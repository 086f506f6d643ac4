"""The browsers, and pages in them that fail a test if their script does."""

import json
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

from harness import EXAMPLE_CATALOG, TOOLCRIB, serve_http
from pages.browsers import LAUNCH_OPTIONS

# Reports are computed on request, and a debug build takes its time.
expect.set_options(timeout=30_000)

# Firefox tells only the page of a breach of its policy.
LOG_BREACHES = (
    "addEventListener('securitypolicyviolation', (breach) => console.error(breach.effectiveDirective))"
)


@pytest.fixture(scope="package", params=LAUNCH_OPTIONS)
async def browser(request):
    async with async_playwright() as playwright:
        browser = await playwright[request.param].launch(**LAUNCH_OPTIONS[request.param]())
        yield browser
        await browser.close()


@pytest.fixture
async def page(browser):
    """A script's error, a breach of the page's policy or a request to a second origin fails the test."""
    context = await browser.new_context()
    page = await context.new_page()
    await page.add_init_script(LOG_BREACHES)
    urls, messages = [], []
    page.on("request", lambda request: urls.append(urlsplit(request.url)))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    yield page
    await context.close()
    # Chromium logs every status from 400 up.
    assert [text for text in messages if not text.startswith("Failed to load resource")] == []
    assert len({url.netloc for url in urls if url.scheme != "data"}) <= 1


@pytest.fixture
def toolcrib(env):
    """`toolcrib(*arguments)` gives what that command prints."""
    return lambda *arguments: subprocess.check_output([TOOLCRIB, *arguments], env=env, timeout=300)


@pytest.fixture
async def report(page, toolcrib, tmp_path):
    """`await report(*arguments)` opens that command's HTML report from disk, and gives its data."""
    file, requests = tmp_path / "report.html", set()
    page.on("request", lambda request: requests.add(request.url))

    async def report(*arguments):
        file.write_bytes(toolcrib(*arguments, "--format", "html"))
        await page.goto(file.as_uri())
        return json.loads(await page.locator("#data").text_content())

    yield report
    assert requests <= {file.as_uri()}


@pytest.fixture(scope="package")
def base(env, tmp_path_factory):
    """The address of a console on the example catalog."""
    with serve_http(EXAMPLE_CATALOG, env=env, log=tmp_path_factory.mktemp("server") / "stderr") as server:
        server.wait_for("ranking by meaning", seconds=300)
        yield server.base
