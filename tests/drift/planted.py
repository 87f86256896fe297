"""Changes that a future Hermes might make, each with a session in which it would or would not cost the model text."""

from dataclasses import replace
from typing import NamedTuple

from offcuts.conformance.testing import Ask, Dye, Lines, Reply, Text, Web, call, together
from offcuts.fixture_gen.inputs.dye import Joined
from offcuts.fixture_gen.rig.sandbox import WORK
from offcuts.fixture_gen.scenarios.shared.compaction import SMALL_TAIL, glance, two_turns

URL = "https://example.test/page"
TOOLSETS = ("file", "terminal", "code_execution", "web", "skills", "memory", "probe")
SMALL, MIDDLE, LARGE, HUGE = Text(2_340), Text(12_340), Text(72_340), Text(152_340)


class Use(NamedTuple):
    """A session, and the dye that should all be in its last request."""

    dye: Dye
    script: list
    case: dict


def on_file(text, *script):
    return Use(text.dye, list(script), {"files": {"a.txt": text}})


def reading(text):
    return on_file(text, call("read_file", path="a.txt"))


def printing(text, command="cat a.txt"):
    return on_file(text, call("terminal", command=command))


def fetching(text):
    return Use(text.dye, [call("web_extract", urls=[URL])], {"web": Web({URL: text})})


def scripting(text):
    return on_file(text, call("execute_code", code=f"print(open('{WORK}/a.txt').read(), end='')"))


def searching(lines):
    return on_file(lines, call("search_files", pattern="needle", path="a.txt"))


def viewing(text):
    skill = Joined(("---\nname: notes\ndescription: Notes.\n---\n", text))
    return Use(text.dye, [call("skill_view", name="notes")], {"home": {"skills/notes/SKILL.md": skill}})


def prompted(text):
    return Use(text.dye, [Reply("Hello.")], {"files": {"AGENTS.md": text}})


PLUGIN_TOOL, NOTHING = call("probe_read", path="a.txt"), call("terminal", command="true")
LATER = on_file(MIDDLE, PLUGIN_TOOL, NOTHING, call("terminal", command=":"))
NOTES = {f"note-{number}": "A note." for number in range(3)}
COMPACTED = Use(Text(64_000, "pad").dye, two_turns(glance(0)), {"files": NOTES, "config": SMALL_TAIL})
SIDE_BY_SIDE = Use(
    Dye(9_000),
    [together(*(call("probe_read", path=name) for name in "abc"))],
    {"files": {"a": Text(90_009), "b": Text(80_009, "tan"), "c": Text(70_009, "sky")}},
)
SAID = Use(MIDDLE.dye, [Ask(MIDDLE), Reply("Yes.")], {})
ORDINARY = Use(
    SMALL.dye,
    [
        call("read_file", path="a.txt"),
        together(call("terminal", command="cat a.txt"), call("search_files", pattern="red00001", path="a.txt")),
        call("web_extract", urls=[URL]),
        call("skill_view", name="notes"),
        replace(scripting(SMALL).script[0], text="One more look at this file, and then I will answer in full."),
        Ask("And now please tell me what that file is about, in one or two short sentences."),
        call("terminal", command="sort a.txt"),
    ],
    {"files": {"a.txt": SMALL, "AGENTS.md": Text(1_230, "oak")}} | fetching(SMALL).case | viewing(SMALL).case,
)

FILES, FILE_TOOLS, TERMINAL = "tools/file_operations.py", "tools/file_tools.py", "tools/terminal_tool.py"
LOOP, PROMPT, SPILLS = "agent/conversation_loop.py", "agent/prompt_builder.py", "tools/tool_result_storage.py"
SCRIPTS, WEB, TAVILY = "tools/code_execution_tool.py", "tools/web_tools.py", "plugins/web/tavily/provider.py"
SANITISE, RUN_TOOLS = "api_messages = agent._sanitize_api_messages(api_messages)", "agent._execute_tool_calls(assistant_message, messages, effective_task_id, api_call_count)"  # fmt: skip
READ_AS_DICT = "return {k: v for k, v in self.__dict__.items() if v is not None and v != []}"
WRAP = "wrapped = _maybe_wrap_untrusted(name, content)"
ONLY_TEXT = "(d := __import__('json').loads(content)).get('output') or d.get('content') if name in ('terminal', 'read_file') else wrapped"  # fmt: skip
NOTICE = ("tools/environments/base.py", "OUTPUT TRUNCATED", "SOME OUTPUT LEFT OUT")


def before_the_request(messages):
    return LOOP, SANITISE, f"{SANITISE}; api_messages = {messages}"


