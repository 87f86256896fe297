"""The settings under `plugins.entries.offcuts-curator.settings`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

NAME = "offcuts-curator"
CHOICES = {"mode": ("off", "observe", "guard", "apply"), "provider": ("model", "typesafe", "openrouter", "custom")}
RANGES = {
    "timeout_seconds": (1, 120),
    "max_requests": (1, 500),
    "max_pairs": (1, 2_000),
    "top_k": (1, 20),
    "log_rows": (0, 100_000),
}


@dataclass
class Settings:
    mode: str = "observe"
    provider: str = "model"
    base_url: str = ""
    jev_model: str = ""
    key_env: str = ""
    allow_content_egress: bool = False
    timeout_seconds: int = 25
    max_requests: int = 50
    max_pairs: int = 100
    top_k: int = 5
    log_rows: int = 5_000
    problems: list[str] = field(default_factory=list)

    @property
    def may_judge(self) -> bool:
        return self.allow_content_egress and self.mode != "off"

    @property
    def guards(self) -> bool:
        return self.mode in ("guard", "apply")


def settings_from(given: Mapping[str, Any]) -> Settings:
    """A value that is not understood is named, and its default stands. No default writes or sends anything."""
    settings, names = Settings(), [each.name for each in fields(Settings)][:-1]
    for name, value in given.items():
        text = "off" if name == "mode" and value is False else str(value).strip()  # YAML reads a bare off as false
        if name in CHOICES and text.lower() in CHOICES[name]:
            setattr(settings, name, text.lower())
        elif name in RANGES and text.isdecimal() and len(text) < 9 and RANGES[name][0] <= int(text) <= RANGES[name][1]:
            setattr(settings, name, int(text))
        elif name == "allow_content_egress" and text.lower() in ("true", "false"):
            settings.allow_content_egress = text.lower() == "true"
        elif name in ("base_url", "jev_model", "key_env"):
            setattr(settings, name, text if value else "")
        elif name in names:
            wanted = (
                " or ".join(CHOICES.get(name, ())) or "from {} to {}".format(*RANGES[name])
                if name in CHOICES | RANGES
                else "true or false"
            )
            settings.problems.append(f"{name} must be {wanted}, so it is taken as {getattr(settings, name)}")
        else:
            settings.problems.append(f"there is no setting {name}")
    if any(each.startswith("provider ") for each in settings.problems):
        settings.allow_content_egress = False  # the consent was for another recipient
    return settings
