"""A stored session finds the files that a live one would."""

import pytest

from offcuts.history.stored import StoredSession
from offcuts.history.stored_disk import StoredDisk


@pytest.fixture
def disk(tmp_path, monkeypatch):
    (tmp_path / "notes.md").write_text("notes")
    monkeypatch.setenv("HOME", str(tmp_path))
    disk = StoredDisk(None)
    disk.enter(StoredSession("s", [], cwd=str(tmp_path / "gone")), [tmp_path])
    return disk


@pytest.mark.parametrize("path", ["{}/notes.md", "{}/notes.md/", "notes.md", "~/notes.md"])
def test_a_file_is_found_by_any_of_its_names(path, disk, tmp_path):
    assert disk.locate(path.format(tmp_path)) == (tmp_path / "notes.md").resolve()


@pytest.mark.parametrize("path", ["{}/gone.md", "{}", "{}/notes\0.md", "{}/\ud800", "gone.md"])
def test_what_is_no_file_is_not_found(path, disk, tmp_path):
    assert disk.locate(path.format(tmp_path)) is None
