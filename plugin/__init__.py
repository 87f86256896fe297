"""The Hermes adapter: hooks, delivery of cards and notes, the ledger and /limits."""

from typing import Any


def register(ctx: Any) -> None:
    from .registration import Registration

    Registration(ctx).register()
