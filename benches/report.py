"""How long HTML reports of `toolcrib audit` take to open in Chromium, and how long typing in them waits.

    python benches/report.py BEFORE.html AFTER.html

The files take turns, so that their figures compare. It needs `source .ci/tools.sh`.
"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

ROUNDS = 7
# The treemap is drawn in the first frame, so the page is whole after the second.
OPENED = (
    "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
)
# A key waits for as long as the page keeps a timer waiting.
WATCH_PAUSES = """{
    let last = performance.now();
    window.longestPause = 0;
    setInterval(() => (longestPause = Math.max(longestPause, -last + (last = performance.now()))), 1);
}"""


def measure(browser: Browser, file: Path) -> tuple[float, float]:
    """Milliseconds until the page is drawn, and its longest pause while a word is typed."""
    with browser.new_page() as page:
        page.goto(file.resolve().as_uri())
        opened: float = page.evaluate(OPENED)
        page.locator("[type=search]").last.focus()
        page.wait_for_timeout(300)
        page.evaluate(WATCH_PAUSES)
        page.keyboard.type("pagination", delay=100)
        return opened, page.evaluate("longestPause")


def main(files: list[Path]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [[measure(browser, file) for file in files] for _ in range(ROUNDS)]
    for file, runs in zip(files, zip(*rounds, strict=True), strict=True):
        opened, pause = map(median, zip(*runs, strict=True))
        print(f"{file}: opens in {opened:.0f} ms; typing waits at most {pause:.0f} ms")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
