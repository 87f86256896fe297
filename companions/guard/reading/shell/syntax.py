"""The tree of a shell command."""

from dataclasses import dataclass, field
from typing import NamedTuple, Union


class Literal(NamedTuple):
    text: str
    is_quoted: bool


class Parameter(NamedTuple):
    name: str
    is_quoted: bool
    operator: str = ""
    operand: "Word" = ()


class Substitution(NamedTuple):
    script: "Node"
    is_quoted: bool
    is_a_file: bool = False  # as in `<(...)`


class Unknown(NamedTuple):
    is_quoted: bool = True


Word = tuple[Literal | Parameter | Substitution | Unknown, ...]


@dataclass
class Redirect:
    operator: str
    target: Word  # of a here-document, its text, which is filled in when its line has ended
    descriptor: str = ""


class Assignment(NamedTuple):
    name: str
    words: list[Word]
    is_array: bool
    appends: bool


@dataclass
class Simple:
    assignments: list[Assignment] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)


class Redirected(NamedTuple):
    node: "Node"
    redirects: list[Redirect]


class Chain(NamedTuple):
    steps: list[tuple[str, "Node"]]  # each after its `;`, `&&` or `||`


class Pipeline(NamedTuple):
    nodes: list["Node"]
    is_negated: bool


class Subshell(NamedTuple):
    node: "Node"
    in_background: bool = False


class If(NamedTuple):
    condition: "Node"
    then: "Node"
    otherwise: Union["Node", None]


class For(NamedTuple):
    name: str
    words: list[Word]
    body: "Node"


class While(NamedTuple):
    condition: "Node"
    body: "Node"


class Case(NamedTuple):
    subject: Word
    branches: list[tuple[list[Word], "Node"]]


class Function(NamedTuple):
    name: str
    body: "Node"


class Test(NamedTuple):
    """In double brackets."""

    words: list[Word]


Node = Simple | Redirected | Chain | Pipeline | Subshell | If | For | While | Case | Function | Test


class BadSyntax(Exception):
    pass
