"""The web backend. It speaks the protocol of Tavily and, for builds without that vendor, of Brave's search."""

import time
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ...inputs.dye import Dye
from ...inputs.recipes import text_of
from ...script import Web
from ..probe.web import BRAVE_PATH
from .loopback import NOT_FOUND, Response

PREFIX = "/web"
HIT_COLOUR = "hit"
# A second vendor, which never fails. It speaks the protocol of Keenable's free search, under a prefix of its own.
SPARE = "/spare"
SPARE_SEARCH = f"{SPARE}/v1/search/public"


class WebBackend:
    def __init__(self, web: Web) -> None:
        self.log: list[dict[str, Any]] = []
        self._web = web

    def respond(self, path: str, body: Any) -> Response:
        action = path.removeprefix(PREFIX)
        if is_brave := action.startswith(f"{BRAVE_PATH}?"):
            query = dict(parse_qsl(urlsplit(action).query))
            action, body = "/search", {"query": query.get("q"), "max_results": int(query.get("count", 5))}
        if action not in ("/extract", "/search", SPARE_SEARCH) or not isinstance(body, dict):
            return NOT_FOUND
        asked = {key: body[key] for key in ("urls", "query", "max_results") if key in body}
        status = 200 if action == SPARE_SEARCH else self._web.status
        self.log.append({"path": action, "status": status, "body": asked})
        if status != 200:
            return Response.of_json({"detail": {"error": "scripted failure"}}, status)
        if is_brave:
            return Response.of_json({"web": {"results": self._hits(body, "description")}})
        if action == SPARE_SEARCH:
            return Response.of_json({"results": self._hits(body, "snippet")})
        return Response.of_json({"results": self._pages(body) if action == "/extract" else self._hits(body)})

    def _pages(self, body: dict[str, Any]) -> list[dict[str, str]]:
        time.sleep(max((self._web.slow.get(url, 0) for url in body["urls"]), default=0))
        known = [url for url in body["urls"] if url in self._web.pages]
        return [{"url": url, "title": "A page", "raw_content": text_of(self._web.pages[url])} for url in known]

    def _hits(self, body: dict[str, Any], text_key: str = "content") -> list[dict[str, str]]:
        tokens = Dye(min(self._web.hits, body.get("max_results", 5)), HIT_COLOUR).tokens()
        return [
            {"url": f"https://example.test/{number}", "title": "A page", text_key: token + self._web.snippet}
            for number, token in enumerate(tokens)
        ]
