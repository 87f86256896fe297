"""The catalogue answers to every id that Fine Print, the plugin before this one, gave a limit."""

import pytest

from offcuts.detectors.catalogue import all_limits, find_limit
from offcuts.detectors.rule import Reference
from support import ROOT

# A star marks the ids that Fine Print has a detector for.
IDS = (ROOT / "tests/data/fine-print-ids.txt").read_text().split()


def test_the_list_is_whole():
    assert (len(set(IDS)), sum(name.endswith("*") for name in IDS)) == (81, 35)


@pytest.mark.parametrize("name", IDS)
def test_the_id_resolves(name):
    limit = find_limit(name.rstrip("*"))
    assert name.rstrip("*") in (limit.id, *limit.aliases)


def test_an_entry_without_a_detector_says_why_and_where_it_exists():
    references = [limit for limit in all_limits().values() if isinstance(limit, Reference)]
    assert references
    assert all(limit.builds and len(limit.no_detector) > 20 for limit in references)
