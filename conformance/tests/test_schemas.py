"""What we ship and what we write fits the published JSON Schemas."""

import copy
import functools
import json
import operator
from dataclasses import replace

import pytest

from offcuts.conformance.judging.judge import untested_cell
from offcuts.evidence.verdicts import SHIPPED, BuildEvidence, Cell, Evidence, Verdict, render_evidence
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import FIXTURES, recordings_file, render_recordings
from support import NEWEST, OLDEST, REPACKAGED, ROOT, recordings_of


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def faults():
    from jsonschema import Draft202012Validator

    schemas = {name: read(ROOT / f"docs/schemas/{name}.schema.json") for name in ("evidence", "recordings")}
    schemas["case"] = {"$ref": "#/$defs/case", "$defs": schemas["recordings"]["$defs"]}
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    return lambda name, data: [
        f"{error.json_path}: {error.message[:200]}" for error in Draft202012Validator(schemas[name]).iter_errors(data)
    ]


def test_the_shipped_evidence(faults):
    assert faults("evidence", read(SHIPPED)) == []


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.stem)
def test_the_shipped_recordings(path, faults):
    assert faults("recordings", read(path)) == []
    recorded = recordings_of(path.stem)
    for build in recorded.keys() & {OLDEST, REPACKAGED}:  # the others take seconds more, and come from the same code
        assert [fault for case in recorded[build].cases.values() for fault in faults("case", case)] == []


def test_what_is_saved_of_a_run_in_which_nothing_ran(faults):
    whole = recordings_of("read-page")[NEWEST]
    recording = replace(whole, pin="", cases={}, thresholds={}, unrun=dict.fromkeys(whole.cases, "no such tool"))
    assert faults("recordings", json.loads(render_recordings({"local": recording}))) == []
    cells = {"read-page": untested_cell(all_scenarios()["read-page"], "why"), "other": Cell(Verdict.UNTESTED, "why")}
    evidence = Evidence({}, [BuildEvidence("0.30.0", "local", whole.fingerprint, cells)])
    assert faults("evidence", json.loads(render_evidence(evidence))) == []


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("evidence", ["format"], 1),
        ("evidence", ["builds", 0, "fingerprint"], ""),
        ("evidence", ["cells", "read-page", 0, "formats", "default page", 0], "fine"),
        ("evidence", ["cells", "read-page", 0], {"builds": [NEWEST]}),
        ("recordings", ["builds", NEWEST, "digests"], "#0"),
        ("recordings", ["builds", NEWEST, "cases"], {"names": []}),
        ("recordings", ["values", "a name"], "text"),
        ("case", ["hooks", 0], ["a hook"]),
        ("case", ["truth", 0, "lost"], True),
        ("case", ["truth", 0, "amounts"], {"lines": [1]}),
    ],
)
def test_a_schema_refuses_damage(name, place, value, faults):
    witness = next(iter(recordings_of("read-page")[NEWEST].cases.values()))
    data = {
        "evidence": read(SHIPPED),
        "recordings": read(recordings_file("read-page")),
        "case": copy.deepcopy(witness),
    }[name]
    functools.reduce(operator.getitem, place[:-1], data)[place[-1]] = value
    assert faults(name, data)
