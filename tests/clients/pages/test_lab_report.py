"""The HTML report of `toolcrib lab`, on a model that is played here."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.async_api import expect

from harness import EXAMPLE_CATALOG

pytestmark = pytest.mark.anyio

LAB = EXAMPLE_CATALOG.parent / "lab"
MARKUP = "</script><img src=x onerror=alert(1)>"


class Model(BaseHTTPRequestHandler):
    """Gives the right reason for a return if the schema lists it, and otherwise "damaged"."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        tasks = map(json.loads, (LAB / "tasks.jsonl").read_text().splitlines())
        [call] = next(task["calls"] for task in tasks if task["request"] == request["messages"][1]["content"])
        guess = {} if "enum" in json.dumps(request["tools"]) else {"reason": "damaged"}
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"] | guess)}
        is_first = len(request["messages"]) == 2
        message = {"tool_calls": [{"id": "1", "function": function}]} if is_first else {"content": MARKUP}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())


@pytest.fixture
def model() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


async def test_the_chart_is_to_scale_and_a_task_opens_to_its_conversations(page, report, model, tmp_path):
    flags = ["--variant", LAB / "enum.toml", "--llm", model, "--llm-model", MARKUP, "--out", tmp_path / "lab"]
    data = await report("lab", LAB / "tasks.jsonl", LAB / "shop.json", *flags)
    await expect(page.locator("h1")).to_have_text("With enum, success goes from 25% to 100%")
    for variant, track in zip(data["variants"], await page.locator(".lab-track").all(), strict=True):
        whole = await track.bounding_box()
        bar, interval = [await track.locator(part).bounding_box() for part in [".lab-bar", ".lab-interval"]]
        drawn = [bar["width"], interval["x"] - whole["x"], interval["x"] + interval["width"] - whole["x"]]
        shares = [variant["success"][key] for key in ["percent", "low", "high"]]
        assert [100 * length / whole["width"] for length in drawn] == pytest.approx(shares, abs=0.5)

    await page.get_by_role("button", name="the shoes are too small").click()
    baseline, enum = await page.locator(".side").all()
    await expect(baseline).to_contain_text("Error: invalid arguments.")
    await expect(enum).to_contain_text(MARKUP)
    await expect(page.locator("img")).to_have_count(0)
    await page.set_viewport_size({"width": 360, "height": 740})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 360
