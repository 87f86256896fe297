"""The guard's tab on a real `hermes dashboard`, in a throwaway home and held to loopback."""

import shutil
import socket
import subprocess
import time

import pytest
from playwright.sync_api import expect

from guard.hermes import host
from guard_lab import Lab
from offcuts.fixture_gen.locate import resolve_build
from offcuts.fixture_gen.rig.child.programs import command_for
from offcuts.fixture_gen.rig.processes import end_tree
from support import NEWEST, ROOT

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def lab(tmp_path, monkeypatch, home):
    lab = Lab((tmp_path / "user").resolve())
    shutil.copytree(ROOT / "companions/guard", lab.home / "plugins/offcuts-guard")
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    monkeypatch.setattr(host, "can_ask", lambda: True)
    yield lab
    lab.stop()


@pytest.fixture
def address(build, lab):
    lab.database.close()
    (lab.home / "state.db").unlink()  # Hermes makes its own
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = command_for(
        "programs", str(build.source), "hermes_cli.main", "dashboard", "--no-open", "--skip-build", f"--port={port}"
    )
    with subprocess.Popen(
        [build.python, *words[1:]], env=lab.environment, cwd=lab.work, stdin=subprocess.DEVNULL
    ) as dashboard:
        try:
            for _ in range(240):
                with socket.socket() as probe:
                    if dashboard.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            end_tree(dashboard)


@pytest.fixture(scope="module")
def build():
    return resolve_build(NEWEST)  # before HOME is changed, since the cache is there


def test_status_events_the_diff_undo_and_the_switch(address, lab, browser, tmp_path):
    lab.start().call("rm -r @H/memories")
    lab.unforeseen(f"echo '{MARKUP}' > @H/SOUL.md")
    page = browser.new_page()
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    assert page.request.post(f"{address}/api/plugins/offcuts-guard/allow/10").status == 401
    page.goto(address)
    page.get_by_role("link", name="Guard").click()
    pane = page.locator(".offcuts-guard")
    expect(pane.locator("li.refused")).to_contain_text("memories", timeout=30_000)
    expect(pane.locator(".warning")).to_contain_text("the agent of work")
    pane.get_by_role("button", name="Show the change").click()
    expect(pane.locator(".removed")).to_have_text("-Be kind.")
    expect(pane.locator(".added")).to_have_text(f"+{MARKUP}")
    page.screenshot(path=tmp_path / "pane.png")
    pane.get_by_role("button", name="Undo").click()
    expect(pane.get_by_role("status")).to_contain_text("Undid 2")
    assert (lab.home / "SOUL.md").read_text() == "Be kind.\n"
    lab.unforeseen("echo Wrong > @H/SOUL.md"), lab.bash("echo Mine > ~/.hermes/SOUL.md")
    for button, said, text in (("Undo", "changed again", "Mine\n"), ("Replace the later", "Undid 4", "Be kind.\n")):
        pane.get_by_role("listitem").filter(has_text="4 · changed").get_by_role("button", name=button).click()
        expect(pane.get_by_role("status")).to_contain_text(said)
        assert (lab.home / "SOUL.md").read_text() == text
    for button, heading, ruling in (("Lift it", "lifted for 10", "pass"), ("Put it back", "The guard is on", "block")):
        pane.get_by_role("button", name=button).click()
        expect(pane.get_by_role("heading")).to_contain_text(heading)
        assert lab.ruling("rm -r @H/memories") == ruling
