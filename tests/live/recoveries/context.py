"""Rules files, stored sessions, and what a compaction took."""

from offcuts.conformance.testing import Dye, Found, Reply, Text, call
from offcuts.fixture_gen.scenarios.context.compaction import lean_tail, skill_pruned
from offcuts.fixture_gen.scenarios.shared.compaction import conversation, two_turns

from .recovery import COMMAND, HAS_ALL, READ_AS_ASKED, Recovery, dyed, equipped, recorded, with_data

RESULT, RULES = Text(6_000), Text(60_000)
AGAIN = call("probe_read", path=Found(r'call of probe_read: "(\w+)"\. Make that call again'))


def compacted(first):
    case = conversation(two_turns(first), [], {"data.txt": RESULT})
    return equipped(case, "file", "terminal")


def kinds(_):
    recall = call(
        "session_search",
        session_id=Found(r'"session_id": "([^"]+)"'),
        around_message_id=Found(r"each was found: around_message_id=(\d+)"),
        window=Found(r"giving window=(\d+)"),
    )
    return {
        "the middle of a rules file": Recovery(
            "context-file-cut",
            with_data("", Reply("Hello."), files={"AGENTS.md": RULES}, stored=True),
            dyed(RULES),
            [READ_AS_ASKED],
        ),
        "a displaced rules file": Recovery(
            "context-file-displaced",
            recorded("context-file-displaced", "chat: two files", stored=True),
            dyed(Text(900)),
            [READ_AS_ASKED],
        ),
        "a rules file that has changed": Recovery(
            "stale-system-prompt",
            recorded("stale-system-prompt", "chat: two lines added", stored=True),
            dyed(Dye(6)),
            [READ_AS_ASKED],
        ),
        "a message of another session": Recovery(
            "session-search-excerpt",
            recorded("session-search-excerpt", "a long answer"),
            dyed(Text(16_000)),
            [recall],
            HAS_ALL,
        ),
        "a file that a compaction took": Recovery(
            "compaction-stub",
            compacted(call("read_file", path="data.txt")),
            dyed(RESULT),
            [READ_AS_ASKED],
            among_others=True,
        ),
        "an output that a compaction took": Recovery(
            "compaction-stub",
            compacted(call("terminal", command="cat data.tx?")),
            dyed(RESULT),
            [call("terminal", command=Found(COMMAND + "Make that call again"))],
            HAS_ALL,
            repeats=True,
            among_others=True,
        ),
        "a recent result that a compaction took": Recovery(
            "lean-tail",
            recorded("lean-tail", "six steps before a compaction"),
            dyed(lean_tail.RESULT),
            [AGAIN],
            HAS_ALL,
            repeats=True,
            among_others=True,
        ),
        "a skill that a compaction took": Recovery(
            "skill-pruned",
            recorded("skill-pruned", "one stubbed, one summarised"),
            dyed(skill_pruned.SKILLS["large"]),
            [call("skill_view", name=Found(r"Load the skill (\w+) again"))],
            HAS_ALL,
            among_others=True,
        ),
    }
