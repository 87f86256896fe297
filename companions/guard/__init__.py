"""What Hermes loads."""

from typing import Any


def register(ctx: Any) -> None:
    from .hermes import host, reloading

    if earlier := reloading.running().get(reloading.key_for(host.home())):
        earlier.register_again(ctx)
    else:
        from .hermes.registration import Registration

        Registration(ctx).register()
