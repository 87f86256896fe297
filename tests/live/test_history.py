"""History over the database and the export that this build writes."""

import json

from offcuts.conformance.replay import replay
from offcuts.conformance.testing import Ask, Text, Web, call
from offcuts.detectors.machine import Machine
from offcuts.detectors.registry import all_rules
from support import offcuts

URLS = {f"https://example.test/{number}": f"page {number} of six" for number in range(6)}


def test_the_database_and_its_export_agree_with_the_live_hooks(hermes):
    script = [
        call("read_file", path="line.json"),
        call("terminal", command="cat long.txt"),
        call("web_extract", urls=list(URLS)),
    ]
    asks = [Ask("", {"argv": ["chat", "-Q", "-t", "file,terminal,web", "-q", "Go on."]}), *script,
            Ask("", {"argv": ["sessions", "export", "/sandbox/home/export.jsonl"]})]  # fmt: skip
    files = {"line.json": Text(8_000, per_line=0), "long.txt": Text(120_000)}
    session = hermes.run(asks, files=files, web=Web(URLS), driver="hermes_command")
    live = [finding.as_json() for finding in replay(session.run.hooks, all_rules().values(), Machine()).findings]
    assert [finding["rule"] for finding in live] == ["long-line-clamp", "terminal-head-tail", "web-url-cap"]
    for source in (session.home, session.home / "export.jsonl"):
        assert json.loads(offcuts("scan", source, "--json").stdout)["findings"] == live
        audit = json.loads(offcuts("audit", source, "--json").stdout)
        assert (audit["tools"][0]["tool"], audit["requests"], audit["tokens"]["input"]) == ("terminal", 4, 400)
    assert (
        json.loads(offcuts("audit", session.home, "--json").stdout)["estimated"]["system_prompt_carried_bytes"] > 4_000
    )
