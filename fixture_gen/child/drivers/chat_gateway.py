"""For testing plugins: a real gateway with a chat adapter that lives in this process. An ask names its `user`."""

import asyncio
import importlib
import os
from typing import Any


def run(job: dict[str, Any]) -> list[dict[str, str]]:
    os.environ.update(GATEWAY_ALLOW_ALL_USERS="true", TELEGRAM_HOME_CHANNEL="home")
    importlib.import_module("cron")  # on 0.17, loading an adapter hides it behind a plugin of that name
    return asyncio.run(_converse(job["asks"]))


async def _converse(asks: list[dict[str, Any]]) -> list[dict[str, str]]:
    config, base, session, runner = (
        importlib.import_module(f"gateway.{name}") for name in ("config", "platforms.base", "session", "run")
    )
    platform, gateway = config.Platform.TELEGRAM, runner.GatewayRunner(config.GatewayConfig())
    sent: list[str] = []

    async def send(self: Any, chat_id: str, content: str, *_: Any, **__: Any) -> Any:
        sent.append(content)
        return base.SendResult(success=True, message_id=str(len(sent)))

    async def nothing(*_: Any, **__: Any) -> dict[str, Any]:
        return {}

    methods = dict.fromkeys(base.BasePlatformAdapter.__abstractmethods__, nothing) | {"send": send}
    adapter = type("Adapter", (base.BasePlatformAdapter,), methods)(config.PlatformConfig(enabled=True), platform)
    gateway.adapters[platform] = adapter
    shown = []
    for number, ask in enumerate(asks):
        source = session.SessionSource(platform=platform, chat_id=ask["user"], user_id=ask["user"], chat_type="dm")
        event = base.MessageEvent(text=ask["text"], source=source, message_id=str(number))
        reply = await asyncio.create_task(gateway._handle_message(event))  # a task each, as an adapter makes
        shown.append({"reply": str(reply or (sent[-1] if sent else ""))})
        sent.clear()
    return shown
