"""The parts of /limits that change a setting. Without a value, each says what it is now."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...base.errors import OffcutsError
from ...commands.shared.output import counted, wrapped
from ...detectors.catalogue import find_limit
from ...detectors.rule import Rule
from ..store.hits import Hit
from ..store.settings import CARD_MODES, load_settings, save_settings
from .asking import Asking

ON_OFF = {"on": True, "off": False}
EFFECTS: dict[tuple[str, object], str] = {
    ("cards", "auto"): "Cards show in the CLI, the TUI and Desktop, and not in chats.",
    ("cards", "on"): "Cards show in chats too, where everyone in a group sees them.",
    ("cards", "off"): "No cards. Hits are still logged.",
    ("notes", True): "The model gets a note where Hermes tells nobody of a cut.",
    ("notes", False): "No tool result is changed.",
    ("sheet", True): "New sessions get the limits sheet.",
    ("sheet", False): "New sessions get no limits sheet. A running one keeps its prompt.",
    ("strict", True): "Only rules that are verified on this very build give cards and notes.",
    ("strict", False): "Rules that are verified on another build speak too, marked as unchecked.",
}


def cards(asking: Asking, words: Sequence[str]) -> str:
    return _switch(asking, "cards", {mode: mode for mode in CARD_MODES}, words)


def notes(asking: Asking, words: Sequence[str]) -> str:
    return _switch(asking, "notes", ON_OFF, words)


def sheet(asking: Asking, words: Sequence[str]) -> str:
    state = _switch(asking, "sheet", ON_OFF, words)
    return state if words else f"{state}\n\n{asking.runtime.sheet()}".strip()


def strict(asking: Asking, words: Sequence[str]) -> str:
    return _switch(asking, "strict", ON_OFF, words)


def mute(asking: Asking, words: Sequence[str]) -> str:
    settings, (rules, causes) = load_settings(asking.home), _named(asking, words)
    state = _set_muted(asking, {*settings.muted, *rules}, {*settings.muted_causes, *causes})
    undo = f"`{asking.command} unmute {' '.join(words)}` undoes that, and later `unmute all`."
    return wrapped(f"No more cards for {_in_words(causes)}, in any session. {undo} {state}" if causes else state)


def unmute(asking: Asking, words: Sequence[str]) -> str:
    if list(words) == ["all"]:
        return _set_muted(asking, set(), set())
    settings, (rules, causes) = load_settings(asking.home), _named(asking, words)
    state = _set_muted(asking, set(settings.muted) - rules, set(settings.muted_causes) - causes.keys())
    return wrapped(f"Cards are back for {_in_words(causes)}. {state}" if causes else state)


def _in_words(causes: Mapping[str, Hit]) -> str:
    return ", ".join(" on ".join(filter(None, [hit.rule, hit.label])) for hit in causes.values())


def _named(asking: Asking, words: Sequence[str]) -> tuple[set[str], dict[str, Hit]]:
    """Rules by their ids, and causes by the numbers of their hits."""
    numbers = [word for word in words if word.strip("[]#").isdecimal()]
    causes = {hit.lasting_cause: hit for hit in (asking.hit_numbered([number]) for number in numbers)}
    return _rule_ids(asking, [word for word in words if word not in numbers]), causes


def _switch(asking: Asking, name: str, choices: dict[str, Any], words: Sequence[str]) -> str:
    settings = load_settings(asking.home)
    if words:
        if len(words) > 1 or words[0].lower() not in choices:
            raise OffcutsError(f"`{asking.command} {name}` takes {' or '.join(choices)}.")
        settings = replace(settings, **{name: choices[words[0].lower()]})
        save_settings(asking.home, settings)
    value = getattr(settings, name)
    word = next(word for word, choice in choices.items() if choice == value)
    return wrapped(f"{name} {word}. {EFFECTS[name, value]}")


def _rule_ids(asking: Asking, words: Sequence[str]) -> set[str]:
    limits = [find_limit(word, f"{asking.command} topics") for word in words]
    if undetected := [limit.id for limit in limits if not isinstance(limit, Rule)]:
        raise OffcutsError(f"{undetected[0]} has no detector, so it never speaks.")
    return {limit.id for limit in limits}


def _set_muted(asking: Asking, rules: set[str], causes: set[str]) -> str:
    settings = load_settings(asking.home)
    if (rules, causes) != (set(settings.muted), set(settings.muted_causes)):
        save_settings(asking.home, replace(settings, muted=sorted(rules), muted_causes=sorted(causes)))
    muted = [*sorted(rules), *[f"{counted(len(causes), 'cause')} (one limit on one source)"] * bool(causes)]
    return f"Muted: {', '.join(muted)}. Their hits are still logged." if muted else "Nothing is muted."
