"""Asks a Jev endpoint."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from ..errors import CuratorError
from ..settings import Settings

MOST_BYTES, MOST_ATTEMPTS, FIRST_PAUSE = 2_000_000, 4, 0.5


class Route(NamedTuple):
    url: str
    model: str
    key_name: str


PRESETS = {
    "typesafe": Route("https://api.typesafe.ai/v1/systemone", "jev-latest", "TYPESAFE_API_KEY"),
    "openrouter": Route("https://openrouter.ai/api/alpha/decisions", "~typesafe/jev-latest", "OPENROUTER_API_KEY"),
}


def route_of(settings: Settings) -> Route:
    """A preset ignores `base_url` and `key_env`, and a custom endpoint gets no preset's key."""
    route = PRESETS.get(settings.provider) or Route(settings.base_url, "jev-latest", settings.key_env)
    host_of(route.url)
    return route._replace(model=settings.jev_model or route.model)


def host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if (
            parts.scheme == "https"
            and parts.hostname
            and parts.port in (None, 443)
            and not set(url) & set("@?# \t\r\n")
        ):
            return parts.hostname
    except ValueError:
        pass
    raise CuratorError("an endpoint must be an https address on port 443, with no user, query or fragment")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def asker(route: Route, key: str) -> Callable[[Mapping[str, Any], Mapping[str, Any], float], Any]:
    if route.key_name and not key:
        raise CuratorError(f"{route.key_name} is not set in this profile")
    if not (key.isascii() and key.isprintable()):
        raise CuratorError(f"{route.key_name} holds a character that no key has")
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def ask(state: Mapping[str, Any], questions: Mapping[str, Any], seconds: float) -> Any:
        body = json.dumps({"model": route.model, "state": state, "questions": questions}).encode()
        try:
            answers = json.loads(_post(route.url, body, headers, time.monotonic() + seconds))["answers"]
            return {name: answers[name][question["type"]] for name, question in questions.items()}
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise CuratorError("the endpoint's answer does not fit the questions") from error

    return ask


def _post(url: str, body: bytes, headers: dict[str, str], deadline: float) -> bytes:
    opener, status = urllib.request.build_opener(_NoRedirects), 0
    for attempt in range(MOST_ATTEMPTS):
        try:
            with opener.open(
                urllib.request.Request(url, body, headers), timeout=max(deadline - time.monotonic(), 0.01)
            ) as response:
                if len(content := response.read(MOST_BYTES + 1)) > MOST_BYTES:
                    raise CuratorError("the endpoint's answer is over 2 MB")
                return bytes(content)
        except urllib.error.HTTPError as error:
            with error:
                status, target, wait = (
                    error.code,
                    error.headers.get("Location", ""),
                    error.headers.get("Retry-After", ""),
                )
        except (OSError, http.client.HTTPException) as error:
            raise CuratorError(f"the endpoint could not be reached ({getattr(error, 'reason', error)})") from error
        if status in (307, 308) and urlsplit(urljoin(url, target)).hostname == host_of(url):
            host_of(url := urljoin(url, target))
            continue
        pause = int(wait[:6]) if wait.isdecimal() else FIRST_PAUSE * 2**attempt
        if (status != 429 and status < 500) or attempt + 1 == MOST_ATTEMPTS or time.monotonic() + pause > deadline:
            break
        time.sleep(pause)
    raise CuratorError(f"the endpoint answered {status}" + ", a redirect that is not followed" * (300 <= status < 400))
