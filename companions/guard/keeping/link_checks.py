"""Some plugins refuse a file of theirs that has a second name, so the guard must not link those.

Nothing tells of such a refusal, so a plugin is taken to make the check if the code that it has loaded could.
"""

import contextlib
import functools
import inspect
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from ..homes import names_in, real_place
from ..table import CORE
from .store import Store

COUNT_OF_LINKS = b"st_nlink"
PACKAGE = re.compile(r"(?:(?:hermes_plugins|_hermes_user_memory|plugins\.memory|plugins)\.)?[^.]*")
LARGEST_MODULE = 2_000_000


def note_an_opening(store: Store, database: str, module: str) -> None:
    """By that module, whose plugin may be named quite unlike its files."""
    if store.homes.plugins.may_link(database) and _counts_links(_package_of(module), len(sys.modules)):
        store.never_link(store.homes.plugins.place_of(database))


def note_by_their_names(store: Store) -> None:
    """Before a look, since a plugin that finds a link never opens the file."""
    homes, loaded = store.homes, len(sys.modules)
    folders = (real_place(home, "plugin-data") for home in homes.all())
    in_plugin_data = (os.path.join(each, name) for each in folders for name in names_in(each))
    elsewhere = map(homes.plugins.place_of, homes.plugins.databases)
    for place in filter(homes.plugins.may_link, (*elsewhere, *in_plugin_data)):
        if place != homes.spare and _has_a_namesake_that_counts(place, loaded):
            store.never_link(place)


@functools.lru_cache(maxsize=256)
def _has_a_namesake_that_counts(place: str, loaded: int) -> bool:
    words = _as_words(os.path.basename(place).partition(".")[0])
    return any(_counts_links(package, loaded) for package, its in _packages(loaded).items() if words in its)


@functools.lru_cache(maxsize=1)
def _packages(_loaded: int) -> dict[str, str]:
    """Each with the words of its name."""
    return {each: _as_words(each.rpartition(".")[2]) for each in set(map(_package_of, list(sys.modules)))}


@functools.lru_cache(maxsize=256)
def _counts_links(package: str, _loaded: int) -> bool:
    """The number of loaded modules says when to ask again."""
    is_a_plugins = not (CORE.match(package) or package in (*sys.stdlib_module_names, _package_of(__name__)))
    return is_a_plugins and any(map(_names_the_count, _files_of(package)))


def _files_of(package: str) -> Iterator[str]:
    modules = (each for name, each in sys.modules.copy().items() if f"{name}.".startswith(f"{package}."))
    files = (inspect.getattr_static(each, "__file__", None) for each in modules)  # to ask a lazy one would load it
    return (each for each in files if isinstance(each, str) and each.endswith(".py"))


@functools.cache
def _names_the_count(file: str) -> bool:
    with contextlib.suppress(OSError):
        return os.path.getsize(file) <= LARGEST_MODULE and COUNT_OF_LINKS in Path(file).read_bytes()
    return False


def _package_of(module: str) -> str:
    return match[0] if (match := PACKAGE.match(module)) else module


def _as_words(name: str) -> str:
    return f"_{re.sub(r'[^a-z0-9]+', '_', name.lower())}_"
