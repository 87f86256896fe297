"""Whether the text of a `config.yaml` has Hermes load the guard."""

import functools
import re
import sys

from ..table import NAME

COMMENT = re.compile(rb"(?m)^[ \t]*#.*")


def names_the_guard(settings: bytes) -> bool:
    """It is quick, and needs no parser. Of two blocks with one name, the last counts."""
    return NAME.encode() in re.split(rb"(?m)^plugins *:", COMMENT.sub(b"", settings))[-1]


def switches_it_off(before: bytes, after: bytes) -> bool:
    """Or changes what is said of it, such as who its owners are."""
    was, now = (COMMENT.sub(b"", each).count(NAME.encode()) for each in (before, after))
    return bool(was) and (was != now or disables_it(before, after))


def disables_it(before: bytes, after: bytes) -> bool:
    return NAME.encode() in before and not _enables_it(after) and _enables_it(before)


@functools.lru_cache(maxsize=4)
def _enables_it(settings: bytes) -> bool:
    """By Hermes's own parser, where that is loaded. With settings that it cannot read, Hermes loads no plugin."""
    if not (parser := getattr(sys.modules.get("hermes_cli.config"), "yaml", None)):
        return names_the_guard(settings)
    try:
        plugins = parser.safe_load(settings)["plugins"]
        return NAME in str(plugins["enabled"]) and NAME not in str(plugins.get("disabled"))
    except Exception:
        return False
