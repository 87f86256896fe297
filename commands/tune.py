"""`offcuts tune`."""

import argparse
import difflib
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..base.errors import OffcutsError
from ..base.files import write_whole
from ..base.labels import printable, printable_lines
from ..base.values import value_at, whole_number
from ..detectors.registry import all_rules, rule_digests
from ..evidence.local import load_local
from ..evidence.standing import VERIFIED, standings
from ..evidence.verdicts import load_evidence
from ..fixture_gen.hermes_yaml import read_yaml
from ..history.advice import Advice, Range, advise
from ..host.builds import Build
from ..host.config import plain_settings
from ..host.config_edit import with_setting
from ..host.homes import current_home
from .shared.history_options import add_history_options, source_of
from .shared.output import Output, counted, wrapped
from .verify import add_build_options

HELP = "advise one value for each setting, from the cuts in your history"
LONGEST_LINE = 200
UNPROVED = "No setting is proved on this Hermes, so there is no advice. Run `offcuts verify` first."


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser, rule=False)
    add_build_options(parser)
    parser.add_argument(
        "--apply", action="store_true", help="show the change to this profile's config, ask, and make it"
    )
    parser.add_argument("--yes", action="store_true", help="with --apply, do not ask")


def run(options: argparse.Namespace) -> Output:
    from ..fixture_gen.locate import resolve_build

    home, source, build = current_home(), source_of(options), resolve_build(options.hermes, options.python)
    ranges, playback = _proved_ranges(home, build), source.playback()
    advice = advise(source.sessions(), playback, ranges)
    nothing = "No setting would have avoided a cut." if ranges else UNPROVED
    config = plain_settings(home)
    in_words = [_in_words(each, is_set=value_at(config, each.key) is not None) for each in advice]
    lines = [f"Offcuts · settings for {source.period}", *in_words, *[wrapped(nothing)] * (not advice)]
    data: dict[str, Any] = {"settings": [each._asdict() for each in advice], "backup": None} | source.as_json()
    if advice and options.apply:
        print("\n".join(lines), file=sys.stderr)
        lines, data["backup"] = _apply(advice, (home / "config.yaml").resolve(), build, ask=not options.yes)
    elif advice:
        lines.append(
            wrapped("Each value is one at which the text was shown to arrive on this Hermes. Add --apply to set them.")
        )
    return Output("\n".join(lines), data)


def _proved_ranges(home: Path, build: Build) -> dict[str, Range]:
    local, config, ranges = load_local(home, build.fingerprint), plain_settings(home), {}
    for rule_id, standing in standings(
        rule_digests(), load_evidence(), local, build.version, build.fingerprint
    ).items():
        setting, cell = all_rules()[rule_id].setting, standing.cell
        if setting and cell and standing.name == VERIFIED and isinstance(proved := cell.fixes.get(setting.key), int):
            default = next((size for size, unit in cell.thresholds.values() if unit in ("chars", "bytes")), None)
            ranges[setting.key] = Range(whole_number(value_at(config, setting.key)) or default, proved)
    return ranges


def _in_words(advice: Advice, *, is_set: bool) -> str:
    now = f"{advice.now:,}" if is_set and advice.now is not None else "its default"
    left = f" {counted(advice.cuts_left, 'other cut')} needed more than is proved to arrive." * bool(advice.cuts_left)
    return wrapped(
        f"{advice.key}: from {now} to {advice.advised:,}. That would have avoided "
        f"{counted(advice.cuts_avoided, 'cut')}, for about {advice.extra_tokens:,} more tokens, which "
        f"later requests carry too.{left}",
        "• ",
    )


def _apply(advice: Sequence[Advice], path: Path, build: Build, *, ask: bool) -> tuple[list[str], str | None]:
    """Returns what to say, and the backup's path."""
    before = after = _text_of(path)
    for each in advice:
        after = with_setting(after, each.key, each.advised)
    wanted = _flat(_as_hermes_reads(before, build)) | {each.key: each.advised for each in advice}
    if _flat(_as_hermes_reads(after, build)) != wanted:
        raise OffcutsError(f"{path} is written in a way that Offcuts cannot change safely; set these values by hand")
    # Of the lines around them, which may hold a key, only the names of their sections.
    sections = {f"  {each.key.partition('.')[0]}:" for each in advice}
    difference = difflib.ndiff(before.splitlines(), after.splitlines())
    changed = [line for line in difference if line[0] in "+-" or line.rstrip() in sections]
    print(
        f"\nIn {printable(str(path), 400)}:",
        *(printable_lines(line[:LONGEST_LINE]) for line in changed),
        sep="\n",
        file=sys.stderr,
    )
    if ask and not _agrees():
        return ["Nothing was changed."], None
    backup = path.with_name(f"{path.name}.before-offcuts-{time.strftime('%Y%m%d-%H%M%S')}")
    try:
        if _text_of(path) != before:
            raise OffcutsError(f"{path} has changed meanwhile, and is left as it is; run this again")
        shutil.copy2(path, backup) if path.exists() else backup.touch()
        write_whole(path, after)
    except OSError as error:
        raise OffcutsError(f"cannot write {error.filename or path} ({error.strerror}); nothing was changed") from error
    read = _flat(_as_hermes_reads(_text_of(path), build))
    values = [f"{each.key} is now {read.get(each.key)}." for each in advice]
    copying = printable_lines(shlex.join(["cp", str(backup), str(path)]))
    undo = f"To undo this, put the backup in the config's place:\n  {copying}"
    return [*values, "Restart Hermes, and start a new session.", undo], str(backup)


def _text_of(path: Path) -> str:
    try:
        return path.read_bytes().decode() if path.exists() else ""
    except (OSError, UnicodeError) as error:
        raise OffcutsError(f"cannot read {path} as UTF-8 text ({error}); nothing was changed") from error


def _agrees() -> bool:
    print("Make this change? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _as_hermes_reads(text: str, build: Build) -> Any:
    return read_yaml(text.encode(), build, "the config")


def _flat(settings: Any, prefix: str = "") -> dict[str, Any]:
    """By dotted key, without empty sections."""
    if not isinstance(settings, dict):
        return {} if settings is None else {prefix[:-1]: settings}
    return {key: value for name, inner in settings.items() for key, value in _flat(inner, f"{prefix}{name}.").items()}
