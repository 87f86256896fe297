"""Builds the plugin as a tree that holds only what runs, for a catalog to pin."""

import argparse
import re
import shutil
import sys
import tomllib
from pathlib import Path

from ...base.errors import OffcutsError

ROOT = Path(__file__).parents[2]
AT_THE_TOP = ("plugin.yaml", "__init__.py", "README.md", "LICENSE")
# The scan of 0.20 refuses a data file that names one. A recording is never edited or disguised, so it is left out.
RULES_FILE = re.compile(rb"AGENTS\.md|CLAUDE\.md|\.cursorrules")


def bundle(folder: Path, *, for_0_20: bool = False) -> Path:
    """It takes the same modules and data as the wheel."""
    tree = _emptied(folder / "offcuts")
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
    packages = [ROOT.joinpath(*name.split(".")[1:]) for name in wheel["packages"]]
    patterns = ["*.py", *wheel["package-data"]["*"]]
    files = [path for package in packages for pattern in patterns for path in package.glob(pattern)]
    if for_0_20:
        files = [path for path in files if path.parent.name != "fixtures" or not RULES_FILE.search(path.read_bytes())]
    for path in [*files, *(ROOT / name for name in AT_THE_TOP)]:
        (target := tree / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    return tree


def companion_bundles(folder: Path) -> list[Path]:
    sources = sorted(each.parent for each in ROOT.glob("companions/*/plugin.yaml"))
    ignored = shutil.ignore_patterns("__pycache__")
    return [shutil.copytree(each, _emptied(folder / f"offcuts-{each.name}"), ignore=ignored) for each in sources]


def _emptied(tree: Path) -> Path:
    """An earlier bundle is replaced, and nothing else."""
    if tree.exists():
        if not (tree / "plugin.yaml").is_file() or {".git", "pyproject.toml"} & {each.name for each in tree.iterdir()}:
            raise OffcutsError(f"{tree} is not an earlier bundle, and is left as it is; choose another folder")
        shutil.rmtree(tree)
    return tree


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s bundle --", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("dist"), help="where it goes (default: dist)")
    folder = parser.parse_args().folder
    try:
        for tree in (bundle(folder), bundle(folder / "for-0.20", for_0_20=True), *companion_bundles(folder)):
            print(f"Wrote {tree}")
    except (OffcutsError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
