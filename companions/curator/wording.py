"""A survey as data and as text. A skill's own words stay text in a terminal and in a chat."""

import re
from collections.abc import Iterator
from typing import Any

from .skills.package import Skill
from .skills.proof import Proof
from .survey import PROVED, Edge, Pair, Plan

LIVE_SIGN = re.compile(r"(?i)(?<=media):|:(?=//)|@")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shown(text: object, most: int = 160) -> str:
    line = " ".join(str(text).removeprefix("```").replace("`", "'").split())
    line = LIVE_SIGN.sub(r"[\g<0>]", "".join(each if each.isprintable() else "?" for each in line[: most + 1]))
    return f"`{line[:most]}{'…' * (len(line) > most)}`"


def proof_data(proof: Proof) -> dict[str, Any]:
    lines, conflicts = ([each._asdict() for each in found] for found in (proof.lines, proof.conflicts))
    return {
        "contained": proof.holds,
        "found_in": proof.found_in,
        "lost_lines": lines,
        "lost_files": proof.files,
        "conflicts": conflicts,
    }


def pair_data(pair: Pair) -> dict[str, Any]:
    return {
        "a": pair.a.name,
        "b": pair.b.name,
        "likeness": round(pair.likeness, 3),
        "a_in_b": proof_data(pair.proof(pair.a)),
        "b_in_a": proof_data(pair.proof(pair.b)),
        "judgment": pair.judgment and pair.judgment._asdict(),
        "unjudged": pair.unjudged,
    }


def edge_data(edge: Edge) -> dict[str, Any]:
    return {"absorb": edge.part.name, "keep": edge.whole.name, "proof": edge.basis, "blocker": edge.blocker}


def plan_data(plan: Plan) -> dict[str, Any]:
    skills = [plan.keep, *(edge.part for edge in plan.edges)]
    return {
        "keep": plan.keep.name,
        "absorb": [edge.part.name for edge in plan.edges],
        "proof": plan.basis,
        "digests": {skill.name: skill.digest for skill in skills},
        "would_go": {edge.part.name: proof_data(edge.proof)["lost_lines"] for edge in plan.edges},
    }


def lesser_of(pair: Pair) -> Skill:
    """The one that would lose less."""
    return max((pair.a, pair.b), key=lambda skill: (pair.proof(skill).holds, pair.proof(skill).share))


def cost_of(proof: Proof) -> str:
    if proof.holds:
        return "nothing would be lost"
    lost = f"{counted(proof.missing, 'statement')} and {counted(len(proof.files), 'file')} would be lost"
    moved = f", and {len(proof.lines) - proof.missing:,} would lose their place" * (len(proof.lines) > proof.missing)
    return lost + moved + f"; {counted(len(proof.conflicts), 'likely conflict')}" * bool(proof.conflicts)


def pair_line(pair: Pair) -> str:
    part = lesser_of(pair)
    opinion = (
        f" Judged {pair.judgment.relation}."
        if pair.judgment
        else f" Not judged: {shown(pair.unjudged, 300)}." * bool(pair.unjudged)
    )
    return f"{shown(part.name)} into {shown(pair.other(part).name)}: {cost_of(pair.proof(part))}.{opinion}"


def loss_lines(proof: Proof, most: int | None, width: int = 160) -> Iterator[str]:
    lines = [
        f"  conflict at {shown(f'{e.file}:{e.line}')}: {shown(e.text, width)} against {shown(e.other, width)}"
        for e in proof.conflicts
    ]
    lines += [f"  file {shown(path)} is {why}" for path, why in proof.files.items()]
    lines += [f"  {shown(f'{each.file}:{each.line}')} is {each.why}: {shown(each.text, width)}" for each in proof.lines]
    yield from lines[:most]
    if most is not None and len(lines) > most:
        yield f"  and {len(lines) - most:,} more"


def plan_lines(plan: Plan, most: int | None) -> Iterator[str]:
    basis = "Proved: nothing is lost." if plan.basis == PROVED else "This rests on a judgment, and needs your yes."
    names = ", ".join(shown(edge.part.name) for edge in plan.edges)
    yield f"Keep {shown(plan.keep.name)}, and archive {names}. {basis}"
    for edge in (edge for edge in plan.edges if edge.proof.lines):
        yield f"  From {shown(edge.part.name)}, this would go:"
        yield from loss_lines(edge.proof, most, 160 if most else 100_000)
