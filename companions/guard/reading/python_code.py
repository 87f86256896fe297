"""Follows Python as far as its paths are plain to see. It evaluates no code, only paths."""

import ast
import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from .acts import MOST_CHARS
from .programs.invocation import Invocation, Value
from .python_calls import ENVIRON, STARTING, UNKNOWN_HOMES, Calls, Named, is_plain
from .python_purity import starts_in

MOST_ROUNDS = 5_000
EXITS = ("sys.exit", "exit", "quit", "os._exit", "parser.error")


def read_python(code: str, run: Invocation, arguments: Sequence[Value] = ()) -> None:
    is_followed = False
    with contextlib.suppress(SyntaxError, ValueError, MemoryError), warnings.catch_warnings(action="ignore"):
        tree = ast.parse(code)
        (walker := _Walker(run, arguments)).block(tree.body)
        is_followed = (starts := starts_in(tree)) is not None and all(map(walker.follows, starts))
    run.reading.is_opaque |= not is_followed


class _Walker:
    """A value is None if it is not known. A branch that may not be taken is left to the watch."""

    def __init__(self, run: Invocation, arguments: Sequence[Value]) -> None:
        self._reading, self._calls = run.reading, Calls(run)
        self._names: dict[str, Any] = {"__name__": "__main__"}
        self._argv = ["", *arguments]
        self._started: set[ast.Call] = set()

    def follows(self, start: ast.Call) -> bool:
        """One that the walk did not reach is read as a branch that may not be taken, with its names unknown."""
        if start not in self._started:
            self._names = {name: each if isinstance(each, Named) else None for name, each in self._names.items()}
            self._reading.doubt += 1
            self._call(start)
            self._reading.doubt -= 1
        return start in self._started

    def block(self, statements: Sequence[ast.stmt]) -> bool:
        """Returns whether what follows is surely reached."""
        return all(map(self._statement, statements))

    def _statement(self, node: ast.stmt) -> bool:
        self._reading.tick()
        match node:
            case ast.Import(names):
                self._names |= {each.asname: Named(each.name) for each in names if each.asname}
            case ast.ImportFrom(module, names):
                self._names |= {each.asname or each.name: Named(f"{module}.{each.name}") for each in names}
            case ast.FunctionDef(name):
                self._names[name] = node
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, value):
                self._bind(target, self._value(value))
            case ast.AugAssign(target, sign, value):
                self._bind(target, self._value(ast.BinOp(target, sign, value)))
            case ast.With(items, body):
                for item in items:
                    self._bind(item.optional_vars, self._value(item.context_expr))
                return self.block(body)
            case ast.Try(body, _, _, last):
                return self.block(body) & self.block(last)
            case ast.For(target, values, body):
                for _ in self._rounds(target, values):
                    self.block(body)
            case ast.If(test, body, otherwise) if is_plain(truth := self._value(test)):
                return self.block(body if truth else otherwise)
            case ast.If() | ast.While():
                inside = list(ast.walk(node))
                self._names |= {e.id: None for e in inside if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store)}
                if any(map(_sets_a_variable, inside)):
                    self._calls.set_variables(UNKNOWN_HOMES)
                return not any(map(_leaves, inside))
            case ast.Delete(targets):
                for each in targets:
                    self._bind(each, "")
            case ast.Assert(test) if is_plain(truth := self._value(test)):
                return bool(truth)
            case ast.Expr(value):
                self._value(value)
            case ast.Return(value):
                self._names["return"] = self._value(value)
        return not _leaves(node)

    def _rounds(self, target: ast.expr, values: ast.expr) -> Iterator[None]:
        found = self._value(values)
        for value in found[:MOST_ROUNDS] if isinstance(found, list) else [None]:
            self._bind(target, value)
            yield

    def _bind(self, target: ast.expr | None, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        if isinstance(target, ast.Subscript) and self._value(target.value) == ENVIRON:
            name, text = self._value(target.slice), value if isinstance(value, str) else None
            self._calls.set_variables({name: text} if isinstance(name, str) else UNKNOWN_HOMES)
        for at, each in enumerate(target.elts if isinstance(target, ast.Tuple) else ()):
            self._bind(each, value[at] if isinstance(value, list) and at < len(value) else None)

    def _value(self, node: ast.expr | None) -> Any:
        self._reading.tick()
        match node:
            case ast.Constant(value) if isinstance(value, str | int):
                return value
            case ast.Name(name):
                return self._names.get(name, Named(name))
            case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                return list(map(self._value, elements))
            case ast.JoinedStr(values):
                pieces = [self._value(each.value if isinstance(each, ast.FormattedValue) else each) for each in values]
                return _text("".join(each if isinstance(each, str) else "\uffff" for each in pieces))
            case ast.BinOp(left, ast.Add() | ast.Div() as sign, right):
                one, other = self._value(left), self._value(right)
                if isinstance(one, str) and isinstance(other, str):
                    return (
                        _text(one + other)
                        if isinstance(sign, ast.Add)
                        else self._calls.function("pathlib.Path", [one, other], {})
                    )
            case ast.BoolOp(sign, values):
                for each in values:
                    if not is_plain(value := self._value(each)) or bool(value) == isinstance(sign, ast.Or):
                        break
                return value
            case ast.UnaryOp(ast.Not(), operand) if is_plain(value := self._value(operand)):
                return not value
            case ast.Compare(left, [sign], [right]):
                return _compared(self._value(left), sign, self._value(right))
            case ast.Attribute(owner, name):
                return self._calls.attribute(self._value(owner), name)
            case ast.Subscript(owner, index):
                return self._item(self._value(owner), self._value(index))
            case ast.ListComp(element, [loop]) | ast.GeneratorExp(element, [loop]):
                rounds = self._rounds(loop.target, loop.iter)
                return [self._value(element) for _ in rounds if all(self._value(each) is True for each in loop.ifs)]
            case ast.Call():
                return self._call(node)
        return None

    def _item(self, owner: Any, index: Any) -> Any:
        if owner == ENVIRON:
            return self._calls.function("os.getenv", [index], {}) or None
        owner = self._argv if owner == Named("sys.argv") else owner
        return owner[index] if isinstance(owner, list) and isinstance(index, int) and index < len(owner) else None

    def _call(self, node: ast.Call) -> Any:
        arguments = list(map(self._value, node.args))
        named = {each.arg or "": self._value(each.value) for each in node.keywords}
        if isinstance(node.func, ast.Attribute) and not isinstance(owner := self._value(node.func.value), Named):
            return self._calls.method(owner, node.func.attr, arguments, named)
        if isinstance(function := self._value(node.func), Named):
            self._started |= {node} if function.name.startswith(STARTING) else set()
            return self._calls.function(function.name, arguments, named)
        if not isinstance(function, ast.FunctionDef):
            return None
        parameters, outer = [each.arg for each in function.args.args], self._names
        defaults = dict(zip(parameters[::-1], map(self._value, function.args.defaults[::-1]), strict=False))
        given = dict(zip(parameters, arguments, strict=False))
        self._names = outer | dict.fromkeys([*parameters, "return", function.name]) | defaults | given | named
        self.block(function.body)
        result, self._names = self._names["return"], outer
        return result


def _leaves(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return ast.unparse(node.value.func) in EXITS
    return isinstance(node, ast.Continue | ast.Break | ast.Return | ast.Raise)


def _sets_a_variable(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(owner, _, ast.Store() | ast.Del()) | ast.Attribute(owner, "update" | "pop" | "clear"):
            return ast.unparse(owner).endswith("environ")
    return False


def _text(text: str) -> Value:
    return text if len(text) <= MOST_CHARS else None


def _compared(left: Any, sign: ast.cmpop, right: Any) -> bool | None:
    if not (is_plain(left) and is_plain(right)):
        return None
    if isinstance(sign, ast.Eq | ast.NotEq):
        return bool(left == right) == isinstance(sign, ast.Eq)
    if isinstance(sign, ast.In | ast.NotIn) and isinstance(left, str) and isinstance(right, str | list):
        return (left in right) == isinstance(sign, ast.In)
    return None
