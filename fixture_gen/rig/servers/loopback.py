"""The HTTP server on loopback behind which the stand-ins answer."""

import contextlib
import json
import socketserver
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any


@dataclass(frozen=True)
class Response:
    status: int  # 0 closes the connection without an answer
    body: str
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_json(cls, value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> "Response":
        return cls(status, json.dumps(value), {"Content-Type": "application/json", **(headers or {})})


NOT_FOUND = Response.of_json({"error": {"message": "not scripted"}}, 404)
Responder = Callable[[str, Any], Response]  # path and JSON body, which is None for a GET


class Loopback(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond: Responder = lambda path, body: NOT_FOUND
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Loopback
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the Hermes on the other end was ended
            super().handle()

    def do_GET(self) -> None:
        self._send(self.server.respond(self.path, None))

    def do_POST(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            self._send(NOT_FOUND)
        else:
            self._send(self.server.respond(self.path, body))

    def _send(self, response: Response) -> None:
        if not response.status:
            return
        body = response.body.encode()
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
