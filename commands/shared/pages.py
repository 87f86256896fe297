"""The frame of our HTML pages: one file that fetches nothing."""

import base64
import hashlib
import re
from html import escape
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...host.machine import Disk, database_behind

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
# How each of our pages has begun since the first release. Its kind is its title, up to any colon.
HEAD = re.compile(
    rf'<!doctype html>\s*(?:<[^>]*>\s*){{2}}<meta [^>]*"{POLICY}[^"]*">\s*<[^>]*>\s*<title>(?P<kind>[^:<]+)'
)
HEAD_BYTES = 1_000
STYLE = """
:root { color-scheme: light dark; --ink: light-dark(#1c2026, #e4e7eb); --paper: light-dark(#fff, #15181c);
  --faint: light-dark(#59626e, #9aa4b0); --line: light-dark(#dde1e6, #333a43); --well: light-dark(#f3f5f7, #1f242a);
  --good: light-dark(#17743b, #6fd394); --warn: light-dark(#8a5a00, #e9b64f); --bad: light-dark(#b3261e, #ff8d85);
  --bar: light-dark(#3567c4, #7aa5f2); }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); margin: 0 auto;
  max-width: 64rem; padding: 1rem 1rem 3rem; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin-top: 2rem; }
p, li { max-width: 46rem; } small, .faint { color: var(--faint); }
table { border-collapse: collapse; }
th, td { border-bottom: 1px solid var(--line); padding: .3rem .5rem; text-align: left; }
pre { background: var(--well); padding: .6rem; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px; }
"""


def page(title: str, body: str, style: str = "", script: str = "") -> str:
    policy = POLICY
    if script:
        policy += f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        body += f"\n<script>{script}</script>"
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{STYLE}{style}</style>\n<h1>{escape(title)}</h1>\n{body}\n</html>\n"
    )


def save_page(path: Path, html: str) -> str:
    check_page_path(path, html)
    try:
        write_whole(path.resolve(), html)  # so that a link to an earlier page stays a link
    except OSError as error:
        raise OffcutsError(f"cannot write {path} ({error.strerror}); choose another file") from error
    return f"Wrote {path}"


def check_page_path(path: Path, html: str) -> None:
    """Refuses a path that holds anything but an earlier page of the same kind as `html`."""
    if str(path) == "-":
        raise OffcutsError("a page cannot go to standard output; name a file, such as offcuts.html")
    try:
        if path.is_dir():
            raise OffcutsError(f"{path} is a folder; name a file, such as {path / 'offcuts.html'}")
        if database := database_behind(path):
            raise OffcutsError(f"{path} belongs to the database {database}; choose another file")
        is_taken = path.exists() or path.is_symlink()
    except OSError as error:
        raise OffcutsError(f"cannot write {path} ({error.strerror}); choose another file") from error
    if is_taken and _kind_of(Disk(Path()).read(str(path.absolute()), HEAD_BYTES) or "") != _kind_of(html):
        raise OffcutsError(f"{path} is not an earlier page of this kind, and is left as it is; choose another file")


def _kind_of(html: str) -> str:
    found = HEAD.match(html)
    return found["kind"] if found else ""
