"""What `certify` makes of its findings. tests/live/test_certify.py has real plugins on a real Hermes."""

import json
import re
from xml.etree import ElementTree

import pytest
from packaging.specifiers import SpecifierSet

from offcuts.base.errors import OffcutsError
from offcuts.commands.main import main
from offcuts.conformance.certify.certificate import Certificate, OnBuild, merged
from offcuts.fixture_gen.build_lists import builds_named, pinned_versions
from support import ROOT


def certificate(verdicts, plugin="mine 1", **more):
    return Certificate(
        plugin, [OnBuild(v, "release", each, [], exercised=["a hook"], **more) for v, each in verdicts.items()]
    )


@pytest.fixture
def merge(tmp_path, capsys):
    def run(*shards, flags=("--json",)):
        for number, shard in enumerate(shards):
            (tmp_path / f"{number}.json").write_text(shard if isinstance(shard, str) else json.dumps(shard.as_json()))
        status = main(["certify", *map(str, flags), "--merge", *map(str, sorted(tmp_path.glob("*.json")))])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([">=0.18,<0.19"], ["0.18.0", "0.18.1", "0.18.2"]),
        (["0.13.0, >=0.22", "0.13.0"], ["0.13.0", "0.22.2.post1"]),
        (["<=0.15,>0.14"], ["0.15.0", "0.15.1", "0.15.2"]),
        (["hermes-agent[a,b]>=0.1,<9,0.19.0"], ["hermes-agent[a,b]>=0.1,<9", "0.19.0"]),
        (["official"], [each for each in pinned_versions() if ".post" not in each]),
    ],
)
def test_builds(given, expected):
    assert builds_named(given) == expected


@pytest.mark.parametrize(("given", "cause"), [(">=9", "no pinned build"), (">=soon", "no range")])
def test_a_bad_range_is_named(given, cause):
    with pytest.raises(OffcutsError, match=cause):
        builds_named([given])


def test_the_range_admits_just_the_builds_that_were_shown_to_work():
    found = certificate({"0.13.0": "broken", "0.14.0": "works", "0.17.0": "untested", "0.19.0": "works"})
    assert list(SpecifierSet(found.requires_hermes).filter(pinned_versions())) == ["0.14.0", "0.19.0"]
    assert certificate({"0.13.0": "broken"}).requires_hermes is None


def test_shards_merge_and_the_worse_verdict_stands(merge):
    status, text = merge(certificate({"0.19.0": "broken"}), certificate({"0.19.0": "works", "0.13.0": "works"}))
    assert (status, [each["verdict"] for each in json.loads(text)["builds"]]) == (1, ["works", "broken"])


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (certificate({"0.13.0": "works"}, "yours 1"), "different plugins"),
        ("[]", "is not what"),
        ('{"format": 2}', "newer"),
    ],
)
def test_shards_that_do_not_belong(other, cause, merge):
    status, text = merge(certificate({"0.19.0": "works"}), other)
    assert (status, cause in text) == (2, True)


def test_a_plugins_words_stay_text_in_each_form(merge, tmp_path):
    claim = "<b>|[x](y)\x1b[31m"
    shard = certificate({"0.13.0": "works", "0.19.0": "works"}, claim, claims={claim: "works"})
    status, text = merge(shard, flags=["--markdown", "--junit", tmp_path / "j.xml", "--badge", tmp_path / "b.svg"])
    assert (status, "<b>" in text, "[x](y)" in text, "\x1b" in text) == (0, False, False, False)
    names = [case.get("name") for case in ElementTree.parse(tmp_path / "j.xml").iter("testcase")]
    assert [name.rpartition("[")[2] for name in names] == ["0.13.0]"] * 2 + ["0.19.0]"] * 2
    assert ElementTree.parse(tmp_path / "b.svg").getroot().get("aria-label") == "Hermes: works on 2 of 2 builds"


def test_another_file_is_never_replaced(merge, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert (merge(certificate({"0.19.0": "works"}), flags=["--badge", notes])[0], notes.read_text()) == (2, "mine")


@pytest.mark.parametrize("name", ["guard", "curator"])
def test_a_companion_ships_a_verdict_for_each_claim_on_each_build(name):
    claims = re.findall(r'hermes_claim\(\s*"(.*)"\s*\)', (ROOT / f"tests/live/test_{name}.py").read_text())
    shipped = merged([ROOT / "companions" / name / "verdicts.json"])
    assert {build.version: list(build.claims) for build in shipped.builds} == dict.fromkeys(pinned_versions(), claims)
