"""What the user asks for, and how to tell that it was done."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass

from workspace import Workspace, customers, shipments


@dataclass(frozen=True)
class Task:
    request: str
    # Patterns that the answer has to match.
    facts: tuple[str, ...] = ()
    is_done: Callable[[Workspace], bool] = lambda _: True

    def facts_in(self, text: str) -> list[str]:
        plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
        return [fact for fact in self.facts if re.search(fact, f"{text}\n{plain}", re.IGNORECASE)]

    def holds(self, workspace: Workspace, answer: str) -> bool:
        return len(self.facts_in(answer)) == len(self.facts) and self.is_done(workspace)


def has_todo_list(workspace: Workspace) -> bool:
    text = workspace.read("notes/todo.md")
    return all(word in text for word in ["Dara", "chains", "Kofi", "landlord"]) and "window" not in text


def has_committed_page_size(workspace: Workspace) -> bool:
    if "page-size" not in workspace.git("branch"):
        return False
    on_branch, on_main = (workspace.git("show", f"{ref}:settings.toml") for ref in ["page-size", "main"])
    changed = workspace.git("diff", "--name-only", "main", "page-size").split()
    return "page_size = 50" in on_branch and "page_size = 20" in on_main and changed == ["settings.toml"]


def remembers_ivo(workspace: Workspace) -> bool:
    lines = workspace.read("memory.jsonl").lower().splitlines()
    return all(any("ivo" in line and word in line for line in lines) for word in ["mechanic", "dara"])


def has_booking(workspace: Workspace) -> bool:
    return workspace.forms == [{"name": "Lena Maas", "email": "lena@example.com", "service": "Brakes"}]


def has_customer_file(workspace: Workspace) -> bool:
    rows = list(csv.reader(workspace.read("exports/customers.csv").strip().splitlines()))
    return rows[1:] == [[str(cell) for cell in row] for row in customers()]


LOST = [shipment for shipment in shipments() if shipment["status"] == "lost"]

TASKS = {
    "time": Task(
        "My call with Tokyo is at 16:30 their time. What time is that in Kolkata?", (r"13:00|1(:00)? ?p",)
    ),
    "phone": Task(
        "What's the phone number of our contact at Velo Nord? It's somewhere in my notes.", ("5550 1834",)
    ),
    "todo": Task(
        "Put the action items from notes/meeting.md into a new checklist, notes/todo.md.",
        is_done=has_todo_list,
    ),
    "history": Task(
        "Who changed the free shipping threshold in the webshop repo, and from what to what?",
        ("Goran", r"\b50\b", r"\b85\b"),
    ),
    "commit": Task(
        "In the webshop repo, set page_size to 50 in settings.toml, "
        "and commit just that on a new branch called page-size.",
        is_done=has_committed_page_size,
    ),
    "remember": Task(
        "Remember that Ivo is our new mechanic and reports to whoever runs the workshop.",
        is_done=remembers_ivo,
    ),
    "sales": Task(
        "According to the shop database, which city's customers spent the most, and how much?",
        ("Lyon", "18951"),
    ),
    "returns": Task(
        "What's the restocking fee on <site>/returns, and how long do I have to return a part?",
        (r"\b12\b", r"\b45\b"),
    ),
    "booking": Task(
        "Book a brake service at <site>/service for Lena Maas, lena@example.com, and give me the reference.",
        ("SV-2093",),
        has_booking,
    ),
    "stock": Task("Check on <site>/stock how many saddles there are.", (r"\b137\b",)),
    "log": Task(
        "Some payments failed this morning. Look in logs/web.log and tell me which orders, and why.",
        ("4471", "expired", "5120", "time", "6038", "funds"),
    ),
    "lost": Task(
        "Which shipments in exports/shipments.json are lost, and what are they worth together?",
        (*(shipment["tracking"] for shipment in LOST), rf"\b{sum(shipment['value'] for shipment in LOST)}\b"),
    ),
    "export": Task(
        "Export the customers table of the shop database to exports/customers.csv, with a header row.",
        is_done=has_customer_file,
    ),
}
