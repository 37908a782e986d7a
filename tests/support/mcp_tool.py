"""An MCP server on standard input with one tool, `order`, which leaves its arguments in `order.json`."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"items": {"type": "string"}, "count": {"type": "integer"}}}


def result(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "shop", "version": "1"}, "capabilities": {"tools": {}}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method == "tools/list":
        return {"tools": [{"name": "order", "description": "Places an order", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        Path("order.json").write_text(json.dumps(params["arguments"]))
        return {"content": [{"type": "text", "text": "Ordered."}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = result(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer}), flush=True)
