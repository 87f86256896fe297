"""Files, documents and searches."""

from offcuts.conformance.testing import Dye, Found, Lines, Text, call

from .recovery import (
    HAS_ALL,
    READ_AS_ASKED,
    SOME_MORE,
    UNKNOWN,
    Recovery,
    and_again,
    dyed,
    print_characters,
    recorded,
    with_data,
)

READ, SEARCH = call("read_file", path="data.txt"), call("search_files", pattern="needle", path="data.txt")
OPENED = "with code. Nothing shows how much of it that printed."
UNPACK = """import re, sys, zipfile
path, parts, skipped = sys.argv[1:]
package = zipfile.ZipFile(path)
for name in filter(re.compile(parts).search, package.namelist()):
    print(*re.findall(r'>([^<]+)<', package.read(name).decode())[int(skipped):], sep='\\n')
"""
HIDDEN = r'search_files: "(\w+) in (\w+)"\. Repeat that search in the terminal with (rg [^,]+),'


def packed(rule, name, dye, asked, arguments, **more):
    case = recorded(rule, name, files={"unpack.py": UNPACK})
    fetch = call("terminal", command=Found(rf"Open (\S+) with code, {asked}", f"python3 unpack.py {arguments}"))
    return Recovery(rule, case, dyed(dye), [fetch], OPENED, **more)


def kinds(build):
    lines, line, several = Text(10 * (build.page + 300), per_line=1), Text(8_000, per_line=0), Text(9_000, per_line=300)
    matches, match = Lines(Dye(80), prefix="needle "), Text(900, per_line=0, after=" needle")
    next_page = call("search_files", pattern="needle", path="data.txt", offset=Found(r"search with offset=(\d+)"))
    notes, after = (
        r"as a zip file, and print the text of its .*(footnote)s",
        r"and print .* the {} that follow the first (\d+)",
    )
    huge = Text(4_100_000, per_line=1)
    secret = {"tree/.env": "needle tan000000\n"}
    return {
        "the next lines of a file": Recovery("read-page", with_data(lines, READ), dyed(lines), [READ_AS_ASKED]),
        "the next lines of a file of over 4 MB": Recovery(
            "read-page",
            with_data(huge, READ),
            dyed(huge),
            [call("read_file", path=Found(r"Read (\S+) from line"), offset=Found(r"from line (\d+) to its end"))],
            SOME_MORE,
            at_most=500,
        ),
        "lines past the budget of a read": Recovery(
            "read-char-budget",
            recorded("read-char-budget", "101 lines of 990 chars"),
            dyed(Dye(101)),
            [READ_AS_ASKED, *and_again(READ_AS_ASKED) * build.refuses_a_wide_read],
        ),
        "a last line without an ending": Recovery(
            "read-last-line",
            recorded("read-last-line", "as many lines as Hermes says there are"),
            dyed(Dye(21)),
            [READ_AS_ASKED],
            among_others=True,
        ),
        "the rest of a long line": Recovery("long-line-clamp", with_data(line, READ), dyed(line), [print_characters()]),
        "several long lines": Recovery(
            "long-line-clamp", with_data(several, READ), dyed(several), list(map(print_characters, (1, 2, 3)))
        ),
        "the next page of a search": Recovery(
            "search-page-cap", with_data(matches, SEARCH), dyed(matches), [next_page], HAS_ALL
        ),
        "a matching line": Recovery("search-line-clip", with_data(match, SEARCH), dyed(match), [print_characters()]),
        "matches in hidden and ignored files": Recovery(
            "search-skips-hidden",
            recorded("search-skips-hidden", "matches in a hidden and an ignored file", files=secret),
            dyed(Dye(3)),
            [call("terminal", command=Found(HIDDEN, "{0[2]} {0[0]} {0[1]}"))],
            UNKNOWN,
        ),
        "a document's footnotes": packed("document-loss", "one footnote", Dye(12), notes, "{0[0]} {0[1]} 0"),
        "a document's header": packed(
            "document-loss", "a header", Dye(12), notes.replace("footnote", "header"), "{0[0]} {0[1]} 0"
        ),
        "a workbook's last rows": packed(
            "workbook-loss", "6,000 rows", Dye(6_000), after.format("rows"), "{0[0]} sheet1 {0[1]}", among_others=True
        ),
        "a workbook's last columns": packed(
            "workbook-loss", "257 columns", Dye(257), after.format("columns"), "{0[0]} sheet1 {0[1]}"
        ),
        "a workbook's hidden sheet": packed(
            "workbook-loss", "a hidden sheet", Dye(3), "and print .* its hidden sheets", "{} sheet3 0"
        ),
    }
