"""Runs turns whose messages can carry images.

An ask's options: `attach`, a list of paths; `surface`, whose routing they go through; `resume`, to start afresh from
the session store.
"""

import asyncio
import importlib
import inspect
import os
from pathlib import Path
from typing import Any

from .turns import new_agent, open_store

DESCRIBERS = {
    "cli": ("cli", "HermesCLI", "_preprocess_images_with_vision"),
    "gateway": ("gateway.run", "GatewayRunner", "_enrich_message_with_vision"),
}
TUI_WORDERS = ("_build_image_ref_message", "_enrich_with_attached_images")  # newer, older


def run(job: dict[str, Any]) -> None:
    prepare(job)
    agent, history = new_agent(job), None
    for ask in job["asks"]:
        if ask.get("resume"):
            agent, history = new_agent(job), open_store(job).get_messages_as_conversation(agent.session_id)
        outcome = agent.run_conversation(message_of(agent, ask), conversation_history=history, task_id="task")
        history = outcome.get("messages")


def prepare(job: dict[str, Any]) -> None:
    # Hermes would try to download its list of models again if the case's copy looked old.
    for models in Path(os.environ["HERMES_HOME"]).glob("models_dev_cache.json"):
        models.touch()
    if "delegation" in job["toolsets"]:
        _wait_for_subagents()


def message_of(agent: Any, ask: dict[str, Any]) -> Any:
    if not ask.get("attach"):
        return ask["text"]
    from agent.image_routing import build_native_content_parts, decide_image_input_mode
    from hermes_cli.config import load_config

    if (surface := ask.get("surface")) == "tui":
        if decide_image_input_mode(agent.provider, agent.model, load_config()) == "text":
            return _tui_worder()(ask["text"], ask["attach"])
    elif surface:
        module, owner, method = DESCRIBERS[surface]
        host = getattr(importlib.import_module(module), owner)
        describe = getattr(object.__new__(host), method)
        if decide_image_input_mode(agent.provider, agent.model, load_config()) == "text":
            paths = [Path(path) if surface == "cli" else path for path in ask["attach"]]
            described = describe(ask["text"], paths)
            return asyncio.run(described) if inspect.iscoroutine(described) else described
    return build_native_content_parts(ask["text"], ask["attach"])[0]


def _tui_worder() -> Any:
    try:
        backend = vars(importlib.import_module("tui_gateway.server"))
    except NameError:  # one repackaging's server cannot be imported on this Python, and would lend the name `Path`
        (backend := vars(importlib.import_module("tui_gateway.session_history")))["Path"] = Path
    return next(backend[name] for name in TUI_WORDERS if name in backend)


def _wait_for_subagents() -> None:
    """Say that nothing can be delivered later, as a one-shot run does. Subagents then finish inside their call."""
    context = importlib.import_module("gateway.session_context")
    if hasattr(context, "declare_stateless_channel"):
        context.declare_stateless_channel()
    elif hasattr(context, "async_delivery_supported"):
        context.set_session_vars(async_delivery=False)
