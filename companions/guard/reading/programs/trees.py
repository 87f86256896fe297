"""Programs that work on whole trees: rsync, tar and zip."""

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
from .invocation import Invocation, Options, Program, Value

REMOTE = re.compile(r"[^/]{2,}:")
MOST_INDEX_BYTES = 20_000_000
SPARING = "-O -k -T -X --to-stdout --keep-old-files --skip-old-files --keep-newer-files --files-from --exclude-from"


def is_like(relative: str, patterns: Sequence[Value]) -> bool:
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
            _copy_unless_skipped(run, options, origin, copy)
        elif options.has("-a -r --archive --recursive"):
            deletes = len(sources) == 1 and any(each.startswith("--del") for each in options.given)
            _mirror(run, options, origin, copy, deletes)


def _copy_unless_skipped(run: Invocation, options: Options, source: str, target: str) -> None:
    """Whether a checksum differs is left to the watch on effects."""
    is_skipped = options.has("--ignore-existing")
    with contextlib.suppress(OSError):
        (new_size, new_time), (size, time) = ((e.st_size, int(e.st_mtime)) for e in map(os.stat, (source, target)))
        is_alike = new_size == size and (new_time == time or options.has("-c --checksum --size-only"))
        is_skipped |= is_alike and not options.has("-I --ignore-times") and source not in run.reading.written
        is_skipped |= options.has("-u --update") and time > new_time
    run.reading.copy(source, target, None, clobber=not is_skipped)


def _mirror(run: Invocation, options: Options, origin: str, copy: str, deletes: bool) -> None:
    for name in sorted({*names_in(origin), *names_in(copy) * deletes}):
        source, target = os.path.join(origin, name), os.path.join(copy, name)
        if is_like(name, options.values("--exclude")) or not run.reading.concerns(target):
            continue
        if not os.path.lexists(source):
            run.reading.delete(target, None)
        elif is_folder(source):
            _mirror(run, options, source, target, deletes)
        else:
            _copy_unless_skipped(run, options, source, target)


def _tar(run: Invocation) -> None:
    first, *rest = run.arguments or [None]
    if first and not first.startswith("-"):  # the old style, whose letters take their values in order
        values = iter(rest)
        rest = [
            word for each in first for word in ([f"-{each}", next(values, None)] if each in "fCTX" else [f"-{each}"])
        ]
        first, *rest = [*rest, *values]
    run = replace(run, arguments=[first, *rest])
    options = run.options("-f -C -T -X --file --directory --exclude --strip-components")
    archive, cwd = options.value("-f --file"), run.moved_to(*options.values("-C --directory")).cwd
    if options.has("-c --create"):
        run.reading.write(archive if archive != "-" else None, run.cwd)
        for path in options.operands * options.has("--remove-files"):
            run.reading.delete(path, cwd)
    elif options.has("-x --extract") and not options.has(SPARING):
        if options.has("--one-top-level"):
            cwd = absolute(options.value("--one-top-level"), cwd, follow=True)
        stripped = options.value("--strip-components") or ""
        for name in _members(run, archive, cwd):
            if (not options.operands or is_like(name, options.operands)) and not is_like(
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
    archive, *wanted = options.operands or [None]
    if options.has("-o") and not options.has("-l -t -p -c -v -j -u -f -x") and None not in wanted:
        for name in _members(run, archive, cwd):
            if not wanted or any(fnmatch.fnmatch(name, each or "") for each in wanted):
                run.reading.write(name, cwd)


def _zip(run: Invocation) -> None:
    options = run.options("-x -i")
    for path in options.operands[1:] * options.has("-m --move"):
        run.reading.delete(path, run.cwd, recursive=options.has("-r"))


PROGRAMS: dict[str, Program] = {"rsync": _rsync, "tar": _tar, "unzip": _unzip, "zip": _zip}