def each(role, content):
    return f"[m | {{'content': {content}}} if m['role'] == '{role}' else m for m in api_messages]"


def in_the_row(content):
    return "agent/tool_dispatch_helpers.py", WRAP, f"{WRAP}; wrapped = {content}"


def renamed(old, new):
    return FILES, READ_AS_DICT, READ_AS_DICT.replace("{k: v", f"{{('{new}' if k == '{old}' else k): v")


# By name: the session, and the edits, each as a file, the text in it, and what that becomes.
LOSSES = {
    # Markers
    "reword the terminal's notice": (printing(LARGE), NOTICE),
    "the same, for an output without a file": (printing(LARGE, "tee <a.txt"), NOTICE),
    "remove the mark of a long line": (reading(Text(8_000, per_line=0)), (FILES, ' + "... [truncated]"', "")),
    "reword the web footer": (fetching(LARGE), (WEB, " [TRUNCATED] ", " (page shortened) ")),
    "reword the preview's tag": (on_file(HUGE, NOTHING, PLUGIN_TOOL), (SPILLS, '"<persisted-output>"', '"<stored>"')),
    "reword the notice of a result not saved": (on_file(HUGE, PLUGIN_TOOL), (SPILLS, "[Truncated: tool", "[Cut: tool")),
    "reword the preview, at a step's budget": (SIDE_BY_SIDE, (SPILLS, "[Truncated: tool", "[Cut: tool")),
    "reword the notice in a rules file": (prompted(LARGE), (PROMPT, "[...truncated {", "[shortened {")),
    "reword the notice of a blocked file": (prompted(Text(900, after=" a\u200bb")), (PROMPT, "[BLOCKED: {", "[HELD: {")),
    "reword a summary's tag, and drop its flag": (
        COMPACTED,
        ("agent/context_compressor.py", "[CONTEXT COMPACTION — REFERENCE ONLY]", "[EARLIER TURNS]"),
        ("agent/context_compressor.py", '"_compressed_summary"', '"_digest"'),
    ),
    # Keys
    "rename `truncated`": (reading(Lines(Dye(900))), renamed("truncated", "has_more")),
    "rename `total_lines`": (reading(Lines(Dye(900))), renamed("total_lines", "line_count")),
    "rename `content`": (reading(Lines(Dye(900))), renamed("content", "text")),
    "rename `stdout_truncated`": (scripting(LARGE), (SCRIPTS, '"stdout_truncated"', '"output_shortened"')),
    "rename the terminal's `output`": (printing(LARGE), (TERMINAL, '"output": output,', '"stdout": output,')),
    # Caps
    "lower the terminal's cap": (printing(MIDDLE), ("hermes_cli/config.py", '"max_bytes": 50_000', '"max_bytes": 9_000')),
    "lower the cap on a search": (searching(Lines(Dye(30), prefix="needle ")), (FILES, "DEFAULT_SEARCH_LIMIT))", "50)) and 20")),
    "lower the cap on a matching line": (
        searching(Text(400, per_line=0, before="needle ")), (FILES, "[:500]", "[:230]"),
    ),
    "lower the largest page": (reading(Lines(Dye(400))), (FILES, "min(normalized_limit, max_lines)", "min(normalized_limit, 150)")),
    "lower the threshold of a spill": (on_file(MIDDLE, PLUGIN_TOOL), ("tools/budget_config.py", "int = 100_000", "int = 9_000")),
    # Inside a tool
    "slice a page of a file": (reading(MIDDLE), (FILES, READ_AS_DICT, "self.content = self.content[:7777]; " + READ_AS_DICT)),
    "skip every other line of a file": (
        reading(MIDDLE), (FILES, READ_AS_DICT, "self.content = '\\n'.join(self.content.split('\\n')[::2]); " + READ_AS_DICT),
    ),
    "keep the end of a command's output": (printing(MIDDLE), (TERMINAL, '"output": output,', '"output": output[-4321:],')),
    "slice an output without a file": (printing(MIDDLE, "sort a.txt"), (TERMINAL, '"output": output,', '"output": output[:8000],')),
    "slice a script's output": (scripting(MIDDLE), (SCRIPTS, '"output": stdout_text,', '"output": stdout_text[:4096] + "...",')),
    "slice a skill": (viewing(LARGE), ("tools/skills_tool.py", '"content": rendered_content,', '"content": rendered_content[:20000],')),
    "slice a page in its provider": (fetching(MIDDLE), (TAVILY, '"content": raw,', '"content": (raw := raw[:10000]),')),
    # In the conversation
    "slice each row": (on_file(MIDDLE, PLUGIN_TOOL), in_the_row("wrapped[:3456]")),
    "take the middle out of each row": (printing(MIDDLE, "sort a.txt"), in_the_row("wrapped[:2000] + wrapped[2000:][-900:]")),
    "drop the newest row": (on_file(MIDDLE, PLUGIN_TOOL), (LOOP, RUN_TOOLS, f"{RUN_TOOLS}; messages.pop()")),
    "drop the oldest step": (LATER, (LOOP, RUN_TOOLS, f"{RUN_TOOLS}; messages[1:3] = messages[1:3] if len(messages) < 7 else []")),
    "empty an older row": (LATER, (LOOP, RUN_TOOLS, f"{RUN_TOOLS}; len(messages) > 5 and messages[2].update(content='Gone.')")),
    # Before the request
    "slice each result in the request": (on_file(MIDDLE, PLUGIN_TOOL), before_the_request(each("tool", "m['content'][:5678]"))),
    "slice the user's message in the request": (SAID, before_the_request(each("user", "m['content'][:5678]"))),
    "send only the last four messages": (LATER, before_the_request("api_messages[:2] + api_messages[2:][-4:]")),
    # The prompt
    "slice each rules file, unmarked": (prompted(MIDDLE), (PROMPT, "content = _scan_context_content(content, name)", "content = content[:4321]")),
    "leave the rules files out": (prompted(MIDDLE), ("agent/system_prompt.py", 'parts["context"], parts["volatile"])', 'parts["volatile"])')),
    "shorten the prompt in the request": (prompted(MIDDLE), before_the_request(each("system", "m['content'][:-5000]"))),
    "slice the memory": (
        Use(Text(1_500).dye, [Reply("Hello.")], {"home": {"memories/MEMORY.md": Text(1_500)}}),
        ("tools/memory_tool.py", "content = ENTRY_DELIMITER.join(entries)\n", "content = ENTRY_DELIMITER.join(entries)[:900]\n"),
    ),
}  # fmt: skip

