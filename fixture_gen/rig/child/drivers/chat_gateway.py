"""For testing plugins: a real gateway with a chat adapter that lives in this process.

An ask may name its `user` and a `group`. For each, it returns what the chat got: the last message as `reply`,
all `messages`, and the `uploads`.
"""

import asyncio
import importlib
import os
from collections.abc import Callable
from typing import Any

UPLOADS = (
    "send_document", "send_image", "send_image_file", "send_multiple_images", "send_animation", "send_video",
    "send_voice",
)  # fmt: skip


def run(job: dict[str, Any]) -> list[dict[str, Any]]:
    os.environ.update(GATEWAY_ALLOW_ALL_USERS="true", TELEGRAM_HOME_CHANNEL="home")
    importlib.import_module("cron")  # on 0.17, loading an adapter hides it behind a plugin of that name
    return asyncio.run(_converse(job["asks"]))


async def _converse(asks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    config, base, session, runner = (
        importlib.import_module(f"gateway.{name}") for name in ("config", "platforms.base", "session", "run")
    )
    platform, gateway = config.Platform.TELEGRAM, runner.GatewayRunner(config.GatewayConfig())
    messages: list[str] = []
    uploads: list[str] = []
    adapter = _adapter_class(base, messages.append, uploads.append)(config.PlatformConfig(enabled=True), platform)
    adapter.set_message_handler(gateway._handle_message)
    gateway.adapters[platform] = adapter
    shown = []
    for number, ask in enumerate(asks):
        user = ask.get("user", "user")
        chat = {"chat_id": ask.get("group", user), "chat_type": "group" if "group" in ask else "dm"}
        source = session.SessionSource(platform=platform, user_id=user, **chat)
        await adapter.handle_message(base.MessageEvent(text=ask["text"], source=source, message_id=str(number)))
        while unfinished := [task for task in adapter._background_tasks if not task.done()]:
            await asyncio.wait(unfinished)
        shown.append({"reply": messages[-1] if messages else "", "messages": messages[:], "uploads": uploads[:]})
        messages.clear()
        uploads.clear()
    return shown


def _adapter_class(base: Any, on_message: Callable[[str], None], on_upload: Callable[[str], None]) -> type:
    async def send(self: Any, chat_id: str, content: str, *_: Any, **__: Any) -> Any:
        on_message(content)
        return base.SendResult(success=True, message_id="sent")

    async def upload(self: Any, *arguments: Any, **named: Any) -> Any:
        on_upload(repr([*arguments, *named.values()]))
        return base.SendResult(success=True, message_id="uploaded")

    async def nothing(*_: Any, **__: Any) -> dict[str, Any]:
        return {}

    methods = dict.fromkeys(base.BasePlatformAdapter.__abstractmethods__, nothing)
    return type("Adapter", (base.BasePlatformAdapter,), methods | dict.fromkeys(UPLOADS, upload) | {"send": send})
