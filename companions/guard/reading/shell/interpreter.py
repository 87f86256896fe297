"""Walks the tree of a command, following its folder, its variables and as many of its conditions as can be known."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..acts import UNSEEN, Reading, absolute
from ..programs import files, printers, runners, trees
from ..programs.find import find
from ..programs.git import git
from ..programs.invocation import Invocation
from ..programs.make import make
from . import syntax
from .conditions import Truth, holds
from .expansion import Expander, Scope, Value, matches
from .parser import DECLARERS, Parser
from .syntax import BadSyntax, Node

PROGRAMS = {
    **files.PROGRAMS,
    **trees.PROGRAMS,
    **runners.PROGRAMS,
    **printers.PROGRAMS,
    "find": find,
    "git": git,
    "make": make,
}
TRANSPARENT = {
    *printers.PROGRAMS,
    *runners.WRAPPERS,
    "hermes",
    "sleep",
    "wc",
    "jq",
    "du",
    "date",
    "mkdir",
    "touch",
    "tee",
    "cp",
    "mv",
    "rm",
    "sort",
    "cut",
    "tr",
    "seq",
    # These say for themselves when they run what cannot be read.
    *runners.SHELLS,
    "xargs",
    "python",
    "make",
}
CHANGING = ("tee", "cp", "mv", "rm")  # transparent only as far as their files are known
VERSION = re.compile(r"(?:(?<=python)|(?<=pip)|(?<=sqlite))[0-9.]*(?:\.exe)?$|\.exe$")
WRITING = (">", ">>", ">|", "&>", "&>>", ">&")


class Result(NamedTuple):
    succeeded: Truth = None
    output: Value = None


class Leave(Exception):
    """By `exit`, `return`, `break` or `continue`."""


def run_script(text: Value, scope: Scope, reading: Reading) -> Value:
    return Shell(scope, reading).script(text)


class Shell:
    def __init__(self, scope: Scope, reading: Reading, stdin: Value = "") -> None:
        self._scope, self._reading, self._stdin = scope, reading, stdin
        self._words = Expander(reading, scope, lambda node: self._child(node, "").output)
        self._loops = 0
        self._unsure = 0  # above 0 where a command may not be reached

    def script(self, text: Value) -> Value:
        results = [Result(output=None if text is None else "")]
        try:
            with self._deeper(), contextlib.suppress(Leave):
                for line in Parser((text or "").replace("\r\n", "\n")).lines():
                    results.append(self.run(line))
        except BadSyntax:
            self._reading.is_opaque = True
        return _joined(results).output

    @contextlib.contextmanager
    def _deeper(self) -> Iterator[None]:
        self._reading.depth += 1
        try:
            yield
        finally:
            self._reading.depth -= 1

    def _child(self, node: Node, stdin: Value) -> Result:
        with contextlib.suppress(Leave):
            return Shell(self._scope.copy(), self._reading, stdin).run(node)
        return Result()

    def run(self, node: Node) -> Result:
        self._reading.tick()
        run: Callable[[Node], Result] = getattr(self, f"_run_{type(node).__name__.lower()}")
        return run(node)

    def _maybe(self, node: Node) -> Result:
        """In a loop or a script file an unknown condition mostly picks a few, so its branch is left to the watch."""
        doubts = bool(self._loops or self._reading.in_a_file)
        self._unsure, self._reading.doubt = self._unsure + 1, self._reading.doubt + doubts
        try:
            return Result(None, None if self.run(node).output != "" else "")
        finally:
            self._unsure, self._reading.doubt = self._unsure - 1, self._reading.doubt - doubts

    def _run_chain(self, node: syntax.Chain) -> Result:
        results = [Result(True, "")]
        for joiner, step in node.steps:
            if joiner == ";" or results[-1].succeeded is (joiner == "&&"):
                results.append(self.run(step))
            elif results[-1].succeeded is None:
                results.append(self.run(step) if joiner == "&&" and not self._loops else self._maybe(step))
        is_alone = len(node.steps) == 1 and isinstance(node.steps[0][1], syntax.Pipeline)
        if results[-1].succeeded is False and is_alone and "-e" in self._scope.options:
            self._leave_unless_asked()
        return _joined(results)

    def _leave_unless_asked(self) -> None:
        if "asking" not in self._scope.options and not self._unsure:
            raise Leave("exit")

    def _run_pipeline(self, node: syntax.Pipeline) -> Result:
        result = self.run(node.nodes[0]) if len(node.nodes) == 1 else Result(output=self._stdin)
        for each in node.nodes * (len(node.nodes) > 1):
            result = self._child(each, result.output)
        return (
            result._replace(succeeded=not result.succeeded)
            if node.is_negated and result.succeeded is not None
            else result
        )

    def _run_subshell(self, node: syntax.Subshell) -> Result:
        self._reading.lingers |= node.in_background
        return self._child(node.node, self._stdin)

    def _run_redirected(self, node: syntax.Redirected) -> Result:
        before, cwd, targets = self._stdin, self._scope.cwd, []
        for each in node.redirects:
            first = each.target[0] if each.target else None
            if each.operator == "<" and isinstance(first, syntax.Substitution) and first.is_a_file:
                self._stdin = self._child(first.script, "").output
            elif each.operator.startswith("<<"):
                self._stdin = self._words.text(each.target)
            elif each.operator == "<":
                self._stdin = self._reading.script(self._words.text(each.target), cwd)
            elif each.operator in WRITING and len(paths := self._words.fields([each.target])) == 1:
                is_a_descriptor = each.operator == ">&" and re.fullmatch("[0-9]+|-", paths[0] or "")
                is_kept = "noclobber" in self._scope.options and each.operator in (">", "&>")
                if is_kept and os.path.isfile(absolute(paths[0], cwd, follow=True) or ""):
                    self._stdin = before
                    return Result(False, "")
                self._reading.write(path := None if is_a_descriptor else paths[0], cwd)
                targets += [path] * (each.descriptor in ("", "1"))
        try:
            result = self.run(node.node)
        finally:
            self._stdin = before
        for path in filter(None, (absolute(each, cwd, follow=True) for each in targets)):
            self._reading.written[path] = result.output
        return result._replace(output="") if targets else result

    def _ask(self, condition: Node) -> Truth:
        self._scope.options.add("asking")  # so that `set -e` does not end the script here
        try:
            return self.run(condition).succeeded
        finally:
            self._scope.options.discard("asking")

    def _run_if(self, node: syntax.If) -> Result:
        truth, otherwise = self._ask(node.condition), node.otherwise or syntax.Chain([])
        if truth is None:
            return _joined([self._maybe(node.then), self._maybe(otherwise)])
        return self.run(node.then if truth else otherwise)

    def _loop(self, body: Node, rounds: Iterator[Truth]) -> Result:
        results = [Result(True, "")]
        self._loops += 1
        doubt = self._reading.doubt
        try:
            for is_certain in rounds:
                try:
                    results.append(self.run(body) if is_certain else self._maybe(body))
                except Leave as leave:
                    if leave.args[0] == "break":
                        break
                    if leave.args[0] != "continue":
                        raise
                finally:
                    self._reading.doubt = doubt
        finally:
            self._loops -= 1
        return _joined(results)

    def _run_for(self, node: syntax.For) -> Result:
        def rounds() -> Iterator[Truth]:
            for value in self._words.fields(node.words):
                self._scope.variables[node.name] = [value]
                yield True

        return self._loop(node.body, rounds())

    def _run_while(self, node: syntax.While) -> Result:
        def rounds() -> Iterator[Truth]:
            left = (self._stdin, len(self._scope.values("@")))
            while (truth := self._ask(node.condition)) is not False:
                yield truth
                if left == (left := (self._stdin, len(self._scope.values("@")))):  # it neither reads nor shifts
                    return

        return self._loop(node.body, rounds())

    def _run_case(self, node: syntax.Case) -> Result:
        if (subject := self._words.text(node.subject)) is None:
            return _joined([Result(), *(self._maybe(body) for _, body in node.branches)])
        for patterns, body in node.branches:
            if any(matches(subject, self._words.text(each, as_pattern=True) or "") for each in patterns):
                return self.run(body)
        return Result(True, "")

    def _run_function(self, node: syntax.Function) -> Result:
        self._scope.functions[node.name] = node.body
        return Result(True, "")

    def _run_test(self, node: syntax.Test) -> Result:
        words = list(map(self._words.text, node.words))
        return Result(holds(words, self._scope.cwd, self._reading, with_patterns=True), "")

    def _run_simple(self, node: syntax.Simple) -> Result:
        words, scope = self._words.fields(node.words), self._scope
        shell = (
            self if not words or words[0] in (*DECLARERS, "read") else Shell(scope.copy(), self._reading, self._stdin)
        )
        for each in node.assignments * (words[:1] != ["read"]):
            values = self._words.fields(each.words) if each.is_array else [self._words.text(each.words[0])]
            values = [*scope.values(f"{each.name}[@]"), *values] if each.appends and each.is_array else values
            is_unknown = self._unsure or (each.appends and not each.is_array)
            shell._scope.variables[each.name] = [None] if is_unknown else values
            shell._scope.exported |= {each.name} if words[:1] == ["export"] or shell is not self else set()
        return (shell if node.assignments else self).command(words)

    def command(self, words: Sequence[Value]) -> Result:
        if not words:
            return Result(True, "")
        path, arguments, scope = words[0] or "", words[1:], self._scope
        name = VERSION.sub("", os.path.basename(path))
        if path in scope.functions:
            return self._call(scope.functions[path], arguments)
        if (result := self._builtin(path, arguments)) is not None:
            return result
        self._reading.programs.add(name)
        is_a_script = name not in PROGRAMS and "/" in path and (self._reading.script(path, scope.cwd) or "")[:2] == "#!"
        self._reading.is_opaque |= not (name in TRANSPARENT or is_a_script or "hermes_cli.main" in arguments[:2])
        if name in CHANGING and (self._reading.doubt or any(word is None or UNSEEN in word for word in arguments)):
            self._reading.is_opaque = True
        run = self._invocation(name, arguments)
        if "--help" in arguments[:2]:
            return Result()
        with self._deeper():
            output = PROGRAMS[name](run) if name in PROGRAMS else None
            if is_a_script:
                runners.script(run, path, arguments)
        self._reading.may_have_made_files |= name not in printers.PROGRAMS and name != "rm"
        if name not in ("mkdir", "echo"):
            self._reading.new_folders.clear()
        return Result(True if name == "echo" else None, output)

    def _invocation(self, name: str, arguments: Sequence[Value]) -> Invocation:
        def with_variables(values: Mapping[str, Value]) -> Invocation:
            inner = scope.copy()
            inner.variables |= {each: [value] for each, value in values.items()}
            inner.exported |= values.keys()
            return Shell(inner, self._reading, self._stdin)._invocation(name, arguments)

        scope, ways = self._scope, (self._start, self._shell, with_variables)
        return Invocation(name, arguments, scope.cwd, self._stdin, self._reading, scope.value, *ways)

    def _start(self, words: Sequence[Value], cwd: Value, stdin: Value) -> Value:
        scope = self._scope.copy()
        scope.cwd, scope.functions = cwd, {}
        with contextlib.suppress(Leave):
            return Shell(scope, self._reading, stdin).command(words).output
        return None

    def _shell(self, text: Value, arguments: Sequence[Value], cwd: Value) -> Value:
        scope = self._scope
        self._reading.is_opaque |= text is None
        variables = {name: values for name, values in scope.variables.items() if name in scope.exported}
        inner = Scope(cwd, variables | {"@": arguments}, set(variables), knows_all=scope.knows_all)
        return run_script(text, inner, self._reading)

    def _call(self, body: Node, arguments: Sequence[Value]) -> Result:
        outer, self._scope.variables["@"] = self._scope.values("@"), arguments
        try:
            with self._deeper():
                return self.run(body)
        except Leave as leave:
            if leave.args[0] != "return":
                raise
            return Result()
        finally:
            self._scope.variables["@"] = outer

    def _builtin(self, name: str, arguments: Sequence[Value]) -> Result | None:
        scope, names = self._scope, [word for word in arguments if word and word[0] != "-"]
        match name:
            case "cd" | "pushd":
                return self._change_folder(
                    [*(word for word in arguments if word not in ("-P", "-L", "--")), scope.value("HOME")][0]
                )
            case "popd":
                return self._change_folder("-")
            case "[" | "test":
                return Result(holds(arguments[: -1 if name == "[" else None], scope.cwd, self._reading), "")
            case "true" | ":" | "false":
                return Result(name != "false", "")
            case "exit" | "return" | "break" | "continue":
                if not self._unsure:
                    raise Leave(name)
                self._reading.doubt += name in ("break", "continue")  # until this round ends
            case "eval":
                return Result(None, self.script(None if None in arguments else " ".join(map(str, arguments))))
            case "source" | ".":
                text = self._reading.script(next(iter(arguments), None), scope.cwd)
                scope.knows_all &= text is not None
                self._reading.in_a_file += 1
                self.script(text)
                self._reading.in_a_file -= 1
            case "read":
                return self._read(arguments)
            case "unset":
                scope.variables.update(dict.fromkeys(names, ()))
            case "export":
                scope.exported.update(names)
            case "shift":
                scope.variables["@"] = scope.values("@")[1:]
            case "shopt":
                scope.options = scope.options | set(names) if "-s" in arguments else scope.options - set(names)
            case "set":
                flags = "".join(word for word in arguments if word and word[0] == "-")
                scope.options |= {option for letter, option in (("e", "-e"), ("f", "noglob")) if letter in flags}
                if "C" in flags or ("o" in flags and "noclobber" in arguments):
                    scope.options.add("noclobber")
                elif {"+C", "noclobber"} & set(arguments):
                    scope.options.discard("noclobber")
                scope.options -= {"-e"} if "+e" in arguments else set()
                scope.knows_all &= "u" not in flags  # an unset variable then ends the script
            case "mapfile" | "readarray" | "getopts" | "let":
                scope.knows_all = False
            case _ if name not in DECLARERS:
                return None
        return Result(True, "")

    def _change_folder(self, folder: Value) -> Result:
        scope = self._scope
        target = self._reading.find(
            scope.value("OLDPWD") if folder == "-" else folder or (folder == "" and ".") or None, scope.cwd, follow=True
        )
        if target and not os.path.isdir(target) and not self._reading.may_have_made_files:
            return Result(False, "")  # and whatever follows a `;` runs in the old folder
        scope.variables["OLDPWD"], scope.cwd = [scope.cwd], None if self._unsure else target
        return Result(True, "")

    def _read(self, arguments: Sequence[Value]) -> Result:
        names = [word for word in arguments if word and word.isidentifier()] or ["REPLY"]
        line, _, rest = (self._stdin or "").partition("\0" if "-d" in arguments else "\n")
        is_known = self._stdin is not None
        self._scope.variables.update({name: [line if is_known and len(names) == 1 else None] for name in names})
        had_input, self._stdin = bool(self._stdin), rest if is_known else None
        return Result(had_input if is_known else None, "")


def _joined(results: Sequence[Result]) -> Result:
    outputs = [each.output for each in results]
    return Result(results[-1].succeeded, None if None in outputs else "".join(map(str, outputs)))
