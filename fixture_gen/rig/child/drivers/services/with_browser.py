"""Runs turns beside a stand-in for a Camofox browser, in which every page has the case's `snapshot.txt`."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from .. import turns


class Browser(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        snapshot = Path("snapshot.txt").read_text(encoding="utf-8")
        body = json.dumps({"ok": True, "tabId": "tab", "snapshot": snapshot, "refsCount": 0}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET


def run(job: dict[str, Any]) -> dict[str, Any]:
    server = HTTPServer(("127.0.0.1", 0), Browser)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["CAMOFOX_URL"] = f"http://127.0.0.1:{server.server_port}"
    return turns.run(job)
