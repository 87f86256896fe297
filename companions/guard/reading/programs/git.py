"""What `git clean`, `git stash` and `git rm` delete."""

import functools
import os
from dataclasses import replace

from ...homes import is_within, names_in
from ..acts import absolute, is_folder
from .invocation import Invocation, Options, Value
from .trees import MOST_INDEX_BYTES, is_like

PLACES = (("--work-tree", "GIT_WORK_TREE"), ("--git-dir", "GIT_DIR"))


def git(run: Invocation) -> None:
    outer = run.options("-C -c --git-dir --work-tree", stop_at_operand=True)
    verb, *arguments = outer.operands or [None]
    run = replace(run.moved_to(*outer.values("-C")), arguments=arguments)
    options = run.options("-e --exclude -m --message")
    top, books = _places_of(run, outer)
    if top and not is_within(run.cwd or "", top):
        run = run.moved_to(top)
    if verb == "stash" and options.has("-u -a --include-untracked --all") and options.operands[:1] != ["show"]:
        paths = options.operands[options.operands[:1] == ["push"] :] * (options.operands[:1] != ["save"])
        as_a_clean = ["-fd", *["-x"] * options.has("-a --all"), "--", *(paths or [top])]
        verb, options = "clean", replace(run, arguments=as_a_clean).options()
    if options.has("-n --dry-run --cached") or not (run.cwd and top and books):
        return
    for path in options.operands * (verb == "rm"):
        run.reading.delete(path, run.cwd)
    if verb == "clean" and options.has("-f --force"):
        _clean(run, options, top, books)


def _places_of(run: Invocation, outer: Options) -> tuple[Value, Value]:
    """The working tree and the repository, which dotfiles often keep apart."""
    tree, books = (outer.value(option, run.variable(name) or "") for option, name in PLACES)
    if tree == books == "":
        top = run.cwd and _repository_of(run.cwd)
        return top, top and os.path.join(top, ".git")
    tree, books = (absolute(each, run.cwd, follow=True) for each in (tree, books))
    return tree, books if books and os.path.isdir(books) else None


def _clean(run: Invocation, options: Options, top: str, books: str) -> None:
    index, kept = _text_of(os.path.join(books, "index")), options.values("-e --exclude")

    @functools.cache
    def rules_in(folder: str) -> list[tuple[str, str]]:
        """Each with the folder that it starts from. The last that matches decides."""
        names = [*[os.path.join(books, "info", "exclude")] * (folder == top), os.path.join(folder, ".gitignore")]
        lines = (line.strip() for name in names for line in _text_of(name).splitlines())
        outer = rules_in(os.path.dirname(folder)) if folder != top else []
        return [*outer, *((folder, line) for line in lines if line and line[0] != "#")]

    def is_ignored(path: str) -> bool:
        rules = reversed(rules_in(os.path.dirname(path)))
        return next((e[0] != "!" for start, e in rules if is_like(_relative(path, start), [e.lstrip("!")])), False)

    def clean(path: str, *, is_named: bool = False) -> None:
        relative = _relative(path, top)
        if not run.reading.concerns(path) or is_like(relative, [".git", *kept]):
            return
        run.reading.tick()
        if is_folder(path):
            if is_named or options.has("-d") or options.operands or f"{relative}/" in index:
                for name in names_in(path):
                    clean(os.path.join(path, name))
        elif f"{relative}\0" not in index and (options.has("-x") or is_ignored(path) == options.has("-X")):
            run.reading.delete(path, None)

    for each in (absolute(path, run.cwd, follow=False) for path in options.operands or ["."]):
        if each and is_within(each, top):
            clean(each, is_named=True)


def _relative(path: str, folder: str) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/")


def _repository_of(folder: str) -> Value:
    while not os.path.isdir(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return file.read(MOST_INDEX_BYTES).decode(errors="replace") + "\n"
