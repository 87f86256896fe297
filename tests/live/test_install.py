"""Each documented way to install the plugin, outside the checkout."""

import re
import subprocess

import pytest
import uv

from offcuts.conformance.jobs.bundle import bundle
from offcuts.conformance.testing import Ask, Text, call
from offcuts.evidence.standing import release_of
from support import commit_all, copy_checkout

FILES = {"data.json": Text(8_000, per_line=0)}
READ = call("read_file", path="data.json")
QUERY = ["chat", "-Q", "-t", "file", "-q", "Go on."]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("origin") / "hermes-offcuts")
    commit_all(folder)
    return folder


@pytest.fixture(params=["repository", "bundle"])
def tree(request, hermes, tmp_path):
    is_0_20 = release_of(hermes.build.version)[:2] == (0, 20)
    if request.param == "bundle":
        commit_all(folder := bundle(tmp_path, for_0_20=is_0_20))
        return folder
    if is_0_20:
        pytest.skip("this build's scan refuses any text that names a project rules file; it takes pip or a bundle")
    return request.getfixturevalue("repository")


def test_hermes_plugins_install(hermes, tree):
    release = release_of(hermes.build.version)
    if release >= (0, 22):
        pytest.skip("this build's installer first downloads a Python, and the sandbox has no network")
    argv = ["plugins", "install", tree.as_uri(), "--enable"]
    install = Ask("", {"argv": argv, "env": {"GIT_ALLOW_PROTOCOL": "file", "GIT_DIR": None}})
    installed, turn = hermes.run([install, Ask("", {"argv": QUERY}), READ], files=FILES, driver="hermes_command").shown
    assert (installed["status"], "guard" in turn["stderr"]) == (0, False), installed
    assert "Offcuts · 1 limit hit" in turn["stderr"]


@pytest.mark.parametrize("route", ["wheel", "git URL"])
def test_pip(route, hermes, repository, tmp_path):
    source = f"git+{repository.as_uri()}"
    if route == "wheel":
        subprocess.run(
            [uv.find_uv_bin(), "build", "-q", "--wheel", "-o", tmp_path, copy_checkout(tmp_path / "c")], check=True
        )
        source = next(tmp_path.glob("*.whl"))
    # Beside the cached environment, which every other test shares, and not into it.
    target = ["--python", hermes.build.python, "--target", tmp_path / "site"]
    subprocess.run([uv.find_uv_bin(), "pip", "install", "-q", *target, source], check=True)
    ask = Ask("", {"argv": QUERY, "env": {"PYTHONPATH": str(tmp_path / "site")}})
    session = hermes.run([ask, READ], files=FILES, driver="hermes_command", config={"plugins.enabled": ["offcuts"]})
    assert "Offcuts · 1 limit hit" in session.shown[0]["stderr"]


def test_doctor_and_validate(hermes, tree):
    if release_of(hermes.build.version) < (0, 21):
        pytest.skip("these checks are run on the builds that have both")
    asks = [
        Ask("", {"argv": ["plugins", *words]}) for words in (["doctor", str(tree), "--ci"], ["validate", str(tree)])
    ]
    for outcome in hermes.run(asks, driver="hermes_command", exact=False).shown:
        assert outcome["status"] == 0, outcome["stdout"]
    assert not re.search("caution|dangerous", outcome["stdout"], re.IGNORECASE), outcome["stdout"]


@pytest.mark.parametrize(("name", "said"), [("guard", "The guard is on."), ("curator", "The mode is observe.")])
def test_a_companion_is_installed_from_its_folder(name, said, hermes, repository):
    release, address = release_of(hermes.build.version), f"{repository.as_uri()}#companions/{name}"
    if not (0, 17) <= release < (0, 22):
        pytest.skip("this build installs no subfolder, or first downloads a Python; its README has the other route")
    install = Ask(
        "",
        {
            "argv": ["plugins", "install", address, "--enable", *["--force"] * (release[:2] == (0, 20))],
            "env": {"GIT_ALLOW_PROTOCOL": "file", "GIT_DIR": None},
        },
    )
    installed, status = hermes.run(
        [install, Ask("", {"argv": [f"offcuts-{name}", "status"]})], driver="hermes_command", exact=False
    ).shown
    assert (installed["status"], said in status["stdout"]) == (0, True), (installed, status)


@pytest.mark.parametrize("name", ["guard", "curator"])
def test_a_companion_passes_validate(name, hermes, repository):
    if release_of(hermes.build.version) < (0, 21):
        pytest.skip("this build has no validator")
    ask = Ask("", {"argv": ["plugins", "validate", str(repository / "companions" / name)]})
    (outcome,) = hermes.run([ask], driver="hermes_command", exact=False).shown
    assert (outcome["status"], re.findall("caution|dangerous", outcome["stdout"].lower())) == (0, []), outcome["stdout"]
