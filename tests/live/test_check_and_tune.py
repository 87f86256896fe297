"""`offcuts check` and `offcuts tune`, on a project and a profile as people keep them."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from offcuts.conformance.testing import Text, call
from support import flat, offcuts

RULES = "".join(f"## Part {part}\n" + f"Keep the widgets of shelf {part} in order.\n" * 40 for part in range(60))
CONFIG = "# Mine.\r\nmodel:\r\n  api_key: SENTINEL  # from the shop\r\ntool_output:\r\n  max_lines: 2000\r\n"


@pytest.fixture
def run(hermes):
    build = ["--hermes", hermes.build.source, "--python", hermes.build.python]
    return lambda *words, **options: offcuts(*words, *build, **options)


def test_check_names_each_file_with_its_lines_and_its_fix(run, home, tmp_path):
    memory = "\n§\n".join(f"Fact {number:02}: the user likes things in a certain order here." for number in range(36))
    files = {"project/AGENTS.md": RULES, "project/CLAUDE.md": "# Style\nUse tabs in every single file, please.\n",
             f"{home.name}/memories/MEMORY.md": memory, f"{home.name}/config.yaml": CONFIG,
             f"{home.name}/skills/ship/SKILL.md": f"---\nname: ship\ndescription: {'Ships the shop. ' * 5}Not on Fridays.\n---\nGo.\n"}  # fmt: skip
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = run("check", "project", "--json", cwd=tmp_path)
    found = {finding["rule"]: finding for finding in json.loads(done.stdout)["findings"]}
    assert {rule: Path(finding["path"]).name for rule, finding in found.items()} == {
        "context-file-cut": "AGENTS.md", "context-file-displaced": "CLAUDE.md", "memory-size-cap": "MEMORY.md",
        "skill-description-clip": "SKILL.md",
    }  # fmt: skip
    cut = found["context-file-cut"]
    ((first, last),) = cut["missing_lines"]
    lost = len("\n".join(RULES.split("\n")[first - 1 : last]))
    assert (done.returncode, lost) == (1, pytest.approx(cut["total"] - cut["seen"], abs=1_500))
    assert all(finding["fix"] for finding in found.values())

    (tmp_path / "project/AGENTS.md").unlink()
    clean = run("check", "--project-only", cwd=tmp_path / "project")
    assert (clean.returncode, clean.stdout.startswith("Nothing is lost.")) == (0, True)


def test_tune_advises_one_value_keeps_the_comments_and_the_text_then_arrives(run, hermes, home):
    files = {
        "a.json": Text(7_000, per_line=0),
        "b.json": Text(4_000, "tan", per_line=0),
        "c.json": Text(90_000, "sky", per_line=0),
    }
    reads = [call("read_file", path=name) for name in files]
    shutil.copytree(hermes.run(reads, files=files, stored=True).home, home, dirs_exist_ok=True)
    (home / "config.yaml").write_bytes(CONFIG.encode())
    (advice,) = json.loads(run("tune", "--json").stdout)["settings"]
    assert (advice["key"], advice["now"], advice["cuts_avoided"], advice["cuts_left"]) == (
        "tool_output.max_line_length",
        2_000,
        2,
        1,
    )
    assert advice["extra_tokens"] == pytest.approx(7_000 / 4, rel=0.02)

    declined = run("tune", "--apply", input="n\n")
    assert ("Nothing was changed" in declined.stdout, (home / "config.yaml").read_bytes()) == (True, CONFIG.encode())
    applied = run("tune", "--apply", input="y\n")
    added = f"  max_line_length: {advice['advised']}\r\n"
    assert (
        (home / "config.yaml").read_bytes().decode().replace(added, "")
        == CONFIG
        != (home / "config.yaml").read_bytes().decode()
    )
    subprocess.run(shlex.split(applied.stdout.strip().split("\n")[-1]), check=True)  # the way to undo it
    assert (home / "config.yaml").read_bytes() == CONFIG.encode()
    assert (f"is now {advice['advised']}" in flat(applied.stdout), "SENTINEL" in applied.stdout + applied.stderr) == (
        True,
        False,
    )

    again = hermes.run(reads[:1], files=files, config={advice["key"]: advice["advised"]}, fresh=True)
    assert files["a.json"].text() in again.rows["call_1"]
