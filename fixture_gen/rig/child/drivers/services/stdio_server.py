"""Not a driver: the MCP server that `with_mcp` has Hermes start. Its one tool returns a file, and any images."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

ARGUMENTS = {"path": {"type": "string"}, "images": {"type": "array", "items": {"type": "string"}}}
SCHEMA = {"type": "object", "properties": ARGUMENTS, "required": ["path"]}


def image_block(name: str) -> dict[str, str]:
    data = base64.b64encode(Path(__file__).with_name(name).read_bytes()).decode()
    return {"type": "image", "mimeType": "image/png", "data": data}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "dye", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": [{"name": "read", "description": "Returns a file.", "inputSchema": SCHEMA}]}}
    if method == "tools/call":
        text = Path(__file__).with_name(params["arguments"]["path"]).read_text(encoding="utf-8")
        images = map(image_block, params["arguments"].get("images", ()))
        return {"result": {"content": [{"type": "text", "text": text}, *images]}}
    return {"result": {}} if method == "ping" else {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
