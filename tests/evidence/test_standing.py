import re

import pytest

from offcuts.base.errors import OffcutsError
from offcuts.evidence.standing import standings
from offcuts.evidence.verdicts import (
    BuildEvidence,
    Cell,
    Evidence,
    Outcome,
    Verdict,
    cell_of,
    load_evidence,
    render_evidence,
)
from support import ROOT


def cell(verdicts):
    """Such as `verified blind`: one verdict for each of the formats chat and anthropic."""
    pairs = zip(("chat", "anthropic"), verdicts.split(), strict=False)
    return cell_of({name: Outcome(Verdict(verdict), "why") for name, verdict in pairs})


def evidence(digest="code", **verdicts):
    builds = [
        BuildEvidence(f"0.{name[1:]}.0", "release", name, {"rule": cell(verdict)}) for name, verdict in verdicts.items()
    ]
    return Evidence({"rule": digest}, builds)


SHIPPED = evidence(v9="absent", v10="verified", v12="failing", v14="blind", v16="verified", v17="untested")


def standing(version, fingerprint, shipped=SHIPPED, local=None):
    return standings({"rule": "code"}, shipped, local, version, fingerprint)["rule"]


@pytest.mark.parametrize("build", SHIPPED.builds, ids=lambda build: build.version)
def test_a_known_fingerprint_gets_its_own_verdict_whatever_version_it_reports(build):
    found = standing("9.9.9", build.fingerprint)
    assert found.name == build.cells["rule"].verdict
    assert found.may_speak(strict=False) == found.may_speak(strict=True) == (found.name == "verified")


@pytest.mark.parametrize(
    ("version", "name", "named"),
    [
        ("0.10.0", "carried", "0.10.0"),
        ("0.11.3+40.gabc", "carried", "0.10.0"),
        ("0.13.0", "failing", "0.12.0"),
        ("0.9.5", "carried", "0.16.0"),
        ("0.23.0", "carried", "0.16.0"),
        ("0.0.0", "carried", "0.16.0"),
        ("git.abc123", "carried", "0.16.0"),
    ],
)
@pytest.mark.parametrize("fingerprint", ["unseen", None])
def test_an_unknown_build_is_at_most_carried(version, name, named, fingerprint):
    found = standing(version, fingerprint)
    assert (found.name, named in found.source, found.may_speak(strict=True)) == (name, True, False)


def test_an_unknown_version_takes_the_newest_as_nearest():
    assert standing("0.0.0", "unseen", evidence(v10="verified", v12="failing")).name == "failing"


@pytest.mark.parametrize(
    "shipped", ["it is missing", SHIPPED._replace(detectors={"rule": "other"}), evidence(v10="absent")]
)
def test_evidence_that_is_missing_foreign_or_empty_promotes_nothing(shipped):
    assert standing("0.10.0", "unseen", shipped).name == "untested"


def test_local_evidence_outranks_shipped_unless_untested_or_foreign():
    assert standing("", "v10", local=evidence(v10="failing")).name == "failing"
    assert standing("", "v12", local=evidence(v12="verified")).name == "verified"
    assert standing("", "v10", local=evidence(v10="untested")).name == "verified"
    assert standing("", "v12", local=evidence("other", v12="verified")).name == "failing"
    assert standing("", "v12", local=evidence(v99="verified")).name == "failing"


@pytest.mark.parametrize(
    ("formats", "verdict", "partial"),
    [
        ("verified verified", "verified", False),
        ("absent verified", "verified", False),
        ("blind verified", "verified", True),
        ("untested verified", "verified", True),
        ("verified failing", "failing", False),
        ("untested failing", "failing", False),
        ("blind untested", "untested", False),
        ("absent untested", "untested", False),
        ("absent blind", "blind", False),
        ("absent absent", "absent", False),
    ],
)
def test_a_rule_takes_its_verdict_from_its_formats(formats, verdict, partial):
    assert (cell(formats).verdict, cell(formats).partial) == (verdict, partial)


def test_partial_support_may_speak_and_says_what_it_lacks():
    shipped = evidence(v10="verified blind")
    found = standing("0.10.0", "v10", shipped)
    assert (found.name, found.partial, found.may_speak(strict=True)) == ("verified", True, True)
    assert found.source == "shipped evidence for 0.10.0; blind to anthropic: why"
    assert standing("0.11.0", "unseen", shipped)[:2] == ("carried", "verified in part on 0.10.0")


@pytest.mark.parametrize(
    ("own", "shipped", "name", "partial"),
    [
        ("verified untested", "verified verified", "verified", False),
        ("verified untested", "failing blind", "verified", True),
        ("verified untested", "verified failing", "failing", False),
        ("absent untested", "verified absent", "absent", False),
    ],
)
def test_the_shipped_evidence_fills_in_only_what_the_users_run_left_untested(own, shipped, name, partial):
    found = standing("", "v10", evidence(v10=shipped), evidence(v10=own))
    assert (found.name, found.partial) == (name, partial)


@pytest.mark.parametrize("shipped", [evidence(v9="verified verified"), evidence("other", v10="verified verified")])
def test_evidence_for_other_code_fills_in_nothing(shipped):
    found = standing("", "v10", shipped, evidence(v10="verified untested"))
    assert (found.partial, found.source) == (True, "your own verify run; untested on anthropic: why")


def test_the_self_test_sets_partial_support_apart(load_plugin):
    oldest = load_evidence().builds[0]
    text = " ".join(load_plugin(build=oldest.version).limits("self-test").split())
    assert (
        sum(map(int, re.findall(r"verified in part \((\d+)\)", text)))
        == sum(each.partial for each in oldest.cells.values())
        > 0
    )
    assert "blind to in the request (chat), " in text


def test_evidence_survives_being_written(tmp_path):
    whole = cell("verified blind")._replace(scenario="cases", thresholds={"chat": [5, "lines"]}, fixes={"a.b": 9})
    other = BuildEvidence("1.0", "local", "v99", {"rule": whole, "bare": Cell(Verdict.UNTESTED, "why")})
    written = SHIPPED._replace(builds=[*SHIPPED.builds, other])
    (tmp_path / "e.json").write_text(render_evidence(written))
    assert load_evidence(tmp_path / "e.json") == written


def test_format_1_is_read_and_vouches_for_no_detector():
    found = load_evidence(next(ROOT.glob("tests/data/verified-1/*/evidence.json")))
    assert (found.detectors, found.builds[0].version) == ({}, "0.19.0")
    assert found.builds[0].cells["web-url-cap"].verdict is Verdict.VERIFIED


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-40], lambda text: text.replace("blind", "fine"), lambda text: "[]"]
)
def test_damaged_evidence_is_refused(damage, tmp_path):
    (tmp_path / "e.json").write_text(damage(render_evidence(SHIPPED)))
    with pytest.raises(OffcutsError, match="is damaged"):
        load_evidence(tmp_path / "e.json")
