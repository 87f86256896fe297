"""Programs that run something else: wrappers, xargs, shells, interpreters and Hermes itself."""

import re
import shlex
from collections.abc import Sequence

from ...table import NAME, RENAME_A_PROFILE
from ..acts import UNSEEN, Verb, absolute
from ..python_code import read_python
from ..sql import Connection
from ..windows import read_windows
from .invocation import Invocation, Program, Value
from .printers import where_is

# For each wrapper, its options that take a value, and how many operands come before the command.
WRAPPERS = {
    **dict.fromkeys(["command", "builtin", "exec", "nohup", "setsid", "time", "busybox", "chronic"], ("", 0)),
    **dict.fromkeys(["sudo", "doas"], ("-u -g -h -p -C -D --user --group", 0)),
    **dict.fromkeys(["nice", "ionice", "stdbuf"], ("-n -c -o -e -i", 0)),
    "timeout": ("-s -k --signal --kill-after", 1),
    "flock": ("-w -E", 1),
    "env": ("-u -C --unset --chdir", 0),
}
SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
READ_ONLY_WORDS = {"list", "ls", "show", "status", "stats", "path", "get", "search", "export", "--dry-run", "-h"}
READ_ONLY_WORDS |= {"check", "audit", "inspect", "browse", "runs"}
PLUGIN_SETTING = re.compile(
    rf"plugins(?:\.(?:enabled|disabled|isolation|entries(?:\.{NAME}.*)?)(?:\.[0-9]+)?)?"
    "|HERMES_(?:SAFE_MODE|IGNORE_USER_CONFIG)"
)


def _wrapper(run: Invocation) -> Value:
    valued, skipped = WRAPPERS[run.name]
    options = run.options(valued, stop_at_operand=True)
    words = options.operands[skipped:]
    variables: dict[str, Value] = {}
    if run.name == "env":
        unset = [*options.values("-u --unset"), *["HOME", "HERMES_HOME"] * options.has("-i --ignore-environment")]
        variables = dict.fromkeys(filter(None, unset), "")
    while words and (found := re.fullmatch(r"(\w+)=(.*)", words[0] or "", re.DOTALL)):
        variables[found[1]], words = found[2], words[1:]
    if run.name == "command" and options.has("-v -V"):
        return where_is(words[0]) if words and options.has("-v") else None
    run = run.with_variables(variables) if variables else run
    return run.start(words, run.moved_to(*options.values("-C --chdir" * (run.name == "env"))).cwd, run.stdin)


def _xargs(run: Invocation) -> None:
    options = run.options("-I -n -P -L -d -a -s -E --delimiter --max-args --replace", stop_at_operand=True)
    text = run.reading.script(options.value("-a"), run.cwd) if options.has("-a") else run.stdin
    marker = options.value("-I --replace", "{}" if options.has("-i") else None)
    delimiter = "\0" if options.has("-0 --null") else options.value("-d --delimiter", "\n" if marker else None)
    try:
        items = (text or "").split(delimiter.replace("\\n", "\n")) if delimiter else shlex.split(text or "")
    except ValueError:
        run.reading.is_opaque = True
        return
    items = list(filter(None, items))
    if not marker:
        run.start([*(options.operands or ["echo"]), *(items or [UNSEEN])], run.cwd, "")
    for item in (items or [UNSEEN] * (text is None)) if marker else ():
        run.start([word and word.replace(marker or "", item) for word in options.operands], run.cwd, "")


def _shell(run: Invocation) -> Value:
    options = run.options("-o -O", stop_at_operand=True)
    first, *rest = options.operands or ["-"]
    if options.has("-n"):
        return ""
    if options.has("-c"):
        return run.shell(first, rest[1:], run.cwd)
    return (
        run.shell(run.stdin, options.operands, run.cwd)
        if first == "-" or options.has("-s")
        else script(run, first, rest)
    )


def script(run: Invocation, path: Value, arguments: Sequence[Value]) -> Value:
    text = run.reading.script(path, run.cwd)
    if text and re.match("#!.*python", text):
        return _python_text(run, text, arguments)
    run.reading.is_opaque |= bool(text and text.startswith("#!") and not re.match(r"#!.*\b(?:ba|z|da|k)?sh\b", text))
    run.reading.in_a_file += 1
    output = run.shell(text, arguments, run.cwd)
    run.reading.in_a_file -= 1
    return output


