"""The review page and the history, in headless Chromium, behind a token."""

import re
import shlex
import shutil

import pytest
from decided import REASON, decide_on_six_versions
from duties import succeeds
from playwright.sync_api import expect
from recording import record
from released_store import RELEASED, unpack
from servers import serving_here
from sites import MARKER, marked_reports, write_reports

from radsum.errors import RadsumError
from radsum.registry.ledger import Ledger
from radsum.registry.lineage.checks import ScoreCheck
from radsum.registry.store import Store
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import start_run
from radsum.steps.prepare import prepare

TOKEN = "a-token-for-this-test"
SIGNED_IN = {"http_credentials": {"username": "anyone", "password": TOKEN}}
BEARER = {"headers": {"authorization": f"Bearer {TOKEN}"}}


@pytest.fixture(scope="module")
def decided_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decided")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("RADSUM_HOME", str(folder / "home"))
        decide_on_six_versions(folder, monkeypatch)
    return folder / "home"


@pytest.fixture
def store(decided_home, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(shutil.copytree(decided_home, tmp_path / "home")))
    return Store.open()


@pytest.fixture
def guarded(store, tmp_path):
    with serving_here(store, tmp_path, token=TOKEN) as server:
        yield server


@pytest.fixture
def review(visit, guarded):
    return lambda version: visit(guarded, f"/versions/{version}", **SIGNED_IN)


def section(page, name):
    return page.get_by_role("region", name=name)


def cells(page, table, row):
    rows = page.get_by_role("table", name=table, exact=True).first.get_by_role("row", name=row)
    return [text.strip() for text in rows.first.locator("td").all_inner_texts()]


def differing(page):
    page.get_by_role("button", name="Show the differing reports").click()
    return page.get_by_role("status")


def test_the_history_tells_each_fate_and_the_pages_link_to_each_other(visit, guarded):
    page = visit(guarded, **SIGNED_IN)
    expect(page.locator("#history .badge")).to_have_text(
        [
            *("challenger", "superseded", "champion", "forced", "rejected", "rolled back"),
            *("replaced", "must retrain"),
        ]
    )
    expect(page.get_by_text("awaits approval")).to_have_count(1)
    for link, title in (
        ("Review version 6", "Review of version 6"),
        ("Evaluation", "Evaluation of version 6"),
        ("Lineage", "Lineage of radsum-ensemble version 6"),
        ("Review", "Review of version 6"),
        ("version 4", "Review of version 4"),
        ("All versions", "radsum"),
    ):
        page.get_by_role("link", name=link, exact=True).first.click()
        expect(page).to_have_title(title)


def test_a_challenger_is_judged_from_its_page_and_approved_with_its_command(review, store):
    page = review(6)
    expect(section(page, "Verdict")).to_contain_text("It passed the gate, and awaits approval.")
    expect(section(page, "Is it better?")).to_contain_text(re.compile("Clearly better:.*ROUGE-L"))
    assert cells(page, "Data", "narrative") == ["30 → 36", "30 the same", "12 the same"]
    assert cells(page, "Settings", "promotion.max_length_ratio") == ["2.25", "1.5"]
    expect(page.get_by_role("table", name="Settings").locator("tbody tr")).to_have_count(2)

    checks = {each.name: each.numbers for each in Ledger.read(store).entries[-1].verdict.checks}
    for score, sign in (("ROUGE-L", 1), ("Omitted", -1)):
        found = checks[f"{score} on all reports, against the champion"]
        ours, theirs = found["candidate"], found["rival"]
        worst, allowed = (-sign * found[name] for name in ("worst_loss", "margin"))
        shown = f"{ours:.3f}|{theirs:.3f}|{ours - theirs:+.3f} better|{worst:+.3f}|{allowed:+.3f}"
        signed = shown.replace("-", "\N{MINUS SIGN}").split("|")
        assert cells(page, "On all reports", score) == [*signed, "passed"]
    for source in ("structured", "narrative"):
        page.get_by_text(f"On source {source}").first.click()
        assert cells(page, f"On source {source}", "ROUGE-L")[-1] == "passed"

    succeeds(*shlex.split(page.locator(".command").inner_text())[1:])
    page.reload()
    expect(section(page, "Verdict").locator(".badge")).to_have_text(["champion"])
    expect(section(page, "Verdict")).to_contain_text("was approved by")
    expect(page.locator(".command")).to_contain_text("radsum rollback --to 4")


def test_every_check_is_shown_and_a_change_has_its_scores_direction(guarded, store):
    verdict = Ledger.read(store).entries[4].verdict
    page = guarded.get(f"/versions/{verdict.candidate.version}", **BEARER).text
    assert len(re.findall('class="badge bad">failed<', page)) == len(verdict.failures) > 20
    assert len(re.findall('">(?:failed|passed|too few to tell)<', page)) == len(verdict.checks)
    for check in (each for each in verdict.checks if "worst_loss" in each.numbers):
        compared = ScoreCheck.of(check)
        assert -compared.sign * compared.change <= check.numbers["worst_loss"] + 1e-9, check.name


@pytest.mark.parametrize(
    ("version", "badges", "says", "command"),
    [
        (1, ["replaced", "must retrain"], "has since been excluded", "radsum run"),
        (2, ["rolled back"], "rolled back to version 1 by approver", "radsum promote 2 --reason"),
        (3, ["rejected"], "Failed: safety cases", "radsum promote 3 --force"),
        (4, ["champion", "forced"], REASON, None),  # Neither earlier champion is fit to return.
        (5, ["superseded"], "version 6 took its place", "radsum promote 5 --reason"),
    ],
)
def test_each_fate_has_its_verdict_and_its_command(review, version, badges, says, command):
    page = review(version)
    expect(section(page, "Verdict").locator(".badge")).to_have_text(badges)
    expect(section(page, "Verdict")).to_contain_text(says)
    expect(page.locator(".command")).to_contain_text([command] if command else [])
    is_automatic = "Promoted automatically" in section(page, "Decisions").inner_text()
    assert is_automatic == (version <= 2)


