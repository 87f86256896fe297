"""Every marker of every build, quoted inside every tool's content, raises nothing and hides no real cut.

Markers and hosts both come from the recordings, so a new rule joins by itself.
"""

import functools
import json
import re
from dataclasses import dataclass

import pytest

from offcuts.base.values import leading_object
from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.conformance.judging.shapes import example_of
from offcuts.detectors.engine.turn import TOOL_HOOKS
from offcuts.detectors.parsing.messages import unwrapped
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.measures import strings_in
from offcuts.fixture_gen.scenario import Case, Role
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings, truths_in

RULES = list(all_rules().values())
AGAINST_THE_DISK = ("unexplained-loss", "source")  # a quote that is written over a result makes it differ from its file
MASK_WITHOUT_A_FILE = ("secret-masked", False)  # such a quote is the same in every way; it never gets a card
RUN = re.compile(r"[a-z]{3}[0-9]{6}(?: ⋯ [a-z]{3}[0-9]{6})?")
STRETCH = re.compile(r"[a-z]{3}[0-9]{6}(?:(?: |\n|\\n)[a-z]{3}[0-9]{6})*")
LONGEST_MARKER = 1_200  # so that it fits into a preview
KNOWN_BY_BYTES = ("script-stderr-cut",)  # found by an exact size in bytes, and a quote keeps only the characters


@dataclass(frozen=True, eq=False)
class Host:
    name: str
    case: Case
    hooks: list
    whole: bool

    def stories(self, hooks):
        played = replay(hooks, RULES, CaseMachine(self.case))
        assert played.errors == {}
        return [(finding.rule, finding.call_id, finding.cut.certain, finding.cut.seen, finding.cut.total)
                for finding in played.findings if (finding.rule, finding.cut.kind) != AGAINST_THE_DISK or self.whole
                if (finding.rule, finding.cut.certain) != MASK_WITHOUT_A_FILE]  # fmt: skip


@functools.cache
def markers():
    """Each build's hit of each format: whole, as JSON and as plain text, and each part between its runs of dye."""
    found = {}
    for rule_id, scenario in all_scenarios().items():
        for recording in load_recordings(rule_id).values():
            for form in scenario.formats:
                example = example_of(form, recording)
                for text in (example, example.replace("\\n", "\n").replace('\\"', '"')):
                    for part in (RUN.sub("words", text), *RUN.split(text)):
                        if len(part.strip()) > 12:
                            found.setdefault(re.sub(r"[0-9]+", "0", part), part[:LONGEST_MARKER])
    return sorted(found.values())


@functools.cache
def hosts():
    """One whole result and one cut result of each layout in which a tool returns dye."""
    found = {}
    for rule_id, scenario in all_scenarios().items():
        for version, recording in load_recordings(rule_id).items():
            for key, case in scenario.cases.items():
                recorded = recording.cases[key]
                truths = truths_in(recorded)
                calls = [payload for hook, payload in recorded["hooks"] if hook in TOOL_HOOKS]
                dyed = [call for call in calls if isinstance(call["result"], str) and STRETCH.search(call["result"])]
                whole = case.role is Role.WITNESS and all(truth.whole for truth in truths)
                cut = case.role in (Role.PLAIN, Role.FAR_OVER) and any(truth.lost and truth.call_id for truth in truths)
                cut &= rule_id != AGAINST_THE_DISK[0]  # which reads no marker
                if dyed and (whole or cut) and len(calls) <= 8:
                    layout = tuple(sorted(set(re.findall(r'"(\w+)": ', dyed[-1]["result"]))))
                    name = f"{rule_id} {key} on {version}"
                    kind = (dyed[-1]["tool_name"], layout, whole or (rule_id, key.partition(":")[0]))
                    found.setdefault(kind, Host(name, case, recorded["hooks"], whole))
    return list(found.values())


