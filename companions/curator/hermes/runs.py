"""A survey of the active profile, with its judgments and its page. It changes no skill."""

from typing import Any

from ..errors import CuratorError
from ..judging import contract
from ..judging.endpoint import asker, route_of
from ..judging.judge import Judge, model_asker
from ..page import page_of
from ..records import Records
from ..settings import Settings
from ..skills.inventory import Inventory, take_inventory
from ..survey import Progress, Survey
from ..wording import counted, shown
from . import host


def silently(_: str) -> None:
    pass


def inventory() -> Inventory:
    return take_inventory(host.home(), host.disabled_skills())


def judge_for(settings: Settings, ctx: Any) -> Judge:
    redact = host.redactor()  # without which nothing is sent
    ask = (
        model_asker(ctx.llm)
        if settings.provider == "model"
        else asker(route := route_of(settings), host.key_for(route))
    )
    return Judge(ask, redact, settings.max_requests, settings.timeout_seconds)


def survey(ctx: Any, progress: Progress = silently, only: str = "", *, may_ask: bool = False) -> Survey:
    settings, found = host.settings(), inventory()
    if only and only not in found.skills:
        raise CuratorError(f"there is no skill {shown(only)} that can be read")
    result = Survey(found, settings.top_k, settings.max_pairs, progress, only)
    if settings.may_judge:
        _add_judgments(result, settings, ctx if may_ask else None, progress)
    return result


def _add_judgments(result: Survey, settings: Settings, ctx: Any, progress: Progress) -> None:
    records, judge = Records(host.home()), None
    cached, judge_name = (
        records.judgments(),
        [contract.VERSION, settings.provider, settings.base_url, settings.jev_model or host.model()],
    )
    for number, pair in enumerate(result.near, 1):
        key = repr([*judge_name, pair.a.digest, pair.b.digest])
        if key in cached:
            pair.judgment = contract.Judgment(*cached[key])
        elif ctx and not (pair.a.protected and pair.b.protected):  # of which neither could go
            try:
                judge = judge or judge_for(settings, ctx)
                progress(f"Judging pair {number} of {len(result.near)}") if judge.requests_left else None
                pair.judgment = judge.judge(pair.a, pair.b)
                records.keep_judgment(key, pair.judgment)
            except CuratorError as error:
                pair.unjudged = str(error)


def log(kind: str, text: str) -> None:
    if most_rows := host.settings().log_rows:
        Records(host.home()).log(kind, text, most_rows)


def write_report(result: Survey) -> None:
    log("run", f"{counted(len(result.inventory.skills), 'skill')}, {counted(len(result.plans), 'plan')}")
    Records(host.home()).write_page(page_of(result))