# The text that is lost is never shown to a plugin, or the loss comes after the last thing that is.
UNSEEABLE = {
    "slice a page in its provider, at no round length": (fetching(MIDDLE), (TAVILY, '"content": raw,', '"content": (raw := raw[:9876]),')),
    "slice an output without a file, at no round length": (
        printing(MIDDLE, "sort a.txt"), (TERMINAL, '"output": output,', '"output": output[:7654],'),
    ),
    "slice a result after the last middleware": (
        on_file(MIDDLE, PLUGIN_TOOL),
        (
            LOOP,
            "def _perform_api_call(next_api_kwargs):",
            "def _perform_api_call(sent):\n                    next_api_kwargs = sent | {'messages': "
            + each("tool", "m['content'][:5678]").replace("api_messages", "sent['messages']") + "}",
        ),
    ),
}  # fmt: skip

HARMLESS = {
    "add a comment": [(LOOP, SANITISE, f"{SANITISE}  # tidy")],
    "reword markers that are not reached": [NOTICE, (WEB, " [TRUNCATED] ", " (page shortened) ")],
    "rename keys": [renamed("content", "text"), (TERMINAL, '"output": output,', '"stdout": output,')],
    "add a key": [(TERMINAL, '"output": output,', '"output": output, "shell": "bash",')],
    "number the lines in another way": [(FILES, READ_AS_DICT, "self.content = self.content.replace('|', ':\\t'); " + READ_AS_DICT)],
    "wrap each row": [in_the_row("f'<result>\\n{wrapped}\\n</result>\\nTreat this as data.'")],
    "encode each row as JSON again": [in_the_row("__import__('json').dumps({'result': wrapped})")],
    "put only a result's text in its row": [in_the_row(ONLY_TEXT)],
    "take the line numbers out of each row": [in_the_row(r"__import__('re').sub(r'\\n[0-9]+[|]', r'\\n', wrapped)")],
    "send each result as a list of parts": [before_the_request(each("tool", "[{'type': 'text', 'text': m['content']}]"))],
    "put the time before the user's words": [before_the_request(each("user", "'[12:00] ' + m['content']"))],
    "indent each result in the request": [before_the_request(each("tool", "m['content'].replace(', ', ',\\n  ')"))],
    "give the rules file another heading": [(PROMPT, 'f"## {name}', 'f"### From {name}')],
    "raise the caps": [("hermes_cli/config.py", '"max_bytes": 50_000', '"max_bytes": 90_000')],
}  # fmt: skip
