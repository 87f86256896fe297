"""Damages each anchor and each check of each rule in turn, and asks that a test fail: `nox -s damage -- [MODULE...]`.

The suites run once on whole code, to learn which tests reach each site. Then each site is damaged in a process of its
own, which runs those tests until one fails.
"""

import gc
import multiprocessing
import sys
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol
from switchboard import PACKAGE, Switchboard

CONFORMANCE, ADVERSARIAL, UNIT = "conformance", "the adversarial suite", "a rule's own tests"
SUITES = {
    "conformance/tests/test_findings.py": CONFORMANCE,
    "tests/damage/test_verdicts.py": CONFORMANCE,
    "conformance/tests/look_alikes": ADVERSARIAL,
    "tests/detectors/rules": UNIT,
    "tests/detectors/witnesses": UNIT,
    "tests/detectors/view": UNIT,
    "tests/detectors/test_images_headers.py": UNIT,
    "tests/detectors/test_growth.py": UNIT,
    "tests/detectors/test_follow_ups.py": UNIT,
    "tests/detectors/test_view.py": UNIT,
    "conformance/tests/test_unexplained.py": CONFORMANCE,
    "conformance/tests/test_adversarial.py": ADVERSARIAL,
}
# For one site. These tests are slow, and past the first few they are other rules' and notice nothing.
MOST_TESTS = {
    "conformance/tests/test_unexplained.py": 12,
    "tests/damage/test_verdicts.py": 12,
    "conformance/tests/test_adversarial.py": 4,
}
HARMLESS = tomllib.loads(Path(__file__).with_name("harmless.toml").read_text(encoding="utf-8"))
EXCUSED = {name for names in HARMLESS.values() for name in names}

board = Switchboard()
tests_of = defaultdict(list)


def passes(test):
    sys.modules[f"{PACKAGE}.parsing.files.workbooks"]._counted.clear()
    return not any(report.failed for report in runtestprotocol(test, log=False))


def noticed_by(number):
    """The first suite with a test that fails. In each, tests named after a rule that uses the site go first."""
    board.damaged, users = number, board.rules_using(board.sites[number].module)
    for path, suite in SUITES.items():
        tests = [test for test in tests_of[number] if test.nodeid.startswith(path)]
        tests.sort(key=lambda test: not any(rule_id in test.name for rule_id in users))
        if not all(map(passes, tests[: MOST_TESTS.get(path)])):
            return suite
    return ""


class Damage:
    def __init__(self, names):
        self.numbers = [at for at, site in enumerate(board.sites) if not names or {site.module, site.name} & set(names)]
        self.tally = Counter()
        self.complaints = [f"no longer there: {name}" for name in EXCUSED - {site.name for site in board.sites}]

    def pytest_runtestloop(self, session):
        for test in session.items:
            board.reached.clear()
            if not passes(test):
                pytest.exit(f"{test.nodeid} fails on whole code", 2)
            for number in board.reached:
                tests_of[number].append(test)
        if not tests_of:
            pytest.exit("no test reached a site, so the switches were not loaded", 2)
        gc.freeze()
        with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
            for number, suite in zip(self.numbers, pool.imap(noticed_by, self.numbers), strict=True):
                self.count(board.sites[number], suite)
                print(f"{self.tally.total()}/{len(self.numbers)} sites", end="\r", file=sys.__stderr__, flush=True)
        return True

    def count(self, site, suite):
        excused = site.name in EXCUSED
        self.tally[f"noticed by {suite}" if suite else "listed as harmless" if excused else "not noticed"] += 1
        if bool(suite) == excused:
            fault = "listed as harmless, but noticed" if excused else "not noticed"
            self.complaints.append(f"{fault}, line {site.line}: {site.name}")


def main():
    if unknown := set(sys.argv[1:]) - {site.module for site in board.sites} - {site.name for site in board.sites}:
        return f"no such file in detectors/, or none with a site: {', '.join(sorted(unknown))}"
    damage = Damage(sys.argv[1:])
    # To rewrite a plugin's asserts, pytest would load the detectors itself, without their switches.
    options = ["-qq", "--assert=plain", "--capture=sys", "--tb=no", "-p", "no:cacheprovider"]
    status = pytest.main([*options, *SUITES], plugins=[damage])
    print(*sorted(damage.complaints), *(f"{count} {outcome}" for outcome, count in damage.tally.items()), sep="\n")
    return status or bool(damage.complaints)


if __name__ == "__main__":
    sys.exit(main())
