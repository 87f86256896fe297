"""Limits of the web tools that have no detector."""

from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="web-inline-images",
        title="Images embedded in a page are replaced by a placeholder",
        topic="web",
        told=Told.MODEL,
        happens="web_extract removes each base64 image from a page and leaves `[BASE64_IMAGE_REMOVED]`, or on later "
        "builds `[IMAGE: alt text]`. A chart that exists only in that form never reaches the model.",
        fix="ask the agent to open the page in the browser and look at it.",
        builds="0.13 to 0.22",
        no_detector="The placeholder is plain text with no size or position to check, so a page that contains the "
        "same words gives the same result.",
    ),
    Reference(
        id="web-extract-rescue",
        aliases=["web_extract.silent_keyless_rescue"],
        title="A failed web_extract is fetched again by a free vendor",
        topic="web",
        told=Told.NOBODY,
        happens="When the configured backend fails for every URL of a call, Hermes sends the URLs to a free vendor "
        "and returns its pages as an ordinary success.",
        fix="set `web.keyless_rescue` to false.",
        builds="0.20 to 0.22",
        no_detector="Hermes removes its own record of the rescue from the result before any hook sees it.",
    ),
    Reference(
        id="web-cached-result",
        aliases=["web.cache_served_silently"],
        title="A repeated search or fetch is answered from a cache",
        topic="web",
        told=Told.NOBODY,
        happens="For 20 minutes the same query or URL gets the earlier answer, with nothing to show its age. A model "
        "that checks a page again sees no change.",
        fix="lower `web.cache_ttl_minutes`, or set `web.cache_enabled` to false.",
        builds="0.20 to 0.22",
        no_detector="A cached answer is the same as a fresh one from a page that has not changed.",
    ),
    Reference(
        id="web-passages-only",
        aliases=["web_extract.perplexity_snippets"],
        title="The Perplexity backend returns passages in place of a page",
        topic="web",
        told=Told.NOBODY,
        happens="With Perplexity as the extract backend, web_extract returns selected passages joined by ellipses, "
        "in the field where other backends put the whole page.",
        fix="set `web.extract_backend` to another backend.",
        builds="0.21 to 0.22",
        no_detector="The vendor makes the cut, and the result names neither the vendor nor the size of the page.",
    ),
    Reference(
        id="web-thin-page",
        aliases=["web_extract.thin_content_success"],
        title="A page behind scripts or a bot check arrives as a short success",
        topic="web",
        told=Told.NOBODY,
        happens="Whatever text the backend returns counts as the page, even a cookie banner or a request to turn on "
        "JavaScript.",
        fix="ask the agent to open that page in the browser.",
        builds="0.13 to 0.22",
        no_detector="Nothing in the result tells it from a page that really is short.",
    ),
    Reference(
        id="web-provider-side-search",
        aliases=["native-web-search-swap"],
        title="The model's provider can take over web_search",
        topic="web",
        told=Told.NOBODY,
        happens="On the Responses APIs of xAI and OpenAI, Hermes can swap its web_search tool for the provider's own. "
        "The search then runs on the provider's side, and its results never pass through Hermes's tools.",
        fix="set `web.search_backend` to one of Hermes's own backends.",
        builds="0.17 to 0.22 for xAI; 0.21 to 0.22 for OpenAI",
        no_detector="No tool hook fires for such a search, so a plugin cannot tell what it found or left out.",
    ),
]
