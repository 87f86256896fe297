"""Prints the tags of a Hermes repository that are newer than every official pin, oldest first."""

import argparse
import re
import sys
from collections.abc import Sequence

from packaging.version import InvalidVersion, Version

from ...base.errors import OffcutsError
from ...host.builds import version_of
from .git_builds import fetch, git
from .pins import Pin, load_pins

TAG = re.compile(r"refs/tags/(v[0-9]+(?:\.[0-9]+)+)$", re.MULTILINE)  # canaries have a suffix
FIRST_YEAR = 2000


def new_tags(url: str, pins: Sequence[Pin]) -> list[str]:
    newest = max(Version(Version(pin.version).public) for pin in pins if pin.kind != "repackaged")
    tags = sorted(TAG.findall(git("ls-remote", "--tags", "--refs", "--", url)), key=Version, reverse=True)
    found = {Version(tag): tag for tag in tags if Version(tag).major < FIRST_YEAR}
    # A date tag sorts above every version, so its own source has to say which it is.
    for tag in (tag for tag in tags if Version(tag).major >= FIRST_YEAR):
        try:
            version = Version(version_of(fetch(url, tag)[0]))
        except InvalidVersion:
            continue
        if version <= newest:
            break
        found.setdefault(version, tag)
    return [tag for version, tag in sorted(found.items()) if version > newest]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="nox -s new-tags --", description=__doc__)
    parser.add_argument("url", metavar="URL")
    try:
        print("".join(f"{tag}\n" for tag in new_tags(parser.parse_args().url, load_pins())), end="")
    except OffcutsError as error:
        print(f"new-tags: {error}", file=sys.stderr)
        sys.exit(2)
