"""What Hermes loads."""

from typing import Any


def register(ctx: Any) -> None:
    from .hermes import host, reloading
    from .homes import root_of

    if earlier := reloading.running().get(root_of(host.home())):
        earlier.register_again(ctx)
    else:
        from .hermes.registration import Registration

        Registration(ctx).register()
