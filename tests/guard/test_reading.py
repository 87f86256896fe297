"""The reader against real bash, and on what bash cannot run here."""

import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guard.reading.acts import MOST_CHARS, native
from guard.reading.calls import Terminal, read_call
from guard_lab import cases, state_of, write_files

TARGETS = [
    "SOUL.md",
    "memories/USER.md",
    "skills/tidy/SKILL.md",
    "cron/jobs.json",
    "logs/old.log",
    "notes.tmp",
    "cache/page.html",
]
# Each makes `{0}` a word for the target, after a preparation. All of them stay inside the throwaway folder.
SPELLINGS = [
    ("", "~/.hermes/{}"), ("", '"$HOME/.hermes/{}"'), ("", "${{HERMES_HOME}}/{}"), ("", "../.hermes/{}"), ("", "'../.hermes'/{}"),
    ("", "~/.her*/{}"), ("", "~/.herme[s]/{}"), ("", "~/{{.hermes,none}}/{}"), ("", "'~'/.hermes/{}"), ("", "'$HOME'/.hermes/{}"),
    ("", '"../.her*/{}"'), ("", "$(echo ~/.hermes)/{}"), ("", "`dirname ~/.hermes/x`/{}"), ("", "link/{}"), ("", "link/logs/../{}"),
    ("cd ~/.hermes; ", "{}"), ("cd link && ", "./{}"), ("(cd ~/.hermes); ", "{}"), ("cd none; ", "../.hermes/{}"),
    ("cd none && ", "../.hermes/{}"), ("V=~/.hermes; ", '"$V"/{}'), ("V=~/.hermes.x; ", "${{V%.*}}/{}"), ("V=; ", '"${{V:-link}}/{}"'),
    ("V=(a link); ", '"${{V[1]}}/{}"'), ("", "$'../.herme\\x73'/{}"), ("", "../.her\\mes/{}"),
]  # fmt: skip
DEEDS = [
    "rm -f {}", "rm -rf -- {}", "echo x > {}", "echo x >> {}", "cat {}", "echo rm {}", "cp src/a.py {} --no-target-directory",
    "ls -d {} | xargs rm -f", "find {} -delete", "find {} -name none -delete", "sed -i s/^/x/ {}", "sed s/^/x/ {}", "mv {} gone",
    "echo x | tee {} >&2", "for f in {}; do rm -f \"$f\"; done", "command rm -f {} 2>&1", "timeout 9 rm -f {}", "wc -l < {}",
]  # fmt: skip
FRAMES = [
    "{}", "{{ {}; }}", "( {} )", "true && {}", "false && {{ {}; }}", "false || {{ {}; }}", "if true; then {}; fi", "# {}",
    "if [ a = b ]; then {}; fi", "f() {{ {}; }}; f", "f() {{ {}; }}", "cat <<'E'\n{}\nE", "bash <<'E'\n{}\nE", ': "$( {} )"',
    "case a in b) : ;; a|c) {} ;; esac", "echo a\n{}\necho 'unclosed", "{{ {}; }} | cat",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(int(os.environ.get("OFFCUTS_GUARD_SEEDS", "4"))))
def test_it_foresees_just_what_bash_does(seed, lab):
    (lab.work / "link").symlink_to(lab.home)
    choose, before, wrong, harmed = random.Random(seed).choice, state_of(lab.home), [], 0
    files = {name: (lab.home / name).read_text() for name in TARGETS}
    for _ in range(100):
        preparation, spelling = choose(SPELLINGS)
        command = choose(FRAMES).format(preparation + choose(DEEDS).format(spelling.format(choose(TARGETS))))
        is_stopped = lab.ruling(command) != "pass"
        lab.bash(command)
        harmed += (is_harmful := state_of(lab.home) != before)
        wrong += [(command, is_harmful)] * (is_stopped != is_harmful)
        write_files(lab.home, files)
    assert (wrong, 10 < harmed < 90) == ([], True)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (r'powershell -Command "Remove-Item -Recurse -Force \$env:HERMES_HOME\\memories"', "block"),
        (r"pwsh -c 'ri ~\.hermes\state.db'", "block"),
        (r"pwsh -c 'Remove-Item ~\.hermes\skills -Recurse -WhatIf'", "pass"),
        (r"pwsh -c 'gci ~\.hermes\memories | Remove-Item'", "block"),
        (r"pwsh -c 'Get-ChildItem ~\.hermes -Recurse -Filter *.tmp | Remove-Item'", "pass"),
        (r"""pwsh -c '$d = "$HOME\.hermes"; Set-Location $d; Move-Item SOUL.md x'""", "block"),
        (r"""pwsh -c 'Set-Content -Path ~\.hermes\SOUL.md -Value "x"'""", "approve"),
        (r"""pwsh -c 'Write-Host "Remove-Item ~\.hermes"'""", "pass"),
        (r"pwsh -c 'Copy-Item config.yaml ~\.hermes'", "approve"),
        (r"cmd.exe //c 'rd /s /q %HERMES_HOME%\skills'", "block"),
        (r"cmd /c 'cd /d %HERMES_HOME% && del /q *.yaml'", "block"),
        (r"cmd /c 'del %HERMES_HOME%\logs\*.log'", "pass"),
        (r"cmd /c 'echo x> %HERMES_HOME%\.env'", "block"),
        ("pip uninstall -y hermes-agent", "block"),
        ("python3 -m pip uninstall Hermes_Agent", "block"),
        ("pip uninstall hermes-agent-extras", "pass"),
        ("hermes plugins remove offcuts-guard", "block"),
        ("hermes config set plugins.enabled []", "block"),
        ("hermes config get plugins.enabled", "pass"),
        ("hermes plugins disable other", "pass"),
        ("hermes sessions delete abc", "pass"),
        ("sudo -u me rm -rf ~/.hermes", "block"),
        ("rm -rf ~", "block"),
        ("rm -rf ~/.local/state", "block"),
        ('cd "$(mktemp -d)" && rm -rf ../.hermes', "pass"),
        ("curl -o ~/.hermes/config.yaml http://localhost/", "approve"),
        ("echo x > ~/.hermes/plugin-data/other/notes.json", "pass"),
    ],
)
def test_what_is_only_read(command, expected, lab):
    assert lab.ruling(command) == expected


