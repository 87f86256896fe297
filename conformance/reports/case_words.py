"""A case in words: what was put in its sandbox, and what its stand-ins were to say."""

import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Any

from ...fixture_gen.inputs.recipes import TextRecipe
from ...fixture_gen.scenario import Case
from ...fixture_gen.script import Answer, Ask, Fail, Step, call_id
from ..judging.shapes import shortened


def inputs_of(case: Case) -> list[str]:
    places = {"file": case.files, "file in the Hermes home": case.home, "page": case.web.pages}
    lines = [f"{place} {name}: {_shown(each)}" for place, inputs in places.items() for name, each in inputs.items()]
    lines += [f"web search: {case.web.hits:,} results"] if case.web.hits else []
    lines += [f"web backend: answers HTTP {case.web.status}"] if case.web.status != 200 else []
    lines += [f"web backend: takes {seconds:g} s for {url}" for url, seconds in case.web.slow.items()]
    lines += [f"setting {key}: {_shown(value)}" for key, value in case.config.items()]
    lines += [f"agent argument {key}: {_shown(value)}" for key, value in case.agent.items()]
    lines += [f"wire: {case.wire}"] if case.wire != Case.wire else []
    return lines + ([f"driver: {case.driver}"] if case.driver != Case.driver else [])


def script_of(case: Case) -> list[str]:
    numbers = itertools.count(1)
    lines = [line for step in case.script for line in _step(step, numbers)]
    subagents: Iterator[tuple[str, Answer]] = ((task, step) for task, each in case.subagents.items() for step in each)
    return lines + [f"for the task {_shown(task)}, {line}" for task, step in subagents for line in _step(step, None)]


def _step(step: Step, numbers: Iterator[int] | None) -> Iterator[str]:
    if isinstance(step, Ask):
        yield f"the user says {_shown(step.text)}" + (f", with {_named(step.options)}" if step.options else "")
    elif isinstance(step, Fail):
        yield f"the server answers HTTP {step.status}: {step.message}" if step.status else "the server hangs up"
    else:
        if step.text or not step.calls:
            yield f"the model says {_shown(step.text)}" + (", and is cut off" if step.cut_off else "")
        for call in step.calls:
            named = f" as {call_id(next(numbers))}" if numbers else ""
            yield f"the model calls {call.tool}{named}" + (f": {_named(call.arguments)}" if call.arguments else "")


def _named(values: Mapping[str, Any] | str) -> str:
    if isinstance(values, str):
        return _shown(values)
    return ", ".join(f"{name}={_shown(value)}" for name, value in values.items())


def _shown(value: Any) -> str:
    if isinstance(value, TextRecipe):
        text = value.text()
        return f"{len(text):,} chars, {_shown(text)}"
    if isinstance(value, str):
        return json.dumps(shortened(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        return f"{{{_named(value)}}}"
    return f"[{', '.join(map(_shown, value))}]" if isinstance(value, list | tuple) else repr(value)
