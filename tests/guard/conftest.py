import contextlib
import os
from pathlib import Path

import pytest

from guard.hermes import host
from guard.keeping import auditing, link_checks, notifications, processes, store
from guard_lab import Lab


def runs_in(folder, pid):
    with contextlib.suppress(OSError):  # it has just ended
        return Path(f"/proc/{pid}/cwd").readlink().is_relative_to(folder)
    return False


@pytest.fixture
def unguarded(tmp_path, monkeypatch, home, caplog):
    lab = Lab((tmp_path / "user").resolve())
    for name in ("XDG_STATE_HOME", "OFFCUTS_GUARD_STORE", "TERMINAL_ENV"):
        monkeypatch.delenv(name, raising=False)
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(host, "can_ask", lambda: True)
    # Tests that run side by side must not adopt each other's orphans.
    monkeypatch.setattr(processes, "is_ours", lambda pid: runs_in(lab.user, pid))
    # The tests open plugins' databases and count links, but are no plugin.
    names_it = link_checks._names_the_count
    monkeypatch.setattr(link_checks, "_names_the_count", lambda file: file.startswith(str(tmp_path)) and names_it(file))
    monkeypatch.setattr(store, "RESERVE_BYTES", 1_000)
    yield lab
    lab.stop()
    auditing._stores.pop(os.fspath(lab.home), None)
    assert getattr(lab, "faults_expected", False) or [each.getMessage() for each in caplog.get_records("call")] == []


@pytest.fixture
def lab(unguarded):
    return unguarded.start()


@pytest.fixture(params=["notified", "walking"])
def each_way(request, monkeypatch):
    """The second is the way of other systems, and of a shared disk. It must be asked for before `lab`."""
    if request.param == "walking":
        monkeypatch.setattr(notifications, "LOCAL_DISKS", set())
