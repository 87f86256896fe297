"""The quick ways of searching for masks find what a plain search would."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from offcuts.detectors.parsing.masks import CHARS_A_STAR, PRIVATE_KEY, masks_in

MASKS = {
    "token=***": ("token=***", "token="),
    "sk-pro...Ab12": ("sk-pro...Ab12", "sk-pro"),
    "+141****2671": ("+141****2671", "+141"),
    PRIVATE_KEY[0]: PRIVATE_KEY,
}
OTHERS = ["*", "a ** b", "****", "wait...", "abcdef....abcd", "x" * CHARS_A_STAR, "x" * 5 * CHARS_A_STAR]


@given(st.lists(st.sampled_from([*MASKS, *OTHERS]), max_size=12))
def test_each_mask_is_found_among_any_number_of_stars_and_dots(lines):
    assert (masks_in("\n".join(lines)) or Counter()) == Counter(MASKS[line] for line in lines if line in MASKS)
