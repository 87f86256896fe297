"""The page of `offcuts matrix --html`."""

import pytest
from playwright.sync_api import expect

from offcuts.commands.main import main
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import Verdict, load_evidence

PHONE, DESK = {"width": 390, "height": 700}, {"width": 1400, "height": 900}
BUILDS = load_evidence().builds
CELL = 'a[href="#read-page@0.19.0"]'


@pytest.fixture(scope="module")
def visit(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "index.html"
    assert main(["matrix", "--html", str(path)]) == 0
    faults, fetched = [], set()

    def open_page(anchor="", viewport=DESK, **options):
        for context in browser.contexts:
            context.close()
        page = browser.new_page(viewport=viewport, **options)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: fetched.add(request.url.partition("#")[0]))
        page.goto(path.as_uri() + anchor)
        return page

    yield open_page
    assert (faults, fetched) == ([], {path.as_uri()})


def rows_shown(page):
    return page.eval_on_selector_all("#matrix tbody:not([hidden]) tr[id]:not([hidden])", "rows => rows.map(r => r.id)")


def test_the_newest_build_comes_first_with_its_total(visit):
    headings = visit().locator("#matrix thead th").all_inner_texts()[1:]
    assert [each.split()[0] for each in headings] == [build.version.split(".post")[0] for build in BUILDS[::-1]]
    lost = [rule for rule, cell in BUILDS[-1].cells.items() if cell.verdict in (Verdict.VERIFIED, Verdict.BLIND)]
    total = sum(not all_rules()[rule].no_distinct_limit for rule in lost)
    assert headings[0].split()[1:] == ["repackaged", str(total), "limits"]


def test_a_cell_says_what_hermes_does_and_never_ticks(visit):
    page = visit()
    expect(page.locator("#read-page th")).to_contain_text(all_rules()["read-page"].title)
    expect(page.locator(CELL)).to_contain_text("500*lines")
    expect(page.locator("#matrix td.partial").first).to_contain_text("◐")
    assert "✓" not in page.locator("#matrix").inner_text()
    red, green, _ = page.locator(CELL).evaluate("a => getComputedStyle(a.parentNode).backgroundColor.match(/\\d+/g)")
    assert int(red) > int(green)


def test_search_and_topics(visit):
    page = visit()
    page.get_by_role("searchbox").fill("Long LINE clamp")
    assert "long-line-clamp" in rows_shown(page)
    assert "read-page" not in rows_shown(page)
    page.get_by_role("searchbox").fill("<b>nothing like it")
    expect(page.locator("output")).to_have_text("No rows")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("combobox").select_option("web")
    assert rows_shown(page) == sorted(rule.id for rule in all_rules().values() if rule.topic == "web")


def test_a_cell_opens_its_evidence_and_has_an_address(visit):
    page = visit()
    for close in (lambda: page.keyboard.press("Escape"), page.locator("dialog[open] .close").click):
        page.locator(CELL).click()
        expect(page.locator("dialog[open]")).to_contain_text("read-page on Hermes 0.19.0")
        assert page.url.endswith("#read-page@0.19.0")
        close()
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.locator(CELL)).to_be_focused()
        page.wait_for_url("**#read-page")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_link_to_a_cell(visit, scripts):
    panel = visit("#read-page@0.13.0", PHONE, java_script_enabled=scripts).locator('[id="read-page@0.13.0"]')
    expect(panel).to_be_in_viewport(ratio=1)
    expect(panel).to_contain_text("What the model got")


def test_the_plugin_api(visit):
    page = visit("#subagent_start@0.13.0")
    expect(page.locator("td:target")).to_be_in_viewport()
    expect(page.locator("td:target")).to_have_text("no")
    expect(page.locator('[id="subagent_start@0.19.0"]')).to_have_text("yes")


def test_on_a_phone_the_legend_the_names_and_the_newest_builds_stay_in_view(visit):
    page = visit(viewport=PHONE)
    page.locator("#read-page th").scroll_into_view_if_needed()
    for selector in ("#legend", "input", "#read-page th", "#matrix thead th >> nth=3", "#read-page td >> nth=2"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator("#read-page td").last.scroll_into_view_if_needed()
    expect(page.locator("#read-page th")).to_be_in_viewport(ratio=0.99)
