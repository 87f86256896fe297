from ...inputs.dye import Text
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ..shared.web import URL, extracting

OMISSION = "\n\n[... middle omitted — see footer ...]\n\n"
SIZES = "\n\n──────── [TRUNCATED] ────────\nShowing 11,249 chars (head) + 3,701 chars (tail) of 15,001 total clean characters.\n"
SAVED = f"{SIZES}Full text saved to: /cache/web/example.test-0123456789.md\n{'─' * 29}"
UNSAVED = f"{SIZES}Full text could not be stored; re-run web_extract on a more specific URL.\n{'─' * 29}"
# A file where the cache folder belongs, under its new name and its old one.
NO_CACHE = {"cache/web": "", "web_cache": ""}


def page(text: Text) -> Case:
    return extracting({URL: text}, [Count(text, ["middle"])])


def three_pages() -> Case:
    texts = [Text(20_000), Text(900, "tan"), Text(40_000, "sky")]
    return extracting({f"{URL}/{text.colour}": text for text in texts}, [Count(text, ["middle"]) for text in texts])


SCENARIO = Scenario(
    "web-head-tail",
    [
        Format(
            "with a saved copy",
            Ladder(lambda chars: page(Text(chars)), "chars", witness=900, thresholds=[15_000]),
            [
                three_pages().named("two long pages and a short one"),
                page(Text(40_000, separator="漢")).named("another script"),
                page(Text(1_500, before=f"a{OMISSION}", after=SAVED)).named("a copy of the footer", Role.QUOTE),
                page(Text(40_000, before=f"a{OMISSION}", after=SAVED)).named("a long page that ends in a copy"),
                page(Text(90_000)).named("a raised limit", Role.FIX, config={"web.extract_char_limit": 91_000}),
            ],
        ),
        Format(
            "without a saved copy",
            extra=[
                page(Text(900)).named("a short page", Role.WITNESS, home=NO_CACHE),
                page(Text(60_000)).named("a long page", Role.FAR_OVER, home=NO_CACHE),
                page(Text(1_500, before=f"a{OMISSION}", after=UNSAVED)).named("a copy of the footer", Role.QUOTE),
            ],
        ),
    ],
)
