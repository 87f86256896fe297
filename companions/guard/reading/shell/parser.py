"""Parses a command into its tree."""

import re
from collections.abc import Callable, Iterator

from . import syntax
from .syntax import BadSyntax, Chain, Literal, Node, Redirect, Word
from .words import WordReader

BLANKS = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
TOKEN = re.compile(r";;&?|;&|\)|(?:[a-z]+|[{}!]|\[\[|\]\])(?=[\s;&|()<>]|$)")
REDIRECT = re.compile(r"([0-9]*)(<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>](?!\())")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=")
FUNCTION = re.compile(r"function +([\w:.-]+)(?: *\( *\))?|([\w:.-]+) *\( *\)")
JOINER, PIPE = re.compile(r"&&|\|\|"), re.compile(r"\|(?!\|)&?")
TEST_SIGN = re.compile(r"&&|\|\||[()<>|]")
DECLARERS = ("export", "local", "declare", "readonly", "typeset")
CASE_ENDS = (";;", ";&", ";;&")


class Parser(WordReader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._documents: list[tuple[Redirect, str, bool]] = []  # whose text follows this line

    def lines(self) -> Iterator[Node]:
        """One at a time, since bash has run the earlier ones when it meets a mistake."""
        while self._skip_lines():
            line = self.commands("\n")
            self._newline()
            yield line

    def commands(self, *closers: str) -> Node:
        steps: list[tuple[str, Node]] = []
        while (
            self._skip() not in ("", "\n") if "\n" in closers else self._skip_lines()
        ) and self._next() not in closers:
            node = self._chain()
            if not (self._next() in CASE_ENDS or self.take(";")) and self.take("&"):
                node = syntax.Subshell(node, in_background=True)
            steps.append((";", node))
        return Chain(steps)

    def _skip(self) -> str:
        self.match(BLANKS)
        return self.text[self.at : self.at + 1]

    def _skip_lines(self) -> str:
        while self._skip() == "\n":
            self._newline()
        return self._skip()

    def _newline(self) -> None:
        self.take("\n")
        documents, self._documents = self._documents, []
        for redirect, marker, is_literal in documents:
            tabs = r"\t*" * (redirect.operator == "<<-")
            end = re.compile(rf"^{tabs}{re.escape(marker)}$|\Z", re.MULTILINE).search(self.text, self.at)
            text, self.at = self.text[self.at : end.start() if end else None], end.end() if end else len(self.text)
            self.take("\n")
            text = re.sub(rf"(?m)^{tabs}", "", text)
            redirect.target = (Literal(text, True),) if is_literal else Parser(text).word("", is_quoted=True)

    def _next(self) -> str:
        self._skip()
        return found[0] if (found := TOKEN.match(self.text, self.at)) else ""

    def _keyword(self, word: str) -> bool:
        return self._next() == word and self.take(word)

    def _until(self, closer: str) -> Node:
        node = self.commands(closer)
        self.need(closer)
        return node

    def _chain(self) -> Node:
        steps = [(";", self._pipeline())]
        while self._skip() and (joiner := self.match(JOINER)):
            self._skip_lines()
            steps.append((joiner[0], self._pipeline()))
        return Chain(steps)

    def _pipeline(self) -> Node:
        is_negated, nodes = self._keyword("!"), [self._command()]
        while self._skip() and self.match(PIPE):
            self._skip_lines()
            nodes.append(self._command())
        return syntax.Pipeline(nodes, is_negated)

    def _command(self) -> Node:
        redirects: list[Redirect] = []
        start, node = self.at, self._compound()
        node = self._simple(redirects) if node is None else node
        while self._redirect(redirects):
            pass
        if self.at == start:
            raise BadSyntax
        return syntax.Redirected(node, redirects) if redirects else node

    def _compound(self) -> Node | None:
        if self._skip() and (found := self.match(FUNCTION)):
            self._skip_lines()
            return syntax.Function(found[1] or found[2], self._command())
        if self.take("(("):
            self.skip_arithmetic()
            return syntax.Test([])
        if self.take("("):
            return syntax.Subshell(self._until(")"))
        if self._keyword("{"):
            return self._until("}")
        if self._keyword("while") or self._keyword("until"):
            return syntax.While(self._until("do"), self._until("done"))
        readers = {"if": self._if, "for": self._for, "case": self._case, "[[": self._test}
        return next((read() for word, read in readers.items() if self._keyword(word)), None)

    def _if(self) -> Node:
        condition, then = self._until("then"), self.commands("elif", "else", "fi")
        if self._keyword("elif"):
            return syntax.If(condition, then, self._if())
        self._keyword("else")
        return syntax.If(condition, then, self._until("fi"))

    def _for(self) -> Node:
        words: list[Word] = [(syntax.Parameter("@", True),)]
        name = ""
        if self._skip() and self.take("(("):
            self.skip_arithmetic()
            words = [(syntax.Unknown(),)]
        else:
            name = text_of(self.word())
        if self._skip_lines() and self._keyword("in"):
            words = self._words(self._skip)
        self.take(";")
        self._until("do")
        return syntax.For(name, words, self._until("done"))

    def _words(self, skip: Callable[[], str]) -> list[Word]:
        return list(iter(lambda: self.word() if skip() else (), ()))

    def _case(self) -> Node:
        self._skip()
        subject, branches = self.word(), []
        self._skip_lines()
        self.need("in")
        while self._skip_lines() and not self._keyword("esac"):
            self.take("(")
            patterns: list[Word] = []
            while (not patterns or (self._skip() and self.take("|"))) and self._skip():
                patterns.append(self.word())
            self.need(")")
            branches.append((patterns, self.commands("esac", *CASE_ENDS)))
            if (end := self._next()) in CASE_ENDS:
                self.take(end)
        return syntax.Case(subject, branches)

    def _test(self) -> Node:
        words: list[Word] = []
        while not self._keyword("]]"):
            self._skip_lines()
            sign = self.match(TEST_SIGN)
            if not (word := (Literal(sign[0], True),) if sign else self.word()):
                raise BadSyntax
            words.append(word)
        return syntax.Test(words)

    def _simple(self, redirects: list[Redirect]) -> Node:
        node = syntax.Simple()
        while self._skip():
            if self._redirect(redirects):
                continue
            may_assign = not node.words or text_of(node.words[0]) in DECLARERS
            if may_assign and (found := self.match(ASSIGNMENT)):
                is_array = self.take("(")
                words = self._words(self._skip_lines) if is_array else [self.word()]
                self.need(")" * is_array)
                node.assignments.append(syntax.Assignment(found[1], words, is_array, bool(found[2])))
            elif word := self.word():
                node.words.append(word)
            else:
                break
        return node

    def _redirect(self, redirects: list[Redirect]) -> bool:
        if not (self._skip() and (found := self.match(REDIRECT))):
            return False
        self._skip()
        if not (target := self.word()):
            raise BadSyntax
        redirects.append(redirect := Redirect(found[2], target, found[1]))
        if found[2] in ("<<", "<<-"):
            self._documents.append((redirect, text_of(target), any(part.is_quoted for part in target)))
        return True


def text_of(word: Word) -> str:
    return "".join(part.text if isinstance(part, Literal) else "$" for part in word)
