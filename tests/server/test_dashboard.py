import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from doneness.board.claims import claim_task
from doneness.board.closing import close_task
from doneness.board.moves import block
from doneness.board.terms import edit_task
from tests.board.support import add, writes

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium")]

MARKUP = "</title></pre><img src=x onerror=alert(1)><b id=injected>{{ 7 * 7 }}"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        # No name resolves, so the browser can reach only the server under test.
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        yield browser.new_page()
        browser.close()


def test_a_reviewer_signs_in_reads_the_evidence_and_decides(shop, board, served, page):
    task = add(board, MARKUP, writes("a.md"), acceptance=MARKUP, description=MARKUP, labels=('"><b id=injected>',))
    claim_task(board, task, "wes")
    edit_task(board, task, "wes", acceptance=f"Less {MARKUP}")
    shop.write({"a.md": f"{MARKUP}\n"})
    verdict = close_task(board, task, "wes").result.id
    block(board, add(board, "Stuck"), "ada", MARKUP)
    for number in range(14):
        add(board, f"Filler {number}")
    complaints = []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))

    page.goto(served.url)
    page.get_by_label("Token").fill(served.token_for("bo", reviewer=True))
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".Ready .ticket")).to_have_count(12)
    page.get_by_role("link", name="2 more").click()
    expect(page.locator(".ticket")).to_have_count(14)
    page.get_by_label("Search").fill("filler 13")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".ticket")).to_have_count(1)

    for path in ("/", "/review", "/provenance", "/tasks/1", "/tasks/2", f"/verdicts/{verdict}"):
        page.goto(served.url + path)
        assert MARKUP in page.locator("main").text_content()
        expect(page.locator("#injected, img")).to_have_count(0)
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path

    page.goto(f"{served.url}/review")
    page.get_by_role("link", name="#1").click()
    expect(page.locator("pre.diff .add").first).to_have_text(f"+{MARKUP}")
    page.get_by_role("button", name="Accept").click()
    expect(page.locator("h1 + .badge")).to_have_text("confirmed")
    assert board.get(task).confirmed_by == "bo"
    page.goto(f"{served.url}/tasks/2")
    page.get_by_role("button", name="Requeue").click()
    expect(page.locator("h1 + .badge")).to_have_text("open")
    page.get_by_role("link", name="Trends").click()
    expect(page.locator(".chart .needs_review")).to_have_count(1)
    page.get_by_role("link", name="Cost").click()
    expect(page.locator(".figures dd").first).to_have_text("unknown")
    assert complaints == []
