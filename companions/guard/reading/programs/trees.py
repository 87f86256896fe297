"""Programs that work on whole trees: rsync, tar, zip and git."""

import contextlib
import fnmatch
import os
import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...homes import names_in
from ..acts import absolute, is_folder
from .invocation import Invocation, Program, Value

REMOTE = re.compile(r"[^/]{2,}:")
MOST_INDEX_BYTES = 20_000_000


def _is_like(relative: str, patterns: Sequence[Value]) -> bool:
    """Near enough to the patterns of rsync, tar and git. One that is not known counts as a match."""
    parts = relative.removeprefix("./").split("/")
    runs = ["/".join(parts[start:end]) for start in range(len(parts)) for end in range(start + 1, len(parts) + 1)]
    return any(each is None or fnmatch.filter(runs, each.strip("/")) for each in patterns)


def _rsync(run: Invocation) -> None:
    options = run.options("-e -f --rsh --exclude --include --filter --exclude-from --files-from --log-file")
    *sources, target = options.operands or [None]
    if options.has("-n --dry-run --list-only -f --filter --include --exclude-from --files-from"):
        return
    place = None if REMOTE.match(target or "") else absolute(target, run.cwd, follow=True)
    for source in sources:
        if not source or REMOTE.match(source) or not (origin := absolute(source, run.cwd, follow=True)):
            continue
        if options.has("--remove-source-files") and not options.has("--exclude"):
            run.reading.delete(origin, None)
        if not place or not run.reading.concerns(place):
            continue
        name = "" if source.endswith(("/", "/.")) or source == "." else os.path.basename(origin)
        is_a_tree = is_folder(origin) or run.reading.is_new_and_empty(origin)
        copy = os.path.normpath(os.path.join(place, name)) if is_a_tree or is_folder(place) else place
        if not is_a_tree:
            run.reading.copy(origin, copy, None, clobber=not options.has("--ignore-existing"))
        elif options.has("-a -r --archive --recursive"):
            deletes = len(sources) == 1 and any(each.startswith("--del") for each in options.given)
            _mirror(run, origin, copy, options.values("--exclude"), deletes, options.has("--ignore-existing"))


def _mirror(run: Invocation, origin: str, copy: str, excluded: Sequence[Value], deletes: bool, keeps: bool) -> None:
    for name in sorted({*names_in(origin), *names_in(copy) * deletes}):
        source, target = os.path.join(origin, name), os.path.join(copy, name)
        if _is_like(name, excluded) or not run.reading.concerns(target):
            continue
        if not os.path.lexists(source):
            run.reading.delete(target, None)
        elif is_folder(source):
            _mirror(run, source, target, excluded, deletes, keeps)
        else:
            run.reading.copy(source, target, None, clobber=not keeps)


def _tar(run: Invocation) -> None:
    first, *rest = run.arguments or [None]
    if first and not first.startswith("-"):  # the old style, whose letters take their values in order
        values = iter(rest)
        rest = [word for each in first for word in ([f"-{each}", next(values, None)] if each in "fC" else [f"-{each}"])]
        first, *rest = [*rest, *values]
    run = replace(run, arguments=[first, *rest])
    options = run.options("-f -C -T -X --file --directory --exclude --strip-components")
    archive, cwd = options.value("-f --file"), run.moved_to(*options.values("-C --directory")).cwd
    if options.has("-c --create"):
        run.reading.write(archive if archive != "-" else None, run.cwd)
        for path in options.operands * options.has("--remove-files"):
            run.reading.delete(path, cwd)
    elif options.has("-x --extract") and not options.has("-O -k --to-stdout --keep-old-files --skip-old-files"):
        if options.has("--one-top-level"):
            cwd = absolute(options.value("--one-top-level"), cwd, follow=True)
        stripped = options.value("--strip-components") or ""
        for name in _members(run, archive, cwd):
            if (not options.operands or _is_like(name, options.operands)) and not _is_like(
                name, options.values("--exclude")
            ):
                run.reading.write("/".join(name.split("/")[int(stripped[:3]) if stripped.isdecimal() else 0 :]), cwd)


def _members(run: Invocation, archive: Value, cwd: Value) -> Iterator[str]:
    path = absolute(archive, run.cwd, follow=True)
    if not (path and cwd and os.path.isfile(path) and run.reading.concerns(cwd)):
        return
    with contextlib.suppress(OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        if run.name == "unzip":
            with zipfile.ZipFile(path) as zipped:
                yield from (name for name in zipped.namelist() if not name.endswith("/"))
            return
        with tarfile.open(path) as packed:
            for member in packed:
                run.reading.tick()
                if member.size > MOST_INDEX_BYTES:  # to pass over it would take seconds
                    yield member.name
                    return
                yield from [member.name.lstrip("/")] * (not member.isdir())


def _unzip(run: Invocation) -> None:
    options = run.options("-d")
    cwd = run.moved_to(*options.values("-d")).cwd
    if options.has("-o") and not options.has("-l -t -p") and len(options.operands) == 1:
        for name in _members(run, options.operands[0], cwd):
            run.reading.write(name, cwd)


def _zip(run: Invocation) -> None:
    options = run.options("-x -i")
    for path in options.operands[1:] * options.has("-m --move"):
        run.reading.delete(path, run.cwd, recursive=options.has("-r"))


def _git(run: Invocation) -> None:
    outer = run.options("-C -c", stop_at_operand=True)
    verb, *arguments = outer.operands or [None]
    run = replace(run.moved_to(*outer.values("-C")), arguments=arguments)
    options = run.options("-e --exclude -m --message")
    if verb == "stash" and options.has("-u -a --include-untracked --all") and options.operands[:1] != ["show"]:
        paths = options.operands[options.operands[:1] == ["push"] :] * (options.operands[:1] != ["save"])
        as_a_clean = ["-fd", *["-x"] * options.has("-a --all"), "--", *(paths or [run.cwd and _repository_of(run.cwd)])]
        verb, options = "clean", replace(run, arguments=as_a_clean).options()
    if options.has("-n --dry-run --cached") or not run.cwd or not (top := _repository_of(run.cwd)):
        return
    for path in options.operands * (verb == "rm"):
        run.reading.delete(path, run.cwd)
    if verb != "clean" or not options.has("-f --force"):
        return
    ignored = (
        _text_of(os.path.join(top, ".gitignore")) + _text_of(os.path.join(top, ".git", "info", "exclude"))
    ).split()
    index, kept = _text_of(os.path.join(top, ".git", "index")), options.values("-e --exclude")

    def clean(path: str, *, is_named: bool = False) -> None:
        relative = os.path.relpath(path, top).replace(os.sep, "/")
        if not run.reading.concerns(path) or _is_like(relative, [".git", *kept]):
            return
        run.reading.tick()
        is_ignored = _is_like(relative, [each for each in ignored if each[0] not in "#!"])
        if is_folder(path):
            if is_named or options.has("-d") or options.operands or f"{relative}/" in index:
                for name in names_in(path):
                    clean(os.path.join(path, name))
        elif f"{relative}\0" not in index and (options.has("-x") or is_ignored == options.has("-X")):
            run.reading.delete(path, None)

    for each in filter(None, (absolute(path, run.cwd, follow=False) for path in options.operands or ["."])):
        clean(each, is_named=True)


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


PROGRAMS: dict[str, Program] = {"rsync": _rsync, "tar": _tar, "unzip": _unzip, "zip": _zip, "git": _git}
