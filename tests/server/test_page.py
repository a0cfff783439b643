"""The page, in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser, server):
    """Every test also shows that the page logs no error and loads nothing from elsewhere."""
    page, faults, loaded = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: loaded.append(request.url))
    page.goto(server.url)
    yield page
    page.close()
    assert [fault for fault in faults if "status of 422" not in fault] == []
    assert all(url.startswith(server.url) for url in loaded)


def model(page, alias):
    return page.get_by_role("region", name=alias)


def test_a_sample_shows_the_champion_beside_the_challenger(page, server):
    page.get_by_label("Synthetic sample").select_option(label="narrative 1")
    champion, challenger = model(page, "Champion"), model(page, "Challenger")
    expect(champion.get_by_role("heading", level=2)).to_have_text("Champion, version 1")
    expect(challenger.get_by_role("heading", level=2)).to_have_text("Challenger, version 2")
    assert champion.bounding_box()["y"] == challenger.bounding_box()["y"]
    text = page.locator("textarea").input_value()
    (row,) = server.post("/summarize", {"reports": [{"text": text}]}).json()["results"]
    expect(champion.locator(".impression li")).to_contain_text(
        [item["sentence"] for item in row["evidence"]]
    )
    expect(champion).to_contain_text(f"Routed to the summarizer: {row['source']}")
    expect(champion.locator(".observations li")).to_have_count(14)
    expect(champion.get_by_text("Won: ")).to_have_count(1)
    page.locator("textarea").press("x")
    expect(champion).to_have_count(0)


def test_the_keyboard_reaches_a_sentences_evidence(page):
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(
        "\N{LUNGS} Heart size is normal. There is a large right pneumothorax."
    )
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    sentences = model(page, "Champion").locator(".impression li")
    expect(sentences.first).to_be_visible()
    for sentence in sentences.all_inner_texts():
        page.keyboard.press("Tab")
        if "pneumothorax" in sentence:
            break
    cited = re.compile(r"^There is a large right pneumothorax\.?$")
    expect(page.locator("mark.active").last).to_have_text(cited)


def test_markup_in_a_report_stays_text(page):
    findings = 'Large <b>right</b> pneumothorax <img src=x onerror="alert(1)"><script>x()</script>.'
    page.locator("textarea").fill(findings)
    page.locator("textarea").press("Control+Enter")
    expect(model(page, "Champion").locator(".findings")).to_have_text(findings)
    expect(page.locator("main :is(b, img, script)")).to_have_count(0)


def test_a_report_without_findings_is_explained(page):
    page.locator("textarea").fill("IMPRESSION: Clear.")
    page.get_by_role("button").click()
    expect(page.get_by_role("status")).to_have_text("No draft: no findings")


def test_the_history_leads_to_lineage_evaluation_and_the_api(page):
    rows = page.locator("#history tbody tr")
    expect(rows).to_contain_text(["awaits approval", "promoted"])
    expect(page.get_by_role("img", name="Scores by version")).to_be_visible()
    for link, shown in (
        ("lineage", "radsum-summarizer-narrative"),
        ("evaluation", "ROUGE-L"),
        ("API", "POST /summarize"),
    ):
        page.get_by_role("link", name=link).first.click()
        expect(page.locator("body")).to_contain_text(shown)
        page.go_back()
