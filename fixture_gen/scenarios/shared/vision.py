"""A model that can see on every build and wire, and the steps that give it images."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....host import wires
from ...inputs.images import Png
from ...measures import Measure
from ...measures.pictures import Images
from ...rig.sandbox import API_KEY, SERVER, WORK
from ...scenario import MODEL, WINDOW, Case, Role
from ...script import DONE, Ask, Fail, Reply, Step, call, together

WIRES = tuple(wires.WIRES)
RESIZING = ("PIL",)  # the packages without which Hermes leaves an image at its size
SMALL, OTHER = Png(40), Png(41)
BUSY = Fail(429, "slow down", headers={"Retry-After": "1"})
BLIND_MODEL = {"model.supports_vision": False, "agent.image_input_mode": "auto"}
# An image keeps only as much as holds its size. The rest is large, and depends on the machine's encoders.
HEADERS_ONLY = (
    (r"(iVBORw0KGgo[A-Za-z0-9+/]{21})[A-Za-z0-9+/=]+", r"\1"),
    (r"(/9j/[A-Za-z0-9+/]{220})[A-Za-z0-9+/=]+", r"\1"),
)
HELPERS = {
    f"auxiliary.{task}.{key}": value
    for task in ("vision", "compression")
    for key, value in {"provider": "custom", "base_url": f"{SERVER}/v1", "api_key": API_KEY, "model": MODEL}.items()
}


def seeing(
    images: Sequence[Png],
    script: Sequence[Any],
    measures: Sequence[Measure],
    wire: str = "chat",
    config: dict[str, Any] | None = None,
    **options: Any,
) -> Case:
    settings = {"model.supports_vision": True, "agent.image_input_mode": "native", **HELPERS, **(config or {})}
    defaults: dict[str, Any] = {
        "files": {image.name: image for image in images},
        **_known_provider(wire, sees=settings["model.supports_vision"]),
        "toolsets": ("vision",),
        "driver": "attachments",
        "scrub": HEADERS_ONLY,
    }
    return Case("", script, measures, config=settings, wire=wire, **defaults | options)


def seen_over(case: Case, wire: str) -> Case:
    """The same case of a model that can see, on another wire."""
    return replace(case, wire=wire, **_known_provider(wire, sees=True))


def _known_provider(wire: str, *, sees: bool) -> dict[str, Any]:
    """The oldest builds send pixels only to a provider that they know, for a model in their cached list."""
    provider = "anthropic" if wire == "anthropic" else "openai"
    inputs = ["text", "image"] if sees else ["text"]
    model = {"id": MODEL, "tool_call": True, "modalities": {"input": inputs}, "limit": {"context": WINDOW}}
    models = json.dumps({provider: {"id": provider, "models": {MODEL: model}}})
    return {"home": {"models_dev_cache.json": models}, "agent": {"provider": provider}}


def load(*images: Png, question: str = "What is it?") -> Reply:
    return together(*(call("vision_analyze", image_url=f"{WORK}/{image.name}", question=question) for image in images))


def attach(*images: Png, text: str = "Look.", **options: Any) -> Step:
    return Ask(text, {"attach": [f"{WORK}/{image.name}" for image in images], **options})


def one_loaded(wire: str = "chat") -> Case:
    return seeing([SMALL], [load(SMALL)], [Images([SMALL], call=1)], wire).named("one loaded image", Role.WITNESS)


def one_attached(wire: str = "chat", **options: Any) -> Case:
    case = seeing([SMALL], [attach(SMALL, **options), DONE], [Images([SMALL])], wire)
    return case.named("one attached image", Role.WITNESS)