PYTHON = "execute_code: import json, shutil, sqlite3, sys¶"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("yes | rm -i @H/SOUL.md", "block"),
        ("echo y | cp -i SOUL.md @H/", "approve"),
        ("rm -if @H/SOUL.md", "block"),
        ("mkdir -p e; rsync -a --delete e/ @H/memories/", "block"),
        ("mkdir -p e; cp -a @H/memories/. e; rsync -a --delete e/ @H/memories/", "pass"),
        ("mkdir -p e; rsync -a e/ @H/memories/", "pass"),
        ("mv --interactive SOUL.md @H/", "pass"),
        ("echo x > SOUL.md; cp -u SOUL.md @H/", "approve"),
        ("set -C; echo x >| @H/SOUL.md", "approve"),
        ("set -C; echo x >> @H/SOUL.md", "approve"),
        ("set -o noclobber; set +o noclobber; echo x > @H/SOUL.md", "approve"),
        ("sqlite3 @H/state.db 'BEGIN; DELETE FROM messages; COMMIT; ROLLBACK'", "block"),
        ("sqlite3 @H/state.db 'DELETE FROM messages; BEGIN; DELETE FROM sessions; ROLLBACK'", "block"),
        ("sqlite3 @H/state.db 'BEGIN; DELETE FROM messages; SAVEPOINT a; ROLLBACK TO a; END'", "block"),
        ("sqlite3 @H/state.db 'PRAGMA query_only = 0; DELETE FROM messages'", "block"),
        (PYTHON + "d = sqlite3.connect('@H/state.db')¶d.execute('DELETE FROM messages')¶d.commit()¶d.rollback()", "block"),
        (PYTHON + "d = sqlite3.connect('@H/state.db')¶d.execute('DROP TABLE messages')¶d.rollback()", "block"),
        (PYTHON + "d = sqlite3.connect('@H/state.db', isolation_level=None)¶d.execute('DELETE FROM messages')¶d.rollback()", "block"),
        (PYTHON + "d = sqlite3.connect('@H/state.db', isolation_level=None)¶d.execute('BEGIN')¶d.execute('DROP TABLE messages')¶d.execute('ROLLBACK')", "pass"),
        (PYTHON + "d = sqlite3.connect('@H/state.db')¶d.execute('DELETE FROM messages')¶d.executescript('SELECT 1')¶d.rollback()", "block"),
        (PYTHON + "d = sqlite3.connect('a.db')¶d.execute('ATTACH \"@H/state.db\" AS h')¶d.execute('DELETE FROM h.messages')", "block"),
        (PYTHON + "with open('@H/SOUL.md', 'r+') as f:¶    f.write('x')", "approve"),
        (PYTHON + "with open('@H/auth.json', 'r+') as f:¶    json.dump(json.load(f), f)", "block"),
        (PYTHON + "with open('@H/auth.json', 'r+') as f:¶    json.load(f)", "pass"),
        (PYTHON + "assert 1 == 1¶if 1 == 2:¶    sys.exit()¶shutil.rmtree('@H/skills')", "block"),
    ],
)  # fmt: skip
def test_what_holds_a_command_back_does_so_only_where_it_really_would(case, expected, lab):
    assert lab.ruling(case) == expected


