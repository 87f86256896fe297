"""Programs that delete, move or write the files that they are given."""

import os
from collections.abc import Iterator

from ..acts import absolute, into
from .invocation import Invocation, Options, Program, Value

# For each program, the options whose value it writes.
OUTPUTS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output", "openssl": "-out"}
SCRIPT_OPTIONS = "-e -f --expression --file"


def _remove(run: Invocation) -> None:
    options = run.options("-n -s" * (run.name == "shred"))
    recursive = options.has("-r -R --recursive") or "trash" in run.name
    for path in options.operands:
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
    clobber = not options.has("-n --no-clobber") and (run.name != "ln" or options.has("-f --force"))
    for source, target in _pairs(run, options):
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
    options = run.options(f"{SCRIPT_OPTIONS} {'-i -v -F' * run.name.endswith('awk')}")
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
    "patch": _patch,
}
