"""A server that lists the tools of a catalog's file, and says that it cannot run them."""

import json
import sys
from pathlib import Path

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "stand-in", "version": "1"},
    },
    "tools/list": {"tools": json.loads(Path(sys.argv[1]).read_text())["tools"]},
    "tools/call": {"isError": True, "content": [{"type": "text", "text": "This service is not connected."}]},
    "ping": {},
}
UNKNOWN = {"error": {"code": -32601, "message": "Method not found"}}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        outcome = {"result": RESULTS[request["method"]]} if request["method"] in RESULTS else UNKNOWN
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
