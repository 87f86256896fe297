"""What the guard says to the user and to the model."""

import os
import re
import shlex
from collections.abc import Sequence

from .homes import Homes
from .reading.acts import Verb
from .ruling import Ruling
from .table import DATABASE_ENDINGS, GUARD, Stance

MOST_NAMED, LONGEST_NAME, LONGEST_CODE = 3, 120, 300
ASK_FIRST = "Hermes cannot take a delete back, so ask the user before you use it, and wait for a yes."
DELETES = re.compile(r"\b(?:prune|delete)\b")
# A name can be anything, and a terminal or a chat would act on some of it.
LIVE_SIGN = re.compile(r"[`@<>\[\]]|:(?![\\/][^/])")
HARMLESS_IN_CODE = re.compile(r"(?i)(>|(?<=\w)(?<!media):(?= ))")  # a gateway uploads what follows `MEDIA:`


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def amounts(**counts: int) -> str:
    """Each noun with its count, without those of which there are none."""
    *first, last = [counted(count, noun) for noun, count in counts.items() if count] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _inert(text: str) -> str:
    return LIVE_SIGN.sub("?", "".join(each if each.isprintable() else "?" for each in text))


def shown(name: str) -> str:
    text = _inert(name)
    return f"`{text if len(text) <= LONGEST_NAME else '…' + text[-LONGEST_NAME:]}`"


def in_full(text: str) -> str:
    """For a path of the guard's own, which is to be pasted."""
    return f"`{''.join(each if each.isprintable() and each != '`' else '?' for each in text)}`"


def command_for(program: str) -> str:
    quoted = f'"{program}"' if os.name == "nt" else shlex.quote(program)
    return in_full(f"python3 {quoted} undo")


def listed(paths: Sequence[str], homes: Homes) -> str:
    """A link and its target have one name."""
    names = ", ".join(dict.fromkeys(shown(homes.short(path)) for path in paths[:MOST_NAMED]))
    return names + f" and {len(paths) - MOST_NAMED:,} more" * (len(paths) > MOST_NAMED)


def of_second_names(paths: Sequence[str], homes: Homes) -> list[str]:
    advice = "Delete just that file there, since a write to either changes both."
    advice += " Do not open it first, which can harm a database." * any(e.endswith(DATABASE_ENDINGS) for e in paths)
    return [f"What is back as {listed(paths, homes)} also still has the name to which it was moved. {advice}"] * bool(
        paths
    )


def _deed(ruling: Ruling, homes: Homes) -> str:
    if ruling.verb is Verb.LIFT:
        return "change which plugins run, or the guard's own settings, and so could switch off the guard"
    if ruling.verb is Verb.UNINSTALL:
        return "uninstall Hermes"
    if ruling.verb is Verb.SWITCH:
        return "make a profile the default in which the guard is not installed"
    if ruling.verb is Verb.IMPORT:
        return "import a backup over the keys and the conversations while Hermes is using them"
    owner = "the guard's" if ruling.row is GUARD else "Hermes's"
    return f"{ruling.verb} {owner} {ruling.row.title} ({listed(ruling.paths, homes)})"


def question(ruling: Ruling, homes: Homes, code: str) -> str:
    """Hermes's prompt names only the tool, so the code is quoted, with its redirects."""
    line = " ↵ ".join(code.strip().splitlines())
    parts = HARMLESS_IN_CODE.split(line[:LONGEST_CODE])
    quoted = "".join(each if at % 2 else _inert(each) for at, each in enumerate(parts)) + "…" * (
        len(line) > LONGEST_CODE
    )
    opening = f"This would {_deed(ruling, homes)}{f', by running `{quoted}`' * bool(line)}."
    return opening + " A snapshot is saved, and `/guard undo` takes it back." * bool(ruling.paths)


def asked(ruling: Ruling, homes: Homes) -> str:
    return f"The guard wanted approval for a call that would {_deed(ruling, homes)}."


def refusal(ruling: Ruling, homes: Homes, because: str = "") -> tuple[str, str]:
    """For the user, and for the model."""
    opening = f"The guard refused a call that would {_deed(ruling, homes)}{because}. That call did not run."
    is_final = ruling.stance is Stance.NEVER
    way_out = "Only you can do that, by hand." if is_final else "If you meant it, send `/guard allow` and ask again."
    advice = "The user can do this by hand." if is_final else "If the user wants just this, they can send /guard allow."
    no_other_way = "Do not try to do the same by other means."
    if ruling.verb is Verb.IMPORT:
        return (
            f"{opening} Quit Hermes, and run it yourself.",
            f"{opening} {no_other_way} The user can quit Hermes and run it.",
        )
    if not (instead := ruling.row.instead) or ruling.verb in (Verb.MOVE, Verb.UNINSTALL, Verb.SWITCH):
        return f"{opening} {way_out}", f"{opening} {no_other_way} {advice}"
    instead = (ruling.verb is Verb.WRITE and ruling.row.to_edit) or instead
    use = f"Use {instead} instead."
    if ruling.verb is Verb.DELETE or DELETES.search(instead):  # SQL's DELETE is a write
        use = f"The supported way is {instead}. {ASK_FIRST}"
    return (
        f"{opening} The supported way is {instead}. {'' if is_final else way_out}".strip(),
        f"{opening} {use} {no_other_way} {'' if is_final else advice}".strip(),
    )
