"""A digest changes with whatever can change an outcome, and with nothing else."""

import ast
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, make_dataclass, replace

import pytest

from offcuts.base.source_digests import Sources, code_of
from offcuts.detectors import registry
from offcuts.detectors.registry import all_rules, rule_digests
from offcuts.fixture_gen.inputs.dye import Dye, Lines, Text
from offcuts.fixture_gen.measures.count import Count
from offcuts.fixture_gen.scenario import Case, Role
from offcuts.fixture_gen.script import Ask, Reply, Web, call
from offcuts.fixture_gen.storage.case_digests import case_digest
from support import ROOT

CASE = Case("a read", [call("read_file", path="a")], [Count(Text(99), ["end"])], files={"a": Text(99)})
PROSE = {"title", "happens", "fix", "gaps", "emitter"}


@dataclass(frozen=True)
class LaterCase(Case):
    patience: int = 3
    extras: list = field(default_factory=list)


class TestCases:
    @pytest.mark.parametrize(
        "same",
        [
            LaterCase(**vars(CASE)),
            CASE.named("another name", Role.QUOTE, size=7),
            replace(CASE, measures=[]),
            replace(CASE, script=tuple(CASE.script), toolsets=["file", "terminal"], web=Web(hits=0)),
            replace(CASE, files={"a": make_dataclass("Text", ["chars", ("later", int, 0)])(99)}),
        ],
        ids=["a new field", "a new name and role", "other measures", "defaults spelt out", "a recipe that moved"],
    )
    def test_what_leaves_the_run_alone_leaves_the_digest_alone(self, same):
        assert case_digest(same) == case_digest(CASE)

    def test_whatever_changes_the_run_changes_it(self):
        changes = [
            {}, {"script": [call("read_file", path="b")]}, {"script": [Ask("a")]}, {"script": [Reply("a")]},
            {"files": {"a": Text(98)}}, {"files": {"a": Lines(Dye(99))}}, {"home": CASE.files, "files": {}},
            {"config": {"a": 1}}, {"config": {"a": True}}, {"config": {"a": None}}, {"web": Web(status=500)},
            {"wire": "anthropic"}, {"helper": Reply("")}, {"stored": True}, {"scrub": [("a", "b")]},
        ]  # fmt: skip
        cases = [LaterCase(**vars(CASE), patience=4), *(replace(CASE, **change) for change in changes)]
        assert len(set(map(case_digest, cases))) == len(cases)

    def test_a_case_that_is_not_plain_data_is_refused(self):
        with pytest.raises(TypeError, match="must be plain data"):
            case_digest(replace(CASE, agent={"callback": print}))


def without_words(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Rule":
            node.keywords = [each for each in node.keywords if each.arg not in PROSE]
    return ast.dump(tree)


def parsable(code):
    """A body that was only a docstring is empty now."""
    while True:
        try:
            ast.parse(code)
        except IndentationError as error:
            lines = code.split("\n")
            lines[int(error.msg.rpartition(" ")[2]) - 1] += ' "words"'
            code = "\n".join(lines)
        else:
            return code


class TestCode:
    def test_the_patterns_drop_no_code_from_any_file_that_a_digest_covers(self):
        starts = [registry.ENGINE.__file__, *map(str, (registry.ROOT / "rules").rglob("*.py"))]
        for path in Sources().reached_from(starts):
            source = (ROOT / path).read_text(encoding="utf-8")
            assert without_words(parsable(code_of(source))) == without_words(source), path

    def test_words_for_people_are_dropped(self):
        plain = 'def f():\n    return 1\nRULE = Rule(\n    id="a",\n)'
        wordy = (
            '"""A "module".\n\nMore."""\n\n# It\'s first.\ndef f():\n    """Gives # one."""\n\n    return 1  # "one\n\n'
            'RULE = Rule(\n    id="a",\n    happens="It is "\n    \'"cut".\',\n)\n'
        )
        assert code_of(wordy) == plain

    @pytest.mark.parametrize(
        "code",
        ['a = "# b"', "a = '\\'# b'", 'a = """\n# b\n\n"""', 'f(\n    """b"""\n)', 'f(\n    fix="a" + b,\n)', 'a = "b'],
    )
    def test_text_that_only_looks_like_them_is_kept(self, code):
        assert code_of(code + "\n") == code

    def test_every_form_of_relative_import_is_followed(self, tmp_path):
        files = {
            "top/rules/web/a.py": "from ...b import x\nfrom . import (\n    c,\n)\ndef f():\n    from ...deep.d import y\n",
            "top/b.py": "from .rules.web.a import z\nfrom ..base import e as f\n# from .unused import x\n",
            **dict.fromkeys(["top/rules/web/c.py", "top/deep/d.py", "base/__init__.py", "base/e.py", "top/unused.py"], ""),
        }  # fmt: skip
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        reached = Sources().reached_from([str(tmp_path / "top/rules/web/a.py")])
        assert reached == {str(tmp_path / name) for name in files if name != "top/unused.py"}


class TestRules:
    @pytest.fixture
    def changed_by(self, tmp_path):
        """The rules whose digests change when text is added to the files that match a pattern."""
        copy = tmp_path / "edited"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "fixtures", "docs"))

        def edit(pattern, addition):
            paths = list((copy / "detectors").rglob(pattern))
            assert paths
            for path in paths:
                path.write_bytes((path.read_bytes() + addition.encode()).replace(b"\n", b"\r\n"))
            script = "import json, edited.detectors.registry as r; print(json.dumps(r.rule_digests()))"
            digests = json.loads(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path))
            return {rule_id for rule_id, digest in rule_digests().items() if digests[rule_id] != digest}

        return edit

    def test_comments_and_line_ends_change_none(self, changed_by):
        assert changed_by("*.py", "\n# A remark.\n") == set()

    def test_the_reference_changes_none(self, changed_by):
        assert changed_by("reference/*.py", "MORE = 1\n") == set()

    def test_a_rule_changes_only_its_own(self, changed_by):
        assert changed_by("web_url_cap.py", "MORE = 1\n") == {"web-url-cap"}

    def test_a_helper_changes_those_that_import_it(self, changed_by):
        assert changed_by("workbooks.py", "MORE = 1\n") == {"workbook-loss"}

    def test_the_engine_changes_all(self, changed_by):
        assert changed_by("dispatch.py", "MORE = 1\n") == set(all_rules())

    def test_a_rule_that_replaces_results_changes_all(self, changed_by):
        assert changed_by("turn_budget.py", "MORE = 1\n") == set(all_rules())
