"""For the rules about reads that stop before the end of a file."""

from ...findings import Finding


def read_on(finding: Finding) -> str:
    return f"Read {finding.cut.subject} from line {max(finding.cut.facts['lines'].stop, 1)} to its end, in pages."
