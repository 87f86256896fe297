"""Which builds are official. Any other is a third party's copy, of the kind `repackaged`."""

import re

DISTRIBUTION = "hermes-agent"
REPOSITORY = re.compile(
    r"(?:https://(?:www\.)?github\.com/|ssh://git@github\.com/|git@github\.com:)NousResearch/hermes-agent(?:\.git)?/?",
    re.IGNORECASE,
)
PULL_REQUEST = re.compile(r"(?:refs/)?pull/")  # anybody can put a commit there
THIRD_PARTY = "repackaged"


def kind_of_distribution(name: str) -> str:
    return "release" if name == DISTRIBUTION else THIRD_PARTY


def kind_of_repository(url: str, ref: str) -> str:
    return "git" if REPOSITORY.fullmatch(url) and not PULL_REQUEST.match(ref) else THIRD_PARTY
