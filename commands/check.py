"""`offcuts check`."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import OffcutsError
from ..base.labels import printable
from ..detectors.policy import fix_of
from ..detectors.registry import all_rules
from ..host.builds import Build
from ..host.homes import current_home
from .shared.gap_text import what_is_missing
from .shared.history_options import positive
from .shared.output import Output, counted, wrapped
from .verify import add_build_options

if TYPE_CHECKING:
    from ..conformance.jobs.check import Loss

HELP = "find what this project and profile will lose, before any session; it spends no tokens"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), metavar="FOLDER", help="the project (default: here)"
    )
    add_build_options(parser)
    parser.add_argument("--project-only", action="store_true", help="leave your profile out, as a team's check should")
    parser.add_argument("--window", metavar="TOKENS", help="the model's context window, with which some caps grow")


def run(options: argparse.Namespace) -> Output:
    from ..fixture_gen.locate import resolve_build

    window = int(positive(options.window, "--window")) if options.window else None
    home = None if options.project_only else current_home()
    return check_of(options.folder, home, resolve_build(options.hermes, options.python), window)


def check_of(folder: Path, home: Path | None, build: Build, window: int | None = None) -> Output:
    from ..conformance.jobs.check import check
    from ..fixture_gen.inputs.users_files import Copies
    from ..fixture_gen.scenario import WINDOW

    if not folder.is_dir():
        raise OffcutsError(f"{folder} is not a folder; name the project's own")
    copies = Copies(folder, home, window)
    losses = check(build, copies)
    files = (
        f"{counted(len(copies.project), 'file')} of the project"
        + f" and {len(copies.profile):,} of your profile" * bool(home)
    )
    window = copies.settings.get("model.context_length", WINDOW)
    closing = (
        f"{counted(len(losses), 'finding') if losses else 'Nothing is lost'}. Hermes {printable(build.version)} built "
        f"its prompt from {files}, for a window of {window:,} tokens."
    )
    data = {"findings": list(map(_as_json, losses)), "version": build.version, "window": window}
    return Output("\n".join([*map(_in_words, losses), wrapped(closing)]), data, int(bool(losses)))


def _in_words(loss: "Loss") -> str:
    cut = loss.cut
    story = loss.story or all_rules()[loss.rule].tell(cut) + (f" ({printable(cut.detail, 300)})" if cut.detail else "")
    details = [what_is_missing(loss.inspection)] if loss.inspection else []
    first = wrapped(f"{printable(_shown(loss.path), 300)}: {story}. ({loss.rule})", "• ")
    return "\n".join([first, *(wrapped(each, "  ") for each in (*details, f"Fix: {_fix(loss)}"))])


def _fix(loss: "Loss") -> str:
    return loss.fix or fix_of(all_rules()[loss.rule], loss.cut)


def _shown(path: Path) -> str:
    path = Path(os.path.normpath(path.absolute()))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _as_json(loss: "Loss") -> dict[str, Any]:
    cut, missing = loss.cut, loss.inspection.line_ranges if loss.inspection else []
    sizes = {"seen": cut.seen, "total": cut.total, "unit": cut.unit}
    return {"rule": loss.rule, "path": _shown(loss.path), **sizes, "fix": _fix(loss), "missing_lines": missing}
