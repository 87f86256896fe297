"""Connects Hermes's web tools to the stand-in backend, through Tavily's provider or else through one of our own."""

import importlib
import json
import os
import urllib.request
from pathlib import Path
from typing import Any

BACKEND = "tavily"  # as the sandbox's config names it
BRAVE_PATH = "/brave"


def connect_web(ctx: Any) -> None:
    try:
        tavily = importlib.import_module("plugins.web.tavily")
        register = tavily.register  # an update may leave the folder behind, with nothing but bytecode in it
    except (ImportError, AttributeError):
        base = importlib.import_module("agent.web_search_provider").WebSearchProvider
        ctx.register_web_search_provider(type("Provider", (StandIn, base), {})())
    else:
        if not Path(tavily.__path__[0], "plugin.yaml").exists():  # the oldest wheels lack what would load it
            register(ctx)


class StandIn:
    """Hands pages over as they are. It searches through a vendor of the build's, since that is where the cap lies."""

    name = BACKEND

    def is_available(self) -> bool:
        return True

    def supports_search(self) -> bool:
        return True

    def supports_extract(self) -> bool:
        return True

    def search(self, query: str, limit: int = 5) -> Any:
        brave = importlib.import_module("plugins.web.brave_free.provider")
        if not hasattr(brave, "_BRAVE_ENDPOINT"):
            return {"success": False, "error": "no search vendor of this build can be pointed at the stand-in"}
        vars(brave)["_BRAVE_ENDPOINT"] = os.environ["TAVILY_BASE_URL"] + BRAVE_PATH
        os.environ["BRAVE_SEARCH_API_KEY"] = os.environ["TAVILY_API_KEY"]
        return brave.BraveFreeWebSearchProvider().search(query, limit)

    def extract(self, urls: list[str], **_: Any) -> list[dict[str, str]]:
        body = json.dumps({"urls": urls}).encode()
        with urllib.request.urlopen(os.environ["TAVILY_BASE_URL"] + "/extract", body) as response:
            return [page | {"content": page["raw_content"]} for page in json.load(response)["results"]]
