"""What `hermes plugins install` loads."""

from typing import Any


def register(ctx: Any) -> None:
    # Not at the top: pytest imports this file without a package around it.
    from .plugin import register as register_plugin

    register_plugin(ctx)
