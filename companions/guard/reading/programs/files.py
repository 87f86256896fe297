"""Programs that delete, move or write the files that they are given."""

import contextlib
import os
from collections.abc import Iterator

from ..acts import Act, Verb, absolute, into
from .invocation import Invocation, Options, Program, Value

# For each program, the options whose value it writes.
OUTPUTS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output", "openssl": "-out"}
SCRIPT_OPTIONS = "-e -f --expression --file"
VALUED_IN = {"perl": "-M -m -I -F", "ruby": "-r -I -F"}  # whose value may well hold an `i`


def _is_declined(run: Invocation, options: Options) -> bool:
    """It asks about each file, and its input never says yes."""
    asks = options.has("-i") or options.value("--interactive") in ("", "always")
    return asks and not options.has("-f --force") and run.stdin is not None and "y" not in run.stdin.lower()


def _is_up_to_date(source: Value, target: Value, run: Invocation) -> bool:
    """Of a folder it says yes, since only some of its files may be newer."""
    origin, place = _found(source, run), _found(target, run)
    with contextlib.suppress(OSError):
        is_touched = Act(Verb.TOUCH, origin) in run.reading.acts  # to a time that is not known
        is_older = origin not in run.reading.written and os.path.getmtime(origin) <= os.path.getmtime(place)
        return is_touched or is_older or os.path.isdir(origin)
    return False


def _touch(run: Invocation) -> None:
    for path in run.options("-d -r -t --date --reference").operands:
        run.reading.note(Verb.TOUCH, _found(path, run) or None)


def _make_folder(run: Invocation) -> None:
    found = (_found(each, run) for each in run.options("-m --mode").operands)
    new = {each for each in found if each and not os.path.lexists(each) and each not in run.reading.written}
    run.reading.new_folders |= new


def _remove(run: Invocation) -> None:
    options = run.options("-n -s" * (run.name == "shred"))
    recursive = options.has("-r -R --recursive") or "trash" in run.name
    for path in options.operands * (not _is_declined(run, options)):
        if os.path.basename((path or "").rstrip("/")) not in (".", ".."):  # which rm refuses
            run.reading.delete(path, run.cwd, recursive=recursive)


def _pairs(run: Invocation, options: Options) -> Iterator[tuple[Value, Value]]:
    *sources, target = [*options.operands, *options.values("-t --target-directory")] or [None]
    is_no_folder = target and not os.path.isdir(_found(target, run)) and not run.reading.may_have_made_files
    if len(sources) > 1 and (is_no_folder or options.has("-T --no-target-directory")):
        return  # the program refuses
    for source in sources:
        found = _found(source, run)
        if (
            found
            and run.name != "ln"
            and not (os.path.lexists(found) or found in run.reading.written or run.reading.may_have_made_files)
        ):
            continue
        yield source, target if options.has("-T --no-target-directory") else into(target, source, run.cwd)


def _transfer(run: Invocation) -> None:
    options = run.options("-t -S -m -o -g --target-directory --suffix --mode")
    keeps = options.has("-n --no-clobber") or _is_declined(run, options)
    may_clobber = not keeps and (run.name != "ln" or options.has("-f --force"))
    for source, target in _pairs(run, options):
        clobber = may_clobber and not (options.has("-u --update") and _is_up_to_date(source, target, run))
        if run.name == "mv":
            run.reading.move(source, target, run.cwd, clobber=clobber)
        elif run.name == "ln":
            run.reading.write(target if clobber else None, run.cwd, follow=False)
        elif options.has("-r -R -a --recursive --archive") or not os.path.isdir(_found(source, run)):
            run.reading.copy(source, target, run.cwd, clobber=clobber)


def _found(path: Value, run: Invocation) -> str:
    return absolute(path, run.cwd, follow=True) or ""


def _write_each(run: Invocation) -> Value:
    for path in run.options("-s -r --size --reference" * (run.name == "truncate")).operands:
        run.reading.write(path, run.cwd, run.stdin)
    return run.stdin if run.name == "tee" else None


def _edit_in_place(run: Invocation) -> None:
    valued = "-i -v -F" if run.name.endswith("awk") else VALUED_IN.get(run.name, "")
    options = run.options(f"{SCRIPT_OPTIONS} {valued}")
    if options.has("-i --in-place --inplace"):
        has_script = options.has(SCRIPT_OPTIONS)
        for path in options.operands[not has_script :]:
            if os.path.exists(_found(path, run)):
                run.reading.write(path, run.cwd)


def _write_output(run: Invocation) -> None:
    for path in run.options(OUTPUTS[run.name]).values(OUTPUTS[run.name]):
        run.reading.write(path if path != "-" else None, run.cwd)


def _dd(run: Invocation) -> None:
    for word in run.arguments:
        if word and word.startswith("of="):
            run.reading.write(word[3:], run.cwd)


def _compress(run: Invocation) -> None:
    options = run.options("-S --suffix")
    if not options.has("-k -c -l -t --keep --stdout --list --test"):
        for path in options.operands:
            run.reading.delete(path, run.cwd, recursive=options.has("-r --recursive"))


def _patch(run: Invocation) -> None:
    options = run.options("-p -i -d -o -r -F")
    if not options.has("--dry-run -o"):
        run.reading.write(next(iter(options.operands), None), run.moved_to(*options.values("-d")).cwd)


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(["rm", "unlink", "shred", "trash", "trash-put"], _remove),
    **dict.fromkeys(["mv", "cp", "ln", "install"], _transfer),
    **dict.fromkeys(["tee", "truncate", "sponge"], _write_each),
    **dict.fromkeys(["sed", "gsed", "perl", "ruby", "yq", "awk", "gawk"], _edit_in_place),
    **dict.fromkeys(["gzip", "bzip2", "xz"], _compress),
    **dict.fromkeys(OUTPUTS, _write_output),
    "dd": _dd,
    "mkdir": _make_folder,
    "touch": _touch,
    "patch": _patch,
}
