"""Reads the words of a command: quotes, parameters and substitutions."""

import abc
import codecs
import re

from .syntax import BadSyntax, Literal, Node, Parameter, Substitution, Unknown, Word

Part = Literal | Parameter | Substitution | Unknown
ENDS_A_WORD = " \t\n;&|()<>"
NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]")
BRACED = re.compile(r"([#!]?(?:\w+|[@*#?$!-])(?:\[[^\]\n]{0,80}\])?)(:?[-=+?]|##?|%%?|//?|[:^,@]|(?=\}))")
PLAIN = re.compile(r"[\w/.,:=+@%^*?~-]+")
ANSI_C = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
ESCAPE = re.compile(r"\\(?:[ntr'\"\\]|x[0-9a-fA-F]{2}|[0-7]{3})")


def unescaped(text: str) -> str:
    return ESCAPE.sub(lambda found: codecs.decode(found[0], "unicode_escape"), text)


class WordReader(abc.ABC):
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    @abc.abstractmethod
    def commands(self, *closers: str) -> Node: ...

    def take(self, token: str) -> bool:
        is_next = self.text.startswith(token, self.at)
        self.at += len(token) * is_next
        return is_next

    def need(self, token: str) -> None:
        if not self.take(token):
            raise BadSyntax

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def word(self, enders: str = ENDS_A_WORD, *, is_quoted: bool = False) -> Word:
        parts: list[Part] = []
        while self.at < len(self.text):
            if not is_quoted and (self.take("<(") or self.take(">(")):
                parts.append(Substitution(self._until_bracket(), True, True))
            elif self.text[self.at] in enders:
                break
            else:
                parts += self._part(is_quoted=is_quoted)
        return tuple(parts)

    def _part(self, *, is_quoted: bool) -> Word:
        if found := self.match(PLAIN):
            return (Literal(found[0], is_quoted),)
        if not is_quoted and (found := self.match(ANSI_C)):
            return (Literal(unescaped(found[1]), True),)
        if found := self.match(BACKTICKS):
            return (Substitution(type(self)(re.sub(r"\\([`$\\])", r"\1", found[1])).commands(), is_quoted),)
        char, following = self.text[self.at], self.text[self.at + 1 : self.at + 2]
        self.at += 1
        if char == "\\" and (not is_quoted or following in '$`"\\\n'):
            self.at += len(following)
            return () if following == "\n" else (Literal(following, True),)
        if char == "$":
            return (self._dollar(is_quoted=is_quoted),)
        if is_quoted or char not in "'\"":
            return (Literal(char, is_quoted),)
        start = self.at
        if char == "'":
            self.at = max(self.text.find("'", start), start)
        inner = self.word('"', is_quoted=True) if char == '"' else (Literal(self.text[start : self.at], True),)
        self.need(char)
        return inner or (Literal("", True),)

    def _dollar(self, *, is_quoted: bool) -> Part:
        if self.take("(("):
            self.skip_arithmetic()
            return Unknown()
        if self.take("("):
            return Substitution(self._until_bracket(), is_quoted)
        if self.take("{"):
            found, operand = self.match(BRACED), self.word("}")
            self.need("}")
            return Parameter(found[1], is_quoted, found[2], operand) if found else Unknown()
        found = self.match(NAME)
        return Parameter(found[0], is_quoted) if found else Literal("$", is_quoted)

    def _until_bracket(self) -> Node:
        node = self.commands(")")
        self.need(")")
        return node

    def skip_arithmetic(self) -> None:
        depth = 2
        while depth:
            if self.at >= len(self.text):
                raise BadSyntax
            depth += {"(": 1, ")": -1}.get(self.text[self.at], 0)
            self.at += 1
