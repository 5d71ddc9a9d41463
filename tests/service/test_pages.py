import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.messages import HAM, PROMO, SCAM
from tests.servers import TOKEN, Client

HOSTILE = '<img src=x onerror="document.title=1"></textarea><script>document.title=1</script> \u202e' + "w" * 200


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, core, api):
    with browser.new_context(base_url=core.url, viewport={"width": 1000, "height": 590}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on("console", lambda entry: entry.type == "error" and problems.append(entry.text))
        page.on("request", lambda request: request.url.startswith(core.url) or problems.append(request.url))
        page.goto("/")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("/")
        yield page
    assert problems == []


def photograph(page, name):
    """With SCREENSHOTS set to a folder."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_the_queue_by_keyboard(page, core):
    api = Client(core.url, "gardeners")
    api.configure(review_above=0.5, block_above=1)
    for name in ("Ann", "Bob", "Eve"):
        api.check(f"Hi {name}! {SCAM}", sender=f"courier_{name.lower()}")
    api.check(PROMO, sender="shoe_outlet")
    api.check("Нужны люди на удалённый заработок, от 500$ в день. Пиши + в лс", sender="rabota_doma")
    page.goto("/?chat=gardeners")
    expect(page.locator("article")).to_have_count(3)
    expect(page.locator("article mark").first).to_be_visible()
    photograph(page, "queue")
    for _ in range([each.count("more like it") for each in page.locator("article").all_inner_texts()].index(1)):
        page.keyboard.press("j")
    page.keyboard.press("s")
    expect(page.get_by_role("status")).to_have_text("Marked 3 as spam.")
    expect(page.locator("article:focus")).to_have_count(1)
    assert [item["label"] for item in api.history()] == [None, None, "spam", "spam", "spam"]
    page.keyboard.press("u")
    expect(page.locator("article")).to_have_count(3)
    assert not any(item["label"] for item in api.history())


def test_trying_teaching_rules_and_settings(page, api, monkeypatch):
    monkeypatch.setattr("junco.moderation.learning.CHILD", ["false"])
    page.goto(f"/rules?chat={api.chat}")
    page.get_by_label("value").fill("ten minutes")
    page.get_by_role("button", name="Add").click()
    page.get_by_label("Hours that a decision").fill("48")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Try").click()
    page.get_by_label("Message").fill(f"Sorry\n{HAM}")
    page.get_by_role("button", name="Check").click()
    expect(page.locator("article mark")).to_have_text("ten minutes")
    assert api.history() == [] and api.call("GET", "/v1/settings")["memory_hours"] == 48
    page.get_by_role("button", name="Not spam").click()
    expect(page.locator("article")).to_contain_text("said admin")
    assert api.history()[0]["text"] == f"Sorry\n{HAM}"
    page.get_by_label("Search").fill("no such words")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No stored message matches")).to_be_visible()
    page.get_by_role("link", name="Dashboard").click()
    page.get_by_label("An export").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": HAM.encode()})
    page.get_by_role("button", name="Learn from it").click()
    expect(page.locator("td").first).to_be_visible()
    assert len(api.call("GET", "/v1/models")) == 1
    page.get_by_role("button", name="Sign out").click()
    page.goto("/")
    page.wait_for_url("/login")


def test_text_stays_text_and_every_page_fits_a_phone(page, api):
    api.configure(review_above=0, block_above=1)
    item = api.check(f"{HOSTILE} {SCAM}", sender=HOSTILE[:150])["item"]
    api.call("POST", "/v1/rules", {"action": "block", "kind": "phrase", "value": HOSTILE[:70]})
    api.teach(PROMO, "ham")
    page.set_viewport_size({"width": 375, "height": 700})
    for path in ("/", "/history", f"/items/{item}", "/rules", "/dashboard", "/docs", "/try"):
        page.goto(f"{path}?chat={api.chat}")
        if path == "/try":
            page.get_by_label("Message").fill(HOSTILE)
            page.get_by_role("button", name="Check").click()
        if path != "/docs":
            expect(page.locator("main")).to_contain_text("<img src=x")
        assert page.locator("main img, main script, a[href*='example']").count() == 0 and "junco" in page.title()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        photograph(page, f"phone{path.replace('/', '-')}")