def quoted(text, marker, place, *, keep_length):
    """`marker` written over the dye in a result, as it would stand there had the tool's input held it."""
    stretches = stretches_of(text)
    if not stretches:
        return text
    is_json = "{" in text[: stretches[0][0]] and '": ' in text[: stretches[0][0]]
    keep_length |= "\nPreview (first " in text[: stretches[0][0]]  # it states its own length
    start, end = stretches[0 if place == "start" else -1]
    if "\n" not in text[start:end] and "\\n" not in text[start:end]:
        marker = marker.replace("\n", " ")  # here the tool puts a number before each line, or returns just one
    written = json.dumps(marker, ensure_ascii=False)[1:-1] if is_json else marker
    if not keep_length:
        at = start if place == "start" else end
        return text[:at] + written + text[at:]
    if is_json and not leading_object(unwrapped(text)):  # a preview, whose length counts the escapes
        marker, is_json = written, False
    dye = text[start:end].replace("\\n", "\n") if is_json else text[start:end]
    if len(marker) >= len(dye):
        return text
    left = dye[len(marker) :] if place == "start" else dye[: -len(marker)]
    left = left.replace("\n", "\\n") if is_json else left
    return text[:start] + (written + left if place == "start" else left + written) + text[end:]


@functools.lru_cache(maxsize=64)
def stretches_of(text):
    return [found.span() for found in STRETCH.finditer(text)]


def with_quote(host, marker, place):
    results = {text for hook, payload in host.hooks if hook in TOOL_HOOKS for text in strings_in(payload["result"])}
    change = functools.cache(lambda text: quoted(text, marker, place, keep_length=not host.whole))

    def in_rows(messages):
        return [
            message | {"content": change(message["content"])}
            if message.get("role") == "tool" and isinstance(message.get("content"), str)
            else message
            for message in messages
        ]

    hooks = []
    for hook, payload in host.hooks:
        changes = {key: in_rows(payload[key]) for key in ("conversation_history", "request_messages") if key in payload}
        if hook in TOOL_HOOKS and isinstance(payload["result"], str) and payload["result"] in results:
            changes["result"] = change(payload["result"])
        hooks.append([hook, payload | changes])
    return hooks


def test_the_suite_has_markers_and_hosts_for_every_tool():
    for words in ("OUTPUT TRUNCATED", "[TRUNCATED]", "... [truncated]", "<persisted-output>", "could not be saved"):
        assert any(words in marker for marker in markers()), words
    for whole in (True, False):
        hooks = [event for host in hosts() if host.whole is whole for event in host.hooks]
        tools = {payload["tool_name"] for hook, payload in hooks if hook in TOOL_HOOKS}
        assert {"terminal", "read_file", "search_files", "web_extract", "probe_read"} <= tools


@pytest.mark.parametrize("host", [host for host in hosts() if host.whole], ids=lambda host: host.name)
def test_a_quoted_marker_raises_nothing(host):
    before = host.stories(host.hooks)
    for marker in markers():
        for place in ("start", "end"):
            hooks = with_quote(host, marker, place)
            assert hooks != host.hooks
            # A line that the quote makes as long as a search's cap is a case at the threshold.
            stories = [story for story in host.stories(hooks) if story[0] != "search-line-clip" or len(marker) < 300]
            assert stories == before, f"{marker!r} at the {place}"


@pytest.mark.parametrize("host", [host for host in hosts() if not host.whole], ids=lambda host: host.name)
def test_a_quoted_marker_hides_no_real_cut(host):
    before = {story[:2] for story in host.stories(host.hooks)}
    numbers = host.stories(host.hooks)
    for number, marker in enumerate(markers()):
        if host.name.startswith(KNOWN_BY_BYTES) and not marker.isascii():
            continue
        after = host.stories(with_quote(host, marker, ("start", "end")[number % 2]))
        assert {story[:2] for story in after} == before, repr(marker)
        if "cut before it was spilled" in host.name and marker.isascii():  # a preview of JSON fits fewer escapes
            ((*story, seen, total),), ((*same, seen_before, total_before),) = after, numbers
            assert (story, total, abs(seen - seen_before) <= len(marker)) == (same, total_before, True), repr(marker)
        elif marker.isascii():  # or the quote itself changes sizes that are counted in bytes
            assert after == numbers, repr(marker)
