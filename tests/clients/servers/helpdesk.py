"""A server of the official Python SDK, whose schemas come from pydantic."""

from enum import StrEnum

from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("helpdesk", log_level="ERROR")


class Priority(StrEnum):
    LOW = "low"
    URGENT = "urgent"


class Contact(BaseModel):
    name: str
    email: str | None = None


@server.tool()
def search_tickets(
    query: str, status: str | None = None, assignee: str | None = None, limit: int = 20
) -> str:
    """Search tickets by their text.

    Args:
        query: Words to look for.
        status: One of open, pending or closed.
        assignee: Only this agent's tickets.
        limit: How many to return, at most 100.
    """
    return f"{query} {status} {assignee} {limit}"


@server.tool()
def create_ticket(
    subject: str, requester: Contact, priority: Priority | None = None, tags: list[str] | None = None
) -> str:
    """Open a ticket for a customer."""
    return f"{subject} {requester.name} {priority} {tags}"


@server.tool()
def add_comment(ticket_id: int, body: str, is_public: bool = True, author_id: int | None = None) -> str:
    """Add a comment to a ticket. A public one is mailed to the customer."""
    return f"{ticket_id} {body} {is_public} {author_id}"


if __name__ == "__main__":
    server.run()
