"""Pages."""

from offcuts.conformance.testing import Dye, Found, Text, call
from offcuts.fixture_gen.scenarios.shared.web import URL, extracting
from offcuts.fixture_gen.scenarios.web.web_head_tail import NO_CACHE

from .recovery import (
    HAS_ALL,
    READ_AS_ASKED,
    READ_IN_PAGES,
    SAME_OUTPUT,
    UNKNOWN,
    Recovery,
    and_again,
    dyed,
    equipped,
    print_characters,
    recorded,
)

SINGLY = r"Fetch these again, one URL a call: (?:\S+, ){{{}}}(\S+?)[,.](?:\s|$)"
ALSO = r"Also fetch (?:\S+, ){{{}}}(\S+?)[,.](?:\s|$)"


def standing_in(url, text):
    """For curl, since the sandbox has no network."""
    return {"download": f'[ "$1" = {url} ] && cat served', "served": text}


def serving(text):
    return equipped(extracting({URL: text}, []), "terminal", files=standing_in(URL, text))


def fetch_singly(*places):
    return [call("web_extract", urls=[Found(SINGLY.format(at))]) for at in places]


def fetch_also(count):
    return call("web_extract", urls=[Found(ALSO.format(at)) for at in range(count)])


def kinds(_):
    page, line, huge, urls = Text(40_000), Text(21_000, per_line=0), Text(2_030_000), Dye(12)
    download = call("terminal", command=Found(r"Download (\S+) to a file", "sh download {} > out.txt"))
    past_the_cap = call("terminal", command=Found(r"what follows its first (\d+) characters", "tail -c +{} out.txt"))
    long, limit = Text(90_000), Found(r"again with char_limit=(\d+)")
    extract_it_all = call("web_extract", urls=[Found(r"Extract (\S+) again")], char_limit=limit)
    summarised = {"tools": ["terminal"], "files": standing_in(URL, Text(20_000))}
    return {
        "the middle of a page": Recovery("web-head-tail", serving(page), dyed(page), [READ_AS_ASKED]),
        "a page that was not saved": Recovery(
            "web-head-tail", equipped(serving(page), home=NO_CACHE), dyed(page), [extract_it_all], HAS_ALL
        ),
        "a long page that was not saved": Recovery(
            "web-head-tail",
            equipped(serving(long), "file", home=NO_CACHE),
            dyed(long),
            [download, *READ_IN_PAGES, call("read_file", path="out.txt", offset=1_001, limit=500)],
            SAME_OUTPUT,
        ),
        "the middle of a page of one line": Recovery(
            "web-one-line-page", serving(line), dyed(line), [print_characters()], among_others=True
        ),
        "a page past the end of its saved copy": Recovery(
            "web-stored-copy-cap",
            serving(huge),
            dyed(huge, first=200_000),
            [download, past_the_cap],
            UNKNOWN,
            among_others=True,
        ),
        "a page of which only the start arrived": Recovery(
            "web-page-summary",
            recorded("web-page-summary", "the helper fails", **summarised),
            dyed(Text(20_000)),
            [download, READ_IN_PAGES[0]],
            SAME_OUTPUT,
        ),
        "a page that became a summary": Recovery(
            "web-page-summary",
            recorded("web-page-summary", "the helper writes too much", **summarised),
            dyed(Text(20_000)),
            [download, READ_IN_PAGES[0]],
            UNKNOWN,
        ),
        "pages past the cap, in two requests": Recovery(
            "web-url-cap",
            extracting({f"{URL}/{number}": token for number, token in enumerate(urls.tokens())}, []),
            dyed(urls),
            [fetch_also(5), *and_again(fetch_also(2))],
            HAS_ALL,
        ),
        "pages that the backend left out": Recovery(
            "web-url-omitted",
            recorded(
                "web-url-omitted", "leaves one out", tools=["terminal"], files=standing_in(f"{URL}/1", "red000001")
            ),
            dyed(Dye(4)),
            [call("terminal", command=Found(r"Download these with the terminal[^:]+: (\S+)\.", "sh download {}"))],
            UNKNOWN,
        ),
        "pages that timed out with a slow one": Recovery(
            "web-batch-timeout",
            recorded("web-batch-timeout", "one page takes four times the timeout"),
            dyed(Dye(3))._replace(wanted={0, 2}),
            fetch_singly(0, 1, 2),
            "The model now has 2 of the 3 pages.",
        ),
    }
