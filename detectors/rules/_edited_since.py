"""Watches files that went into the system prompt, for what is added to them between two turns."""

from collections.abc import Callable, Iterable, Iterator

from ..events import Hook
from ..findings import Cut
from ..machine import Machine
from ..rule import Check, on_found, on_hook
from ._rules_files import new_prompt, read_rules


class Watched:
    """Holds hashes, so that no text outlasts a turn."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self.known = set(map(hash, pieces))
        self.missing: set[int] = set()


def on_additions(key: str, paths: Callable[[str, Machine], Iterable[str]], between: str, unit: str) -> list[Check]:
    """Reports a file once it has pieces, parted by `between`, that the prompt in use was built without."""

    def pieces_of(path: str, hook: Hook) -> set[str]:
        return {piece.strip() for piece in read_rules(hook.machine, path).split(between)} - {""}

    def watch(prompt: str, hook: Hook) -> tuple[()]:
        hook.turn_memory.pop(key, None)  # a prompt that was built anew has the additions
        files = {path: pieces_of(path, hook) for path in paths(prompt, hook.machine)}
        hook.memory[key] = {path: Watched(pieces) for path, pieces in files.items() if _holds(prompt, pieces)}
        return ()

    def compare(hook: Hook) -> tuple[()]:
        for path, watched in hook.memory.get(key, {}).items():
            now = set(map(hash, pieces_of(path, hook)))
            added, watched.known = now - watched.known, now
            watched.missing = (watched.missing | added) & now
            if added:
                cut = Cut(len(now - watched.missing), len(now), unit, subject=path)
                hook.turn_memory.setdefault(key, []).append(cut)
        return ()

    def accept(hook: Hook) -> tuple[()]:
        """The model knows of what it wrote itself."""
        for path, watched in hook.memory.get(key, {}).items():
            watched.known = set(map(hash, pieces_of(path, hook)))
        return ()

    def report(hook: Hook) -> Iterator[Cut]:
        yield from hook.turn_memory.pop(key, ())

    return [
        on_hook(compare, "pre_llm_call"),
        *on_found(new_prompt, watch, "pre_api_request"),
        on_hook(report, "post_api_request"),
        on_hook(accept, "post_llm_call"),
    ]


def _holds(prompt: str, pieces: set[str]) -> bool:
    """Most of them: Hermes leaves out a file's front matter."""
    lines = set(map(str.strip, prompt.split("\n")))
    return 2 * sum(piece.partition("\n")[0].strip() in lines for piece in pieces) > len(pieces)
