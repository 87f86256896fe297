"""The session of `certify`: the asks, then each command of the plugin's, `/new`, and its imports of Hermes.

The first ask's option `imports` lists those as [module, name].
"""

import importlib
from typing import Any

from ... import watcher
from .cli_session import Shell


def run(job: dict[str, Any]) -> None:
    _stop_detaching_subagents()
    shell = Shell(job)
    for ask in job["asks"]:
        shell.ask(ask["text"])
    for name in dict.fromkeys(each["name"] for each in watcher.registered if each["kind"] == "command"):
        shell.ask("/" + name.strip().lstrip("/").replace(" ", "-"))
    shell.ask("/new")
    shell.leave()
    for module, name in job["asks"][0]["imports"]:
        try:
            _resolve(module, name)
        except (Exception, SystemExit) as error:
            lacking = getattr(error, "name", None) or module
            watcher.log("unresolved", module=module, name=name, lacking=lacking, **watcher.failure(error))


def _resolve(module: str, name: str) -> None:
    if not hasattr(importlib.import_module(module), name or "__name__"):
        importlib.import_module(f"{module}.{name}")


def _stop_detaching_subagents() -> None:
    """Nothing here would take a report that comes after its turn."""
    context = importlib.import_module("gateway.session_context")
    if hasattr(context, "async_delivery_supported"):
        vars(context)["async_delivery_supported"] = lambda: False
