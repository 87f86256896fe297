"""Follows the system prompt, and the files that went into it."""

from typing import NamedTuple

from ....base.values import mapping, string, text_in
from ....host.machine import Machine
from ....host.wires import PROMPT_ROLES
from ...parsing.rules_files import (
    BETWEEN_ENTRIES,
    MEMORIES,
    MOST_BYTES,
    NAMES,
    SOUL,
    body_of,
    memory_path,
    path_of,
    tidied,
)
from ...parsing.unreadable_files import unreadable_files
from ..changes import Change
from ..view.filling import Filler
from ..view.view import PROMPT
from .exchanges import SUBAGENT_TASKS
from .tracker import Payload, Tracker


class PromptChanged(NamedTuple):
    prompt: str
    machine: Machine


class PromptFileGrew(NamedTuple):
    """A file has gained lines, or entries if it is a memory, that the prompt in use was built without."""

    path: str
    is_memory: bool
    in_prompt: int
    total: int
    added: int  # how many of those that it lacks are new


class FileUnreadable(NamedTuple):
    """A file that belongs in the prompt is not in it, and it or its neighbour is not UTF-8."""

    path: str
    chars: int
    faulty: str  # the path of the file with the bad byte
    byte: int
    line: int


class Watched:
    """Holds hashes, so that no text outlasts a turn."""

    def __init__(self, text: str, *, is_memory: bool) -> None:
        self.is_memory = is_memory
        self.version = hash(text)
        self.known = set(map(hash, self.pieces_of(text)))
        self.missing: set[int] = set()  # added since the prompt was built
        self.cut: set[int] = set()  # left out when it was built

    def pieces_of(self, text: str) -> set[str]:
        pieces = tidied(text).split(BETWEEN_ENTRIES) if self.is_memory else body_of(tidied(text)).split("\n")
        return set(map(str.strip, pieces)) - {""}


class PromptTracker(Tracker):
    def begin_session(self) -> None:
        self._prompt: int | None = None
        self._hook_has_it = False
        self._is_the_users = False  # no other agent is given the memories
        self._lines: set[int] = set()  # of the files, those that are in the prompt
        self._watched: dict[str, Watched] = {}

    def begin_turn(self) -> None:
        self._grown: list[PromptFileGrew] = []

    def pre_llm_call(self, payload: Payload, change: Change | None) -> None:
        for path, watched, added in self._read_again():
            if added:
                watched.missing = (watched.missing | added) & watched.known
                total, new = len(watched.known), len(watched.missing)
                lacking = len((watched.missing | watched.cut) & watched.known)
                self._grown.append(PromptFileGrew(path, watched.is_memory, total - lacking, total, new))

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        prompt = prompt_in(payload)
        self._hook_has_it, task_id = bool(prompt), string(payload.get("task_id"))
        self._is_the_users = payload.get("platform") not in ("subagent", "cron") and not task_id.startswith(
            SUBAGENT_TASKS
        )
        self._take(prompt)

    def llm_execution(self, payload: Payload, change: Change | None) -> None:
        if not self._hook_has_it:
            self._take(prompt_in(payload))

    def stored_prompt(self, payload: Payload, change: Change | None) -> None:
        self.llm_execution(payload, change)

    def post_api_request(self, payload: Payload, change: Change | None) -> None:
        """Only now is it sure that the prompt was not built anew."""
        while self._grown:
            self.emit(self._grown.pop(0))

    def post_llm_call(self, payload: Payload, change: Change | None) -> None:
        self._read_again()  # the model knows of what it wrote itself

    def _take(self, prompt: str) -> None:
        if prompt and hash(prompt) != self._prompt:
            self._prompt, self._grown = hash(prompt), []  # a prompt that was built anew has the additions
            self._watch(prompt)
            self.emit(PromptChanged(prompt, self.machine))
            for file in unreadable_files(prompt, self.machine) if self._is_the_users else ():
                self.emit(FileUnreadable(*file))

    def _watch(self, prompt: str) -> None:
        self.view.take_away(PROMPT)
        self._watched, self._lines = {}, set()
        in_prompt, memories = (
            set(map(str.strip, prompt.split("\n"))),
            [memory_path(each, self.machine) for each in MEMORIES],
        )
        loaded = [name for name in NAMES if f"## {name}\n\n" in prompt]
        for path in (*loaded, path_of(SOUL, self.machine), *memories):
            if text := self.machine.read(path, MOST_BYTES):
                self._lines.update(map(hash, in_prompt.intersection(map(str.strip, tidied(text).split("\n")))))
                self._show(path, text)
                watched = Watched(text, is_memory=path in memories)
                pieces = watched.pieces_of(text)
                absent = {piece for piece in pieces if piece.partition("\n")[0].strip() not in in_prompt}
                if len(absent) < len(pieces) * (0.95 if path in loaded else 0.5):
                    self._watched[path], watched.cut = watched, set() if watched.is_memory else set(map(hash, absent))

    def _read_again(self) -> list[tuple[str, Watched, set[int]]]:
        """Each file that has changed, with the pieces that it has gained."""
        changed = []
        for path, watched in self._watched.items():
            text = self.machine.read(path, MOST_BYTES) or ""
            if hash(text) != watched.version:
                now = set(map(hash, watched.pieces_of(text)))
                changed.append((path, watched, now - watched.known))
                watched.version, watched.known = hash(text), now
                self._show(path, text)
        return changed

    def _show(self, path: str, text: str) -> None:
        Filler(self.view, self.machine).add_file(path, text, self._lines, PROMPT)


def prompt_in(payload: Payload) -> str:
    """The system prompt in a request hook's payload, where the build gives it."""
    if prompt := payload.get("system_prompt"):
        return text_in(prompt)
    messages = payload.get("request_messages")
    first = mapping(messages[0]) if messages and isinstance(messages, list) else {}
    return text_in(first.get("content")) if first.get("role") in PROMPT_ROLES else ""
