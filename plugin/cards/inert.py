"""Makes our text safe to say in a chat: neither Hermes nor the chat finds anything in it to act on.

Hermes uploads a file whose path stands outside a code span, and obeys its directives anywhere. Chats link addresses
and ring mentions, some even inside code. So paths go into code spans, where they stay exact, and the rest is broken
with brackets, as in `example[.]com`, which people and models read without trouble.
"""

import re

CODE_SPAN = re.compile(r"(?<![`])`([^`\n]+)`(?![`])")
# An absolute path goes on past a space, as far as a word with a slash in it that starts no path of its own.
WORD = re.compile(r"""[^\s("'](?:(?<=/)(?:\S{1,500}+(?<![.,;:]) (?=[\w-]{1,80}/)){1,8})?\S*(?<![.,;:!?)"'])""")
HAS_A_DOT = re.compile(r"\.[0-9]*[^\W\d]|\[[.:@]\]")
# A name with dots that does not continue a path.
DOTTED_NAME = re.compile(r"(?<![\w./\\-])[\w-]+(?:\.[\w-]+)+|(?<=//)[\w-]+(?:\.[\w-]+)+")
TOP_LEVEL = re.compile(r"[^\W\d_]{2,}|xn--.*", re.IGNORECASE)
IP_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
# The ends of file names and of Hermes's settings that are no top-level domain. Any other end might be.
NO_DOMAIN = frozenset({
    "cfg", "conf", "css", "csv", "db", "docx", "gif", "html", "ini", "ipynb", "jpeg", "jpg", "js", "json", "jsonl",
    "log", "pdf", "png", "pptx", "sql", "svg", "toml", "ts", "tsv", "txt", "webp", "xlsx", "xml", "yaml", "yml",
    "backend", "enabled", "isolation", "provider", "threshold", "timeout",
})  # fmt: skip
BREAKS = (
    (re.compile(r"(?i)(?<=media):|:(?=//)"), "[:]"),
    (re.compile(r"@"), "[@]"),
    (re.compile(r"<(?=[^\s\d])"), "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}"),
    (re.compile(r"\[(?=\[)"), "[ "),
    (re.compile(r"\](?=\()"), "] "),
)


def inert(text: str) -> str:
    text = DOTTED_NAME.sub(_without_a_link, text)
    for pattern, replacement in BREAKS:
        text = pattern.sub(replacement, text)
    parts = CODE_SPAN.split(text)
    # A stray backtick would pair with one of ours, and leave the path after it bare.
    parts[::2] = [WORD.sub(_in_code_if_named, prose.replace("`", "'")) for prose in parts[::2]]
    parts[1::2] = [f"`{code}`" for code in parts[1::2]]
    return "".join(parts).replace("``", "` `")


def _without_a_link(name: re.Match[str]) -> str:
    labels = name[0].split(".")
    is_address = IP_ADDRESS.fullmatch(name[0]) or _may_end_a_domain(labels[-1])
    return "[.]".join(labels) if is_address else name[0]


def _may_end_a_domain(label: str) -> bool:
    return bool(TOP_LEVEL.fullmatch(label)) and label.lower() not in NO_DOMAIN


def _in_code_if_named(word: re.Match[str]) -> str:
    return f"`{word[0]}`" if HAS_A_DOT.search(word[0]) else word[0]
