"""Parts that continue from the champion's, week after week."""

import json
from dataclasses import replace

import pytest
from registry_kit import (
    SETTINGS,
    copy_of,
    ensemble,
    home_with,
    offer,
    part,
    patient,
    prepare,
    radsum,
)
from sites import marked_reports, write_reports

from radsum.data.dataset import Split, load_split
from radsum.promotion.audit import audit
from radsum.promotion.gate.data import overlap_with_training
from radsum.registry import models
from radsum.registry.ledger import current_state
from radsum.registry.lineage.people import look_up
from radsum.registry.store import Store
from radsum.runs.run import finish_run, start_run

WEEKS = "klmno"
A, B = "radsum-summarizer-a", "radsum-summarizer-b"


@pytest.fixture(scope="module")
def chain(tmp_path_factory, empty_database):
    """Each week has one patient of its own. Source b branches from a's part in week 2."""
    with home_with(empty_database, tmp_path_factory.mktemp("chain")) as home:
        run = start_run(SETTINGS)
        a, b = part(run, "radsum-pretrained", "pretrained"), None
        for week in WEEKS:
            dataset = prepare(run, week, tested="t")
            a = part(run, A, f"a{week}", trained_on=[dataset.sources["a"].train], parents=[a])
            if week != WEEKS[0]:
                b = part(run, B, f"b{week}", parents=[b or a])
            offer(ensemble(run, week, [each for each in (a, b) if each], dataset))
        finish_run(run, None)
    return home


@pytest.fixture
def store(chain, tmp_path, monkeypatch):
    return copy_of(chain, tmp_path, monkeypatch)


def short(versions):
    return {f"{each.name.rpartition('-')[2]}{each.version}" for each in versions}


def first_snapshot(store):
    return models.record_of(store, models.resolve(store, 1, A)).trained_on[0]


def test_gc_frees_earlier_weights_and_every_question_still_has_its_answer(store):
    champion = models.champion(store)
    assert short(current_state(store).parts) == {"a5", "b4", "pretrained1"}
    assert radsum("gc", "--keep-days=0", "--yes").exit_code == 0
    freed = [each for each in models.versions(store) if models.FREED_TAG in each.tags]
    assert short(freed) == {"a1", "a2", "a3", "a4", "b1", "b2", "b3"}
    assert audit(store).mismatches == []

    oldest = list(load_split(store.workspace, first_snapshot(store)))
    assert overlap_with_training(store, champion, oldest).trained == {0}
    learned = look_up(store, [("patient", patient("m"))]).versions
    assert short(learned) == {"a3", "a4", "a5", "ensemble3", "ensemble4", "ensemble5"}
    radsum("exclude", "--patient", patient("l"))
    assert models.must_retrain(store, models.champion(store, B))
    assert not models.must_retrain(store, models.resolve(store, 1))

    assert radsum("rollback", "--to", 1).exit_code == 0
    assert (models.fetch(store, models.champion(store)) / "weights.bin").read_text() == "k"
    assert models.is_freed(store, models.champion(store, A))
    assert audit(store).mismatches == []


def test_the_audit_names_a_lost_ancestor_or_its_lost_snapshot(store):
    snapshot = first_snapshot(store).digest
    store.workspace.delete(f"blobs/{snapshot}")
    assert f"snapshot {snapshot[:12]} was removed" in " ".join(audit(store).mismatches)
    store.client.delete_model_version(A, "3")
    lost = f"{A} version 4: it was made from {A} version 3, which MLflow no longer has."
    assert lost in audit(Store.open()).mismatches


def test_the_views_give_each_earlier_version_one_line(store, tmp_path):
    radsum("lineage", "--html", tmp_path / "page.html")
    page, tree = (tmp_path / "page.html").read_text(), radsum("lineage").stdout
    for view in (page, tree, radsum("lineage", "--card").stdout):
        # The ensemble, its two parts, the part that b branched from, and the pretrained model.
        assert (view.count("digest of its files"), view.count("continued from")) == (5, 6)
    assert f"{A} version 2 (as above)" in tree
    assert "version 4, after 3 earlier" in page
    assert len(json.loads(radsum("lineage", "--json").stdout)["ancestors"]) == 10


def test_asking_about_every_version_reads_each_record_once(store, monkeypatch):
    refs, asked, record_of = list(map(models.ref_of, models.versions(store))), [], models.record_of
    monkeypatch.setattr(models, "record_of", lambda s, ref: asked.append(ref) or record_of(s, ref))
    assert models.learners(store, refs, {"nobody"}) == {}
    assert len(asked) == len(refs) == 15


def test_a_twin_that_is_in_every_weeks_split_is_not_taken_for_a_template(store, tmp_path):
    run, reports, parents = start_run(SETTINGS), list(marked_reports("narrative", 4)), []
    for count in range(1, 5):
        digest = store.workspace.put_file(write_reports(tmp_path / "split", reports[:count]))
        split = Split(digest=digest, count=count)
        parents = [part(run, "radsum-router", f"{count}", trained_on=[split], parents=parents)]
    twin = replace(reports[0], id="another", patient_id="")
    assert overlap_with_training(store, *parents, [twin]).twins == {0}
