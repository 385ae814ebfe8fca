import shutil
from base64 import b64decode

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("there is no chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=[1280, 360], ids=["desktop", "phone"])
def page(browser, folder, request):
    page = browser.new_page(viewport={"width": request.param, "height": 740}, offline=True)
    page.events = []
    page.on("request", lambda sent: page.events.append(sent.url))
    page.on("console", lambda message: page.events.append(message.text))
    page.goto((folder / "report.html").as_uri())
    return page


def test_the_page_loads_nothing_else_and_logs_nothing(page):
    assert [event for event in page.events if not event.startswith("data:")] == [page.url]


def test_the_finding_is_on_the_first_screen(page):
    headline = page.locator(".headline")
    assert "most of all with dose" in headline.inner_text()
    assert headline.bounding_box()["y"] < 300


def test_every_figure_is_drawn_and_described(page):
    images = page.eval_on_selector_all(
        "img", "all => all.map(i => [i.naturalWidth, i.width, i.alt])"
    )
    assert len(images) >= 6
    assert all(natural > 0 and width >= 320 and alt for natural, width, alt in images)


def test_nothing_is_wider_than_the_screen(page):
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"
    assert page.eval_on_selector_all("html, .table", too_wide) == []


def test_no_word_breaks_in_a_table(page):
    broken = """all => all.flatMap(cell => {
        const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), found = [];
        while (walker.nextNode())
            for (const word of walker.currentNode.data.matchAll(/[\\w-]+/g)) {
                const range = document.createRange();
                range.setStart(walker.currentNode, word.index);
                range.setEnd(walker.currentNode, word.index + word[0].length);
                if (range.getClientRects().length > 1) found.push(word[0]);
            }
        return found;
    })"""
    assert page.eval_on_selector_all("th, td", broken) == []


def test_each_link_has_its_section(page):
    links = page.eval_on_selector_all("nav a", "all => all.map(a => a.hash.slice(1))")
    assert links == page.eval_on_selector_all("section:has(h2)", "all => all.map(s => s.id)")


def test_a_users_text_stays_text(page):
    assert page.title() == "Dose & <i>response</i>"
    text = page.inner_text("body")
    for name in ("<img src=x onerror=alert(1)>", "@age <b>$x_$</b>", "<s61>", "<b>doses.csv</b>"):
        assert name in text
    assert page.locator("b, i, script").count() == 0
    source = page.locator("#directions img").first.get_attribute("src")
    assert ">@age &lt;b&gt;$x_$&lt;/b&gt;</text>" in b64decode(source.partition(",")[2]).decode()
