import pytest

from offcuts.conformance.evidence import BuildEvidence, Cell, Evidence, Verdict, load_evidence, render_evidence
from offcuts.conformance.standing import standings
from offcuts.detectors.errors import OffcutsError


def evidence(digest="code", **verdicts):
    builds = [
        BuildEvidence(f"0.{name[1:]}.0", "release", name, {"rule": Cell(Verdict(verdict), "why")})
        for name, verdict in verdicts.items()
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


def test_evidence_survives_being_written(tmp_path):
    (tmp_path / "e.json").write_text(render_evidence(SHIPPED))
    assert load_evidence(tmp_path / "e.json") == SHIPPED


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-40], lambda text: text.replace("blind", "fine"), lambda text: "[]"]
)
def test_damaged_evidence_is_refused(damage, tmp_path):
    (tmp_path / "e.json").write_text(damage(render_evidence(SHIPPED)))
    with pytest.raises(OffcutsError, match="is damaged"):
        load_evidence(tmp_path / "e.json")