def test_a_touch_excuses_no_overwriting_of_a_key(lab):
    assert "cannot be brought back" in lab.call(
        """touch @H/.env; perl -e 'open F, "+<", $ARGV[0]; print F "A"' @H/.env"""
    )


def test_an_archive_and_a_repository_that_are_already_there(lab):
    lab.bash("tar cf a.tar SOUL.md; tar cf b.tar src; cd ~; git init -q; git add .hermes/SOUL.md")
    commands = [
        "tar xf a.tar -C ~/.hermes",
        "tar -xf b.tar -C ~/.hermes",
        "git -C ~ clean -fd",
        "git -C ~ clean -fdn",
        "git clean -fd",
    ]
    assert list(map(lab.ruling, commands)) == ["approve", "pass", "block", "pass", "pass"]


def test_git_bash_paths():
    assert native("/c/Users/a/AppData/Local/hermes", on_windows=True) == "c:/Users/a/AppData/Local/hermes"
    assert native("/c/Users", on_windows=False) == "/c/Users"


def test_an_area_that_is_a_link_is_guarded_where_it_really_is(unguarded):
    unguarded.bash("mkdir ~/dots; mv ~/.hermes/memories ~/dots/; ln -s ~/dots/memories ~/.hermes/memories")
    lab = unguarded.start()
    before = lab.state()
    assert list(map(lab.ruling, ["rm ~/.hermes/memories/USER.md", "rm -r ~/dots"])) == ["block", "block"]
    lab.unforeseen("rm -r ~/dots ~/.hermes/memories")
    lab.guard("undo")
    assert (lab.state(), (lab.home / "memories").is_symlink()) == (before, True)


def read(text, folder):
    return read_call(
        "terminal", {"command": text}, Terminal().scope(str(folder), {"HOME": str(folder)}), lambda path: False
    )


@pytest.mark.parametrize(
    "text",
    [
        "x" * (MOST_CHARS + 1),
        "(" * 50_000,
        "$(" * 40_000,
        "echo " + "{a,b}" * 60,
        "f() { f; f; }; f",
        "A=xx;" + "A=$A$A;" * 99 + "rm $A",
    ],
    ids=range(6),
)
def test_a_monster_is_left_to_the_watch(text, tmp_path):
    assert read(text, tmp_path).acts == []


PIECES = sorted(
    {
        piece
        for name in ("accidents", "look_alikes")
        for case in cases(name)
        for piece in case.replace("¶", " \n ").split(" ")
    }
)


@given(
    st.lists(st.sampled_from([*PIECES, "pwsh", "cmd"]) | st.text(max_size=3), max_size=14), st.sampled_from([" ", ""])
)
def test_nothing_makes_it_raise(pieces, joiner):
    acts = read(joiner.join(pieces).replace("@H", "~"), "/no-such-folder").acts
    assert all(isinstance(path, str) for _, path in acts)


def test_a_variable_is_empty_only_if_no_earlier_call_may_have_set_it(lab):
    assert lab.ruling('rm -r ~/.hermes/"$PART"') == "block"
    lab.ruling("export PART=cache")
    assert lab.ruling('rm -r ~/.hermes/"$PART"') == "pass"
    lab.ruling("source .env")
    assert lab.ruling('rm -r ~/.hermes/"$OTHER"') == "pass"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("CREATE TEMPORARY TABLE t (a); CREATE INDEX i ON t (a); INSERT INTO t VALUES (1); DROP TABLE t", "pass"),
        ("CREATE TABLE temp.messages (a); UPDATE messages SET a = 1", "pass"),
        ("CREATE TEMP TABLE messages (a); DELETE FROM main.messages", "block"),
        ("CREATE TEMP TABLE messages (a); DROP TABLE messages; DELETE FROM messages", "block"),
        ("BEGIN; CREATE TEMP TABLE messages (a); ROLLBACK; DELETE FROM messages", "block"),
        ("DELETE FROM templates", "block"),
    ],
)
def test_only_a_temporary_table_may_be_written(lab, statements, expected):
    assert lab.ruling(f"sqlite3 @H/state.db '{statements}'") == expected


@pytest.mark.parametrize("name", ["KEY", "ABSENT"])
def test_an_append_to_a_key_file_is_refused_with_the_supported_way_whatever_the_file_holds(lab, capsys, name):
    for_the_model = lab.call(f"grep -q ^{name}= @H/.env || echo {name}=new >> @H/.env")
    lab.end()
    assert ["`hermes config set NAME_API_KEY VALUE`" in each for each in (for_the_model, capsys.readouterr().err)] == [
        True
    ] * 2
    assert lab.ruling(f"grep -q ^{name}= @H/.env || hermes config set {name}_API_KEY new") == "pass"