def _python(run: Invocation) -> Value:
    options = run.options("-c -m -W -X", stop_at_operand=True)
    first, *rest = options.operands or ["-"]
    if options.has("-m"):
        at = [*run.arguments, "-m"].index("-m")
        module, *words = run.arguments[at + 1 :] or [None]
        return run.start(["hermes" if module == "hermes_cli.main" else module, *words], run.cwd, run.stdin)
    if options.has("-c"):
        return _python_text(run, options.value("-c"), options.operands)
    return _python_text(run, run.stdin if first == "-" else run.reading.script(first, run.cwd), rest)


def _python_text(run: Invocation, text: Value, arguments: Sequence[Value]) -> Value:
    run.reading.is_opaque |= text is None
    read_python(text or "", run, arguments)
    return None


def _sqlite(run: Invocation) -> None:
    options = run.options("-cmd -init -separator -newline -nullvalue")
    database, *statements = options.operands or [None]
    if not {"-readonly", "--readonly"} & set(run.arguments):
        sql = [*options.values("-cmd"), *(statements or [run.stdin])]
        Connection(database, run.cwd, run.reading).read("\n;\n".join(filter(None, sql)))


def _packages(run: Invocation) -> Value:
    words = [re.sub("[_.]", "-", (word or "").lower()) for word in run.arguments]
    if "uninstall" in words and "hermes-agent" in words and "--dry-run" not in words:
        run.reading.note(Verb.UNINSTALL)
    if run.name == "uv" and words[:1] == ["run"]:
        return run.start(run.options("--with --python -p", stop_at_operand=True).operands[1:], run.cwd, run.stdin)
    return None


def _hermes(run: Invocation) -> None:
    command, verb, subject, *_ = [*run.options("-p --profile").operands, None, None, None]
    if READ_ONLY_WORDS & {verb, *(word for word in run.arguments if word and word[0] == "-")}:
        return
    switches_off = {
        "plugins": verb in ("disable", "remove", "rm", "uninstall") and NAME in run.arguments,
        "config": PLUGIN_SETTING.fullmatch(subject or ""),
        "setup": "--reset" in run.arguments,
    }
    if switches_off.get(command or ""):
        run.reading.note(Verb.LIFT)
    elif f"{command} {verb}" == "profile use":
        run.reading.note(Verb.SWITCH, subject)
    elif command == "import":
        _import(run)
    elif command == "uninstall":
        run.reading.note(Verb.UNINSTALL)
    elif f"{command} {verb}" == RENAME_A_PROFILE:
        run.reading.note(Verb.HERMES, RENAME_A_PROFILE)
    elif command != "doctor" or "--fix" in run.arguments:
        run.reading.note(Verb.HERMES, command)


def _import(run: Invocation) -> None:
    """Unforced, it asks first, and gives up without a yes."""
    options = run.options("-p --profile")
    if (options.has("-f --force") or "y" in (run.stdin or "").lower()) and (home := run.variable("HERMES_HOME")):
        profile = options.value("-p --profile", "default")
        place = home if profile == "default" else f"{home}/profiles/{profile}"
        run.reading.note(Verb.IMPORT, absolute(place, run.cwd, follow=True))


def _windows(run: Invocation) -> None:
    words = [word or "$unknown" for word in run.arguments]
    at = next((at for at, word in enumerate(words) if re.fullmatch("(?i)/+[ck]|-c(?:ommand)?|-file", word)), None)
    if at is not None and words[at].lower() == "-file":
        read_windows(run.reading.script([*words, None][at + 1], run.cwd) or "", run)
    else:
        rest = words[0 if at is None else at + 1 :]
        quoted = (f'"{word}"' if " " in word and len(rest) > 1 else word for word in rest)
        read_windows(" ".join(quoted) or run.stdin or "", run)


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(WRAPPERS, _wrapper),
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(["python", "py"], _python),
    **dict.fromkeys(["pip", "pipx", "uv"], _packages),
    **dict.fromkeys(["powershell", "pwsh", "cmd"], _windows),
    "xargs": _xargs,
    "sqlite": _sqlite,
    "hermes": _hermes,
}
