"""Cards that matter, and what is kept through a compaction. test_recoveries.py has `/limits lost` and `more`."""

import json
from dataclasses import replace

from offcuts.conformance.testing import Ask, Dye, Found, Lines, Reply, Text, call
from offcuts.evidence.standing import release_of
from support import cards_in, flat, sent_in

READY, MORE = Ask("/limits"), Ask("/limits more")
PRINT_AS_ASKED = call("terminal", command=Found(r"Print characters (\d+-\d+) of line 1 ", "cut -c {} data.json"))
ONE_LINE = Text(8_000, per_line=0)
CASE = {"files": {"data.json": ONE_LINE}, "toolsets": ("file", "terminal")}
FILLER = {f"f{number}.txt": Lines(Dye(300, "ash"), 40, prefix=f"{number} ") for number in range(16)}
FILL = [call("read_file", path=name) for name in FILLER]
COMPACTING = [*FILL[:-1], replace(FILL[-1], prompt_tokens=190_000)]


def tokens_lacking(text, request):
    return sorted(
        set(text.text().split()) - set(sent_in(request).replace("\\n", " ").replace("|", " ").replace('"', " ").split())
    )


def test_a_command_is_not_run_again_unasked(chat, evidence):
    script = READY, Ask(), call("terminal", command="seq 100000 140000"), MORE, Ask(), Reply("Hello.")
    session = chat(*script, **CASE)
    has_a_copy = "full_output_path" in session.rows["call_1"]
    assert ("more 1 rerun" in flat(session.shown[2]["reply"])) is not has_a_copy
    assert ("[Offcuts]" in sent_in(session.requests[-1])) is has_a_copy


def test_a_card_comes_just_when_the_question_is_about_the_gap(chat):
    code = "".join(f"def step_{number}():\n    pass\n" for number in range(3_000))
    read = call("read_file", path="lib/logging/__init__.py")
    script = (
        READY,
        Ask("What does step_7 do?"),
        read,
        Ask("Thanks."),
        Reply("Welcome."),
        Ask("And step_2999?"),
        Reply("Hm."),
    )
    session = chat(*script, files={"lib/logging/__init__.py": code})
    assert [bool(shown["stderr"]) for shown in session.shown] == [False, False, False, True]
    assert "read_file · `lib/logging/__init__.py`: the model saw" in cards_in(session)[0]
    assert "`step_2999` is only in the part that was cut, line 5,999." in cards_in(session)[0]


def test_a_reply_from_memory_gets_a_card_unless_a_search_brought_the_answer(chat):
    code = "".join(f"def step_{number}():\n    pass\n" for number in range(1_500))
    code += "def exif_transpose(image):\n    # Rotates the pixels as the orientation tag says.\n"
    asked, read = Ask("Photos come out sideways. How do I get them upright?"), call("read_file", path="ops.py")
    answer = Reply("Call `exif_transpose`, which rotates the pixels by their orientation tag.", seconds=1)
    search = call("terminal", command="grep -A1 -h transpose o*")
    session = chat(READY, asked, read, answer, files={"ops.py": code})
    assert "in the part that was cut, near line 3,001, under `exif_transpose`." in cards_in(session)[0]
    session = chat(READY, asked, read, search, answer, files={"ops.py": code}, toolsets=("file", "terminal"))
    assert cards_in(session) == []


def test_a_pin_and_a_lost_skill_come_back_after_a_compaction(chat, evidence, hermes):
    skill = {"skills/deploy/SKILL.md": Text(6_000, "tan", before="---\nname: deploy\ndescription: Deploys.\n---\n")}
    chatter = [step for number in range(3) for step in (Ask(f"Small talk {number}."), Reply("Yes."))]
    script = [READY, *chatter, Ask("/limits pin Never push to main."), Ask("Load it."), call("skill_view", name="deploy"),
              Ask("Read them."), *COMPACTING, Ask("/limits view"), Ask("Next."), Reply("One."), Ask("Last."), Reply("Two.")]  # fmt: skip
    session = chat(*script, files=FILLER, home=skill, toolsets=("file", "skills"), stored=True,
                   config={"compression.protect_last_n": 4})  # fmt: skip
    requests = [request for request in session.requests if request.get("tools")]
    is_pinned = ["Never push to main." in sent_in(request) for request in requests]
    is_compacted = ["CONTEXT COMPACTION" in sent_in(request) for request in requests]
    if release_of(hermes.build.version) >= (0, 17):
        assert is_pinned == is_compacted
        assert len({json.dumps(request["messages"][0]) for request in requests[is_compacted.index(True) :]}) == 1
    assert (is_pinned[0], is_pinned[-2:]) == (False, [True, True])
    is_marked = "SKILL_PRUNED" in sent_in(requests[-2])
    reminded = ['skills from you: "deploy"' in sent_in(request["messages"][-1]) for request in requests[-2:]]
    assert reminded == [not is_marked, False]
    took = flat(session.shown[-3]["reply"]).partition(" took ")[2]
    assert all(each in took for each in ("skill deploy", "file f0.txt", 'yours "Small talk 2."', "A helper's words."))


def test_in_the_interactive_cli_a_card_comes_after_the_answer_and_more_starts_a_turn(chat):
    card = {"until": "details: /limits"}
    session = chat(Ask("Go on.", card), call("read_file", path="data.json"), Reply("The answer.\nIts end."),
                   Ask("/limits more", card), PRINT_AS_ASKED, **CASE, config={"display.streaming": True},
                   driver="front_ends.interactive_cli")  # fmt: skip
    first, second = (shown["screen"] for shown in session.shown)
    assert first.index("Its end.") < first.rindex("╰") < first.index("Offcuts · 1 limit hit")
    assert ("The model now has line 1." in second, tokens_lacking(ONE_LINE, session.requests[-1])) == (True, [])
