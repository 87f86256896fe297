"""Inputs are recipes, made on demand: a scenario is identified by them and never holds their bytes."""

from typing import Protocol, runtime_checkable


@runtime_checkable
class TextRecipe(Protocol):
    def text(self) -> str: ...

    def __hash__(self) -> int: ...


class BytesRecipe(Protocol):
    def content(self) -> bytes: ...


Words = str | TextRecipe
Input = Words | BytesRecipe


def text_of(words: Words) -> str:
    return words if isinstance(words, str) else words.text()


def bytes_of(recipe: Input) -> bytes:
    return text_of(recipe).encode() if isinstance(recipe, str | TextRecipe) else recipe.content()
