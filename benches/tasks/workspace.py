"""A bicycle shop: its files, repository, database, memory and web site, the same on each run."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from client import Json

NAMES = ["Ada", "Bram", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun", "Kofi", "Lena"]
CITIES = ["Ghent", "Porto", "Tartu", "Graz", "Lyon"]
PARTS = ["chain", "saddle", "tyre", "pedal", "brake pad", "bell", "fork", "spoke"]

PAGES = {
    "/returns": """<title>Returns</title><article><h1>Returns</h1>
        <p>We want you to enjoy what you buy from us. If you do not, send it back in its box.</p>
        <p>Parts can be returned within 45 days of delivery, and whole bicycles within 21 days.</p>
        <p>Opened parts carry a restocking fee of 12 percent. We refund to the card that paid.</p></article>""",
    "/service": """<title>Book a service</title><h1>Book a service</h1><form method="post">
        <label>Name <input name="name"></label> <label>Email <input name="email" type="email"></label>
        <label>Service <select name="service"><option>Tune-up<option>Brakes<option>Wheel truing</select></label>
        <button>Book</button></form>""",
    "/stock": """<title>Stock</title><h1>Stock</h1><label>Part <input id="part"></label>
        <button onclick="look()">Check</button><p id="found" role="status"></p><script>
        const look = async () => found.textContent =
          await (await fetch("/stock", {method: "POST", body: "part=" + part.value})).text()</script>""",
}


def customers() -> list[tuple[int, str, str, str]]:
    pick = random.Random(1).choice
    people = [(n, pick(NAMES), pick(CITIES)) for n in range(1, 351)]
    return [(n, name, f"{name.lower()}{n}@example.com", city) for n, name, city in people]


def orders() -> list[tuple[int, int, str, int]]:
    draw = random.Random(2)
    return [(n, draw.randint(1, 350), draw.choice(PARTS), draw.randint(5, 180)) for n in range(1, 901)]


def shipments() -> list[Json]:
    draw, lost = random.Random(3), {57, 311, 498}
    return [
        {
            "tracking": f"TR{70000 + 7 * n}",
            "city": draw.choice(CITIES),
            "status": "lost" if n in lost else draw.choice(["delivered", "delivered", "in transit"]),
            "value": draw.randint(10, 400),
        }
        for n in range(600)
    ]


def log() -> str:
    draw, lines = random.Random(4), []
    failures = {212: "4471: card expired", 688: "5120: gateway timeout", 1013: "6038: insufficient funds"}
    for n in range(1_200):
        event = f"INFO GET /parts/{draw.randint(1, 999)} 200 {draw.randint(3, 90)}ms"
        if n in failures:
            event = f"ERROR payment failed for order {failures[n]}"
        lines.append(f"09:{n // 60:02}:{n % 60:02} {event}\n")
    return "".join(lines)


class Workspace:
    def __init__(self, folder: Path, site: str, forms: list[Json]) -> None:
        self.folder, self.site = folder, site
        self.forms = forms  # What was posted to the site.

    def reset(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.forms.clear()
        self.write("logs/web.log", log())
        self.write("exports/shipments.json", json.dumps({"shipments": shipments()}))
        self.write("notes/suppliers.md", "# Suppliers\n\nVelo Nord: ask for Marit Oja, +372 5550 1834.\n")
        self.write("notes/opening-hours.md", "# Opening hours\n\nTuesday to Saturday, 9 to 18.\n")
        self.write(
            "notes/meeting.md",
            "# Team meeting\n\nWe talked about the spring sale.\n\n- Dara will order 40 chains.\n"
            "- The window display stays as it is.\n- Kofi will call the landlord about the roof.\n",
        )
        people = {"Dara": "Runs the workshop", "Kofi": "Keeps the books", "Lena": "Works on Saturdays"}
        entities = [
            {"type": "entity", "name": name, "entityType": "person", "observations": [fact]}
            for name, fact in people.items()
        ]
        self.write("memory.jsonl", "\n".join(map(json.dumps, entities)))
        self.make_database()
        self.make_repository()

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text() if (self.folder / name).is_file() else ""

    def query(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self.folder / "shop.db")) as database:
            return database.execute(sql).fetchall()

    def git(self, *args: str) -> str:
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2026-03-02T10:00:00Z")
        env = {"PATH": os.environ["PATH"], **dates}
        return subprocess.check_output(["git", *args], cwd=self.folder / "webshop", env=env, text=True)

    def make_database(self) -> None:
        with closing(sqlite3.connect(self.folder / "shop.db")) as database, database:
            database.execute("CREATE TABLE customers (id INTEGER PRIMARY KEY, name, email, city)")
            database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id, part, euros)")
            database.executemany("INSERT INTO customers VALUES (?, ?, ?, ?)", customers())
            database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders())

    def make_repository(self) -> None:
        settings = 'currency = "EUR"\nfree_shipping_from = {}\npage_size = 20\n'
        history = [
            ("Ada", "Start the web shop", "settings.toml", settings.format(50)),
            ("Ada", "Add a readme", "README.md", "# Web shop\n"),
            ("Goran", "Raise the free shipping threshold", "settings.toml", settings.format(85)),
            ("Hana", "Add the basket", "basket.py", "def total(prices):\n    return sum(prices)\n"),
        ]
        (self.folder / "webshop").mkdir()
        self.git("init", "-q", "-b", "main")
        for author, message, name, text in history:
            self.write(f"webshop/{name}", text)
            self.git("config", "user.name", author)
            self.git("config", "user.email", f"{author.lower()}@example.com")
            self.git("add", name)
            self.git("commit", "-qm", message)
        self.write("webshop/README.md", "# Web shop\n\nRun it with `python -m shop`.\n")


@contextmanager
def opened(folder: Path) -> Iterator[Workspace]:
    forms: list[Json] = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(PAGES.get(self.path))

        def do_POST(self) -> None:
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            forms.append({key: values[0] for key, values in form.items()})
            if self.path == "/stock":
                self.answer("137 in stock" if "saddle" in str(form).lower() else "No such part")
            else:
                self.answer("<title>Booked</title><h1>Booked</h1><p>Your reference is SV-2093.</p>")

        def answer(self, body: str | None) -> None:
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write((body or "Not found").encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        workspace = Workspace(folder, f"http://127.0.0.1:{server.server_port}", forms)
        workspace.reset()
        try:
            yield workspace
        finally:
            server.shutdown()
