from types import SimpleNamespace

from radsum.drafting import Model


def test_every_draft_has_a_review_and_a_bundles_error_is_a_refusal():
    review = [{"start": 0, "end": 5, "text": "Cyst.", "reason": "left out"}]
    rows = [
        {"id": "old", "impression": "Normal."},
        {"id": "new", "impression": "Normal.", "review": review},
        {"id": "unread", "error": "no readable finding"},
    ]
    added = {"control": False, "model_version": 7}
    model = Model(7, SimpleNamespace(summarize=lambda reports: rows))
    assert list(model.summarize([{"findings": "Cyst."}] * 3)) == [
        {"id": "old", "impression": "Normal.", "review": []} | added,
        {"id": "new", "impression": "Normal.", "review": review} | added,
        {"id": "unread", "error": "no readable finding", "model_version": 7},
    ]
