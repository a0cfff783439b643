"""The page, in headless Chromium."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from servers import Scripted, promote_second, serving_here

from radsum.server.examples import CT_FINDINGS

CT = f"HISTORY: Fall.\nFINDINGS:\n{CT_FINDINGS}\nIMPRESSION: To follow.\nSigned by Dr. X"


@pytest.fixture
def page(visit, server):
    return visit(server)


def model(page, alias):
    return page.get_by_role("region", name=alias)


def draft(page, text=CT):
    page.locator("textarea").fill(text)
    page.locator("textarea").press("Control+Enter")
    return page.get_by_role("status")


def span(text, **more):
    start = CT_FINDINGS.index(text)
    return {"start": start, "end": start + len(text), "text": text, **more}


def candidate(text, score, chosen=False):
    return {
        "text": text,
        "proposed": text,
        "score": score,
        "added": 0,
        "dropped": 0,
        "chosen": chosen,
    }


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
    expect(champion.locator("tbody td").first).to_contain_text(f"Chosen: {row['impression']}")
    page.locator("textarea").press("x")
    expect(champion).to_have_count(0)


def test_the_keyboard_reaches_a_sentences_evidence(page):
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(
        "\N{LUNGS} Heart size is normal. There is a large right pneumothorax."
    )
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    sentences = model(page, "Champion").locator(".impression li")
    expect(sentences.first).to_be_visible()
    for sentence in sentences.all_inner_texts():
        page.keyboard.press("Tab")
        if "pneumothorax" in sentence:
            break
    cited = re.compile(r"^There is a large right pneumothorax\.?$")
    expect(page.locator("mark.active").last).to_have_text(cited)


def test_markup_in_a_report_or_a_draft_stays_text(visit, steered):
    markup = '<b>Large</b> <img src=x onerror="alert(1)"><script>x()</script>'
    review = [{"start": 0, "end": 5, "text": markup, "reason": "doubtful"}]
    bundle = Scripted(markup, review=review, candidates=[candidate(markup, 1, chosen=True)])
    steered.follower.models = {"champion": bundle.loaded()}
    page = visit(steered)
    draft(page, f"HISTORY: {markup}\nFINDINGS: Large <u right> pneumothorax.")
    for part in (".impression", ".review", ".candidates", "[aria-label='Set aside']"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("main :is(b, u, img, script)")).to_have_count(0)


def test_a_report_without_findings_is_explained(page):
    page.locator("textarea").fill("IMPRESSION: Clear.")
    page.get_by_role("button").click()
    expect(page.get_by_role("status")).to_have_text("No draft: no findings")


def test_the_sample_list_replaces_a_pasted_report_only_when_asked(page):
    report, samples = page.locator("textarea"), page.get_by_label("Synthetic sample")
    expect(samples.locator("option").nth(1)).to_be_attached()
    report.fill(CT)
    for key in ("Tab", "ArrowDown", "Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(report).to_have_value(CT)
    page.get_by_role("button", name="Replace my report").click()
    expect(report).to_have_value(samples.input_value())
    page.keyboard.press("ArrowDown")
    expect(report).to_have_value(samples.input_value())
    expect(model(page, "Champion")).to_be_visible()


def test_two_drafts_are_compared_and_nothing_is_hidden(visit, steered):
    best, worse = "Large right pneumothorax.", "Right pneumothorax."
    champion = Scripted(
        best,
        observations={"Pneumothorax": "positive", "No Finding": "negative"},
        review=[span("8 mm simple cyst.", reason="left out")],
        candidates=[
            *(candidate(text, 0.2) for text in (worse, "Collapse.", worse)),
            candidate(best, 0.5),
            candidate(best, 0.5, chosen=True),
        ],
    )
    other = Scripted("Large left pneumothorax.", candidates=[candidate(worse, 0, chosen=True)])
    steered.follower.models = {
        "champion": champion.loaded(warning="Retrain it."),
        "challenger": other.loaded(2, "beam"),
    }
    page = visit(steered, viewport={"width": 390, "height": 800})
    expect(draft(page)).to_contain_text("The drafts differ.")
    expect(page.locator("ins")).to_have_text(["right", "left"])
    card = model(page, "Champion")
    assert card.locator(".findings").inner_text() == CT_FINDINGS
    expect(card).to_contain_text("Retrain it.")
    expect(card.locator(".observations li")).to_have_text(["Pneumothorax: present"])
    expect(card.locator("td:first-child")).to_have_text([f"Chosen: {best}", worse, "Collapse."])
    expect(card).to_contain_text("expected ROUGE")
    expect(model(page, "Challenger").locator("th")).to_have_text(["Impression"])
    card.locator(".review li").focus()
    expect(page.locator("mark.active")).to_have_text("8 mm simple cyst.")
    expect(model(page, "Set aside").locator(".lines")).to_contain_text(["Fall.", "Dr. X"])
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    unread = Scripted(error="no readable finding")
    for pair, outcome in (
        ((champion, champion), "The drafts are the same."),
        ((champion, Scripted(best)), "but not what is to review"),
        ((champion, unread), "only one of them drafts"),
        ((unread, unread), "No draft: no readable finding"),
    ):
        steered.follower.models = {"champion": pair[0].loaded(), "challenger": pair[1].loaded(2)}
        expect(draft(page)).to_contain_text(outcome)


def test_no_champion_a_full_queue_and_an_outage_are_explained(visit, steered):
    page, bundle = visit(steered), Scripted("Normal.")
    expect(draft(page)).to_contain_text("No model is loaded yet.")
    expect(page.locator("#history")).to_contain_text("no versions yet")
    steered.follower.models = {"challenger": bundle.loaded()}
    expect(draft(page)).to_contain_text("No champion is loaded")
    expect(model(page, "Challenger")).to_contain_text("Normal.")

    steered.follower.models = {"champion": bundle.loaded()}
    with ExitStack() as clients:
        clients.callback(bundle.release.set)
        for _ in range(8):
            clients.enter_context(steered.send([{"findings": "HOLD"}] * 5))
        steered.wait_for_pending(40)
        expect(draft(page)).to_have_text("No draft: The queue is full; try again.")
    steered.wait_for_pending(0)
    expect(draft(page)).to_contain_text("Drafted.")

    page.route("**/inspect", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    expect(draft(page)).to_contain_text("The server gave no answer (HTTP 502)")
    page.route("**/inspect", lambda route: route.abort("connectionrefused"))
    expect(draft(page)).to_contain_text("The server can't be reached")
    expect(page.locator("textarea")).to_have_value(CT)


def test_the_page_follows_a_promotion_behind_a_token(visit, site, tmp_path):
    store, token = site.store(), "a-token-for-this-test"
    with serving_here(store, tmp_path, token=token) as server:
        server.follower.refresh()
        page = visit(server, http_credentials={"username": "anyone", "password": token})
        titles, newest = page.locator(".cards h2"), page.locator("#history .badge").first
        expect(newest).to_have_text("challenger")
        promote_second(store)
        draft(page)  # The ledger has changed, and the server has yet to follow.
        expect(titles).to_have_text(["Champion, version 1", "Challenger, version 2"])
        server.follower.refresh()
        expect(draft(page)).to_contain_text("no challenger")
        expect(titles).to_have_text(["Champion, version 2"])
        expect(newest).to_contain_text("champion")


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