def test_the_differing_reports_come_only_when_asked_for_and_are_never_kept(
    review, guarded, store, capfd
):
    stored = store.workspace.scan("")
    page = review(6)
    assert MARKER not in page.content()
    expect(differing(page)).to_contain_text(re.compile(r"differ on \d+ of 52 .* its worst 20"))
    worst = page.locator("#reports .card").first
    expect(worst.get_by_role("heading")).to_contain_text(
        ["Findings", "The radiologist", "Version 4", "Version 6"]
    )
    expect(worst.locator("ins").last).to_be_visible()

    reply = guarded.get("/versions/6/differences", **BEARER)
    assert reply.headers["cache-control"] == "no-store"
    assert MARKER in reply.text
    for path in ("6", "6/differences", "6/evaluation", "6/lineage"):
        assert guarded.get(f"/versions/{path}").status_code == 401
    for path in ("1/differences", "7", "7/differences"):
        assert guarded.get(f"/versions/{path}", **BEARER).status_code == 404
    assert store.workspace.scan("") == stored
    assert MARKER not in "".join(capfd.readouterr())


def test_a_server_with_no_token_shows_no_stored_report(store, tmp_path):
    with serving_here(store, tmp_path) as server:
        reply = server.get("/versions/6/differences")
    assert reply.status_code == 403
    assert MARKER not in reply.text


def test_feedback_is_shown_once_a_run_has_measured_it(review, store, tmp_path, monkeypatch):
    monkeypatch.setattr("radsum.steps.prepare.champion_drift", lambda *_: None)  # It has no router.
    page = review(6)
    expect(section(page, "What radiologists made")).to_contain_text("No run has measured this")
    reports = list(marked_reports("structured", 120, 7))
    shown, control = reports[:20], reports[20:30]
    record(store, [(r, r.impression if n % 4 else "Other.") for n, r in enumerate(shown)], 4)
    record(store, [(each, "Other.") for each in control], 4, control=True)
    record(store, [(each, each.impression) for each in control], 6, shadow=True)
    sources = {"new": str(write_reports(tmp_path / "signed.jsonl", reports))}
    prepare(start_run(RunSettings(data={"sources": sources})))

    page.reload()
    assert cells(page, "Drafts that were shown", "Version 4")[0].startswith("75.0%")
    shadow = "In the shadow, on the same control patients"
    assert cells(page, shadow, "Version 6")[0].startswith("100.0%")
    expect(section(page, "What radiologists made")).to_contain_text("Version 6 is closer")
    assert MARKER not in page.content()
    expect(section(review(5), "What radiologists made")).to_contain_text("No signed report had")


def test_a_server_that_may_read_only_the_ledger_says_so(review, store, monkeypatch):
    def only_the_ledger(method):
        def guarded(key):
            if not key.startswith("ledger/"):
                raise RadsumError("Can't use the workspace: AccessDenied.")
            return method(key)

        return guarded

    for name in ("open", "scan", "exists"):
        monkeypatch.setattr(store.workspace, name, only_the_ledger(getattr(store.workspace, name)))
    page = review(6)
    assert cells(page, "On all reports", "ROUGE-L")[-1] == "passed"
    expect(differing(page)).to_contain_text("This server can't read the test reports")
    expect(page.get_by_role("status")).to_contain_text("radsum compare 4 6")


def test_a_freed_version_is_reviewed_but_nothing_is_drafted_for_it(review, store):
    succeeds("gc", "--keep-days=0", "--yes")
    page = review(3)
    expect(section(page, "Verdict").locator(".badge")).to_have_text(["rejected", "freed"])
    expect(page.locator(".command")).to_have_count(0)
    expect(differing(page)).to_contain_text("no longer has")


@pytest.mark.parametrize(
    "path", ["", "/versions/3", "/versions/6/evaluation", "/versions/6/lineage"]
)
def test_a_page_fits_a_phone(visit, guarded, path):
    page = visit(guarded, path, viewport={"width": 390, "height": 800}, **SIGNED_IN)
    page.wait_for_selector("table", state="attached")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    heights = "all => all.map(each => each.getBoundingClientRect().height)"
    assert min(page.locator("svg text").evaluate_all(heights), default=12) >= 12


def test_versions_of_an_earlier_release_are_shown_in_todays_words(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "home"))
    unpack(RELEASED / "0.3.0.tar.xz", tmp_path / "home")
    with serving_here(Store.open(), tmp_path, token=TOKEN) as server:
        page = visit(server, "/versions/2", **SIGNED_IN)
        assert cells(page, "Settings", "ensemble.decoding.beams") == ["4", "2"]
        expect(section(page, "Verdict")).to_contain_text("Failed: enough test reports")
        expect(differing(page)).to_contain_text("22 test reports")
        page.get_by_role("link", name="Evaluation").click()
        expect(page.get_by_role("listitem").first).to_contain_text("the stage cleaned")
        expect(page.get_by_role("term")).to_contain_text(["Omitted conditions"])
        assert "omitted" not in server.get("/versions", **BEARER).json()["versions"][0]["scores"]
