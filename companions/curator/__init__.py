"""What Hermes loads."""

from typing import Any


def register(ctx: Any) -> None:
    from .hermes.registration import Registration

    Registration(ctx).register()
