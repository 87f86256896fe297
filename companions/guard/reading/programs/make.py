"""Follows a Makefile of plain rules, to learn whether it only runs Hermes's commands. The watch finds its harm."""

import re

from .invocation import Invocation

RULE = re.compile(r"([\w./ -]+):([\w./ -]*)(?:#.*)?")
ASSIGNMENT = re.compile(r"(\w+) *:?= *([^$#]*)")
REFERENCE = re.compile(r"\$(?:\$|[({](\w+)[)}])")
Rules = dict[str, tuple[list[str], list[str]]]  # for each target, what it needs and its recipe


def make(run: Invocation) -> None:
    options = run.options("-f -C --file --directory")
    run = run.moved_to(*options.values("-C --directory"))
    rules, variables = _parsed(run.reading.script(options.value("-f --file", "Makefile"), run.cwd) or "")
    wanted, done = options.operands or [*(each for each in rules if each[0] != "."), None][:1], set()
    run.reading.doubt += 1  # a target may be up to date
    try:
        while wanted:
            done.add(target := wanted.pop())
            run.reading.is_opaque |= target not in rules
            needs, recipe = rules.get(target or "", ([], []))
            wanted += [each for each in needs if each not in done]
            for line in recipe:
                is_plain = "$" not in REFERENCE.sub(lambda found: "$" * (found[1] not in (None, *variables)), line)
                text = REFERENCE.sub(lambda found: variables.get(found[1], "$"), line)
                run.shell(text if is_plain else None, [], run.cwd)
    finally:
        run.reading.doubt -= 1


def _parsed(text: str) -> tuple[Rules, dict[str, str]]:
    """Nothing, if any line is more than a rule, a recipe or a constant."""
    rules: Rules = {}
    variables, recipe = {}, list[str]()
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("\t"):
            recipe.append(line.lstrip("\t@+- "))
        elif found := ASSIGNMENT.fullmatch(line):
            variables[found[1]] = found[2].strip()
        elif (found := RULE.fullmatch(line)) and rules.keys().isdisjoint(set(found[1].split()) - {".PHONY"}):
            rules |= dict.fromkeys(found[1].split(), (found[2].split(), recipe := []))
        elif line.strip()[:1] not in ("", "#"):
            return {}, {}
    return rules, variables
