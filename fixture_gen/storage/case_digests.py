"""Identifies a case by what it makes Hermes do, wherever and however its scenario is written."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ..scenario import Case, Scenario

# These say how to read a run, and change nothing in it. Truth can be measured again from a recording.
NOT_RUN = frozenset({"name", "role", "size", "measures"})


def case_digests(scenario: Scenario) -> dict[str, str]:
    return {key: case_digest(case) for key, case in scenario.cases.items()}


def case_digest(case: Case) -> str:
    return _digest(_chosen_fields(case, NOT_RUN))


def digest_without_channels(case: Case) -> str:
    """Of the same case as it was before it asked for side channels."""
    return case_digest(dataclasses.replace(case, channels=()))


def digest_of_all(digests: Mapping[str, str]) -> str:
    """One name for a set of cases."""
    return _digest(sorted(digests.values()))


def _digest(value: Any) -> str:
    return hashlib.sha256(_spelt(value).encode()).hexdigest()[:16]


def _spelt(value: Any) -> str:
    return json.dumps(value, default=_recipe)


def _recipe(value: Any) -> dict[str, Any]:
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"a case must be plain data or dataclasses, and this one holds {value!r}")
    return {f"<{type(value).__name__}>": _chosen_fields(value)}


def _chosen_fields(value: Any, ignored: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Fields at their default are left out, so that a class can gain one without changing any digest."""
    fields = sorted(dataclasses.fields(value), key=lambda field: field.name)
    given = [(field, getattr(value, field.name)) for field in fields if field.name not in ignored]
    return {field.name: each for field, each in given if not _is_default(field, each)}


def _is_default(field: dataclasses.Field[Any], value: Any) -> bool:
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    return default is not dataclasses.MISSING and _spelt(value) == _spelt(default)
