"""Has a Hermes build its prompt in the sandbox, from copies of a project's and a profile's files, and compares."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...base.labels import printable
from ...base.values import number, strings_in
from ...detectors.findings import Cut, Finding
from ...detectors.gaps.inspection import Inspection, inspect
from ...detectors.gaps.missing_text import Place, read_missing
from ...detectors.gaps.question import question_in
from ...detectors.registry import all_rules
from ...detectors.rules.context.prompt.skill_description_clip import DESCRIPTION, FRONT_MATTER_BYTES
from ...detectors.tracking.view.spans import lines, union
from ...evidence.standing import nearest_build
from ...evidence.verdicts import load_evidence
from ...fixture_gen.inputs.users_files import CAPS_OF_RESULTS, Copies, Raw
from ...fixture_gen.rig.rig import Rig
from ...fixture_gen.rig.sandbox import config_of
from ...fixture_gen.scenario import WINDOW, Case
from ...fixture_gen.script import DONE, call, together
from ...host.builds import Build
from ...host.channels import PROMPT_CHANNELS
from ...host.machine import Disk
from ..judging.replay import replay

SECONDS, RUN = 60, 30
NEARLY_FULL, USUAL_THRESHOLD = 0.9, 0.5
GAUGE = re.compile(r"(?m)^(MEMORY|USER PROFILE) \([^\n]{0,80}\[[0-9]{1,4}% — ([0-9,]{1,12})/([0-9,]{1,12}) chars\]$")
MEMORY_FILES = {"MEMORY": "MEMORY.md", "USER PROFILE": "USER.md"}
CLIP_RULE = "skill-description-clip"
MAKE_ROOM = "ask the agent to consolidate it, or raise its limit under `memory` in the config."


class Loss(NamedTuple):
    rule: str
    path: Path  # the user's own file
    cut: Cut
    inspection: Inspection | None = None
    story: str = ""  # and a fix, where the rule's own words would not fit
    fix: str = ""


class SandboxDisk(Disk):
    def __init__(self, work: Path, home: Path, config: Mapping[str, Any]) -> None:
        super().__init__(work)
        self._home, self._config = home, config

    def config(self) -> Mapping[str, Any]:
        return self._config

    def home(self) -> str:
        return str(self._home)


def check(build: Build, copies: Copies) -> list[Loss]:
    # Hermes hands the model a subfolder's rules once a call names a file in that folder.
    visits = [call("read_file", path=f"{folder}/.offcuts") for folder in copies.subfolders]
    files = copies.contents(copies.project) | {f"{folder}/.offcuts": Raw(b"-\n") for folder in copies.subfolders}
    script = [together(*visits)] if visits else []
    threshold = copies.settings.get("compression.threshold", USUAL_THRESHOLD)
    if is_tried := threshold != USUAL_THRESHOLD and 0 < threshold < 1:  # with a prompt that is just over it
        tokens = int(threshold * copies.settings.get("model.context_length", WINDOW)) + 1
        script.append(replace(call("read_file", path=".offcuts"), prompt_tokens=tokens))
    case = Case(
        "the check", script or [DONE], [], files=files, home=copies.contents(copies.profile),
        config={**copies.settings, "approvals.mode": "manual"}, toolsets=("file", "memory", "skills"),
        channels=PROMPT_CHANNELS, agent={"platform": "cli"}, fresh=True,
        driver="after_small_talk" if is_tried else "turns",
    )  # fmt: skip
    with Rig(build, SECONDS) as rig:
        run, sandbox = rig.run(case), rig.sandbox
        machine = SandboxDisk(sandbox.work, sandbox.home, config_of(case))
        sent = "\n".join(strings_in(run.received.bodies()))
        originals = {(sandbox.work / name).resolve(): path for name, path in copies.project.items()}
        originals |= {(sandbox.home / name).resolve(): path for name, path in copies.profile.items()}
        findings = replay(run.hooks, all_rules().values(), machine).findings
        losses = [_loss(each, originals, machine, sent, copies) for each in findings]
    return [
        *filter(None, losses),
        *_nearly_full(sent, copies),
        *_clipped_descriptions(sent, copies),
        *_caps_past_the_spill(build, copies),
    ]


def _loss(finding: Finding, originals: Mapping[Path, Path], machine: Disk, sent: str, copies: Copies) -> Loss | None:
    rule, subject = all_rules()[finding.rule], finding.cut.subject
    if rule.topic == "settings":
        return Loss(rule.id, copies.config_file, finding.cut) if copies.settings else None
    choices = (subject, f"{machine.home()}/{subject}", f"{machine.home()}/memories/{subject}")
    copy = next((found for each in choices if (found := machine.locate(each)) in originals), None)
    if not copy:
        return None
    return Loss(rule.id, originals[copy], finding.cut, None if rule.on_purpose else _compared(copy, machine, sent))


def _compared(copy: Path, machine: Disk, sent: str) -> Inspection | None:
    """Which lines the request lacks, whatever a marker says. Lines count in runs, since single ones repeat."""
    text = (machine.read(str(copy), Copies.MOST_BYTES) or "").removeprefix("\ufeff")
    rows = [(at, line.strip()) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    size, arrived = min(RUN, len(rows)), [line.strip() for line in sent.split("\n") if line.strip()]
    held = {tuple(arrived[at : at + size]) for at in range(len(arrived))}
    runs = (rows[at : at + size] for at in range(len(rows) - size + 1) if size)
    seen = [lines(run[0][0], run[-1][0] - run[0][0] + 1) for run in runs if tuple(line for _, line in run) in held]
    missing = read_missing(Place(str(copy), None, union(seen), 0, None), machine)
    return inspect(missing, question_in("")) if missing else None


def _nearly_full(sent: str, copies: Copies) -> Iterator[Loss]:
    for store, used, limit in dict.fromkeys(GAUGE.findall(sent)):
        path = copies.profile.get(f"memories/{MEMORY_FILES[store]}")
        if path and number(used) >= NEARLY_FULL * number(limit):
            story = f"this memory holds {used} of {limit} chars, so the next write may be refused"
            yield Loss("memory-size-cap", path, Cut(number(used), number(limit), "chars"), None, story, MAKE_ROOM)


def _clipped_descriptions(sent: str, copies: Copies) -> Iterator[Loss]:
    index = " ".join(sent.partition("<available_skills>")[2].partition("</available_skills>")[0].split())
    for name, path in copies.skills.items():
        found = DESCRIPTION.search(Disk(Path()).read(str(path), FRONT_MATTER_BYTES) or "")
        whole, (_, listed, shown) = (
            " ".join(found[1].split()).strip("'\"") if found else "",
            index.partition(f"- {name}: "),
        )
        seen = next((at for at, pair in enumerate(zip(whole, shown, strict=False)) if pair[0] != pair[1]), len(whole))
        if listed and seen < len(whole) and shown[seen:].lstrip().startswith("..."):
            story = f"the skill index lacks the end of its description: “…{printable(whole[seen:], 200)}”"
            yield Loss(CLIP_RULE, path, Cut(seen, len(whole), "chars"), None, story)


def _caps_past_the_spill(build: Build, copies: Copies) -> Iterator[Loss]:
    """This goes by the evidence of the nearest build, since only a large result could show it."""
    nearest = nearest_build(load_evidence(), build.version)
    for size, _ in list(nearest.cells["result-spill"].thresholds.values())[:1] if nearest else ():
        for key in CAPS_OF_RESULTS:
            if (cap := copies.settings.get(key, 0)) > size:
                story = f"`{key}` is {cap:,}, but a result over {size:,} chars becomes a short preview"
                yield Loss(
                    "result-spill", copies.config_file, Cut(size, cap, "chars"), None, story, "lower that setting."
                )
