import pytest
import torch
from tiny import ENCODER_SHAPE, tiny_bert, tiny_roberta
from transformers import AutoModel, AutoTokenizer

from radsum.errors import InputError
from radsum.evaluation.metrics import bertscore, radgraph
from radsum.evaluation.preflight import check_scoring
from radsum.evaluation.settings import BertScoreSettings, EvaluationSettings

PAIRS = [
    ("Small left pleural effusion.", "Large right pneumothorax, with a rib fracture."),
    ("Negative for fracture.", "Small left pleural effusion."),
    ("Small left pleural effusion.", "Negative for fracture."),
]


@pytest.fixture(scope="module", params=[tiny_bert, tiny_roberta])
def settings(request, tmp_path_factory):
    return BertScoreSettings(encoder=str(request.param(tmp_path_factory.mktemp("e"))), layer=1)


def by_definition(encoder, reference, output):
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    first, second = (
        model(**tokenizer(f" {text}", return_tensors="pt")).last_hidden_state[0].detach()
        for text in (reference, output)
    )

    def matched(ours, theirs):
        best = [torch.cosine_similarity(token, theirs).max() for token in ours[1:-1]]
        return float(sum(best) / len(best))

    return 2 / (1 / matched(first, second) + 1 / matched(second, first))


def test_batched_scores_equal_the_definition_and_each_text_is_embedded_once(settings, monkeypatch):
    monkeypatch.setattr(bertscore, "_PAIRS_AT_ONCE", 1)
    scorer, embedded = bertscore.BertScore(settings), []
    scorer._encoder.register_forward_hook(lambda _, __, out: embedded.append(len(out[0])))
    expected = [by_definition(settings.encoder, *pair) for pair in PAIRS]
    assert scorer.score(PAIRS) == pytest.approx(expected, abs=1e-5)
    assert sum(embedded) == 3
    assert settings.encoder in scorer.signature


@pytest.mark.parametrize("tiny", [tiny_bert, tiny_roberta])
def test_the_layers_above_the_scored_one_are_not_run(tiny, tmp_path, monkeypatch):
    monkeypatch.setitem(ENCODER_SHAPE, "num_hidden_layers", 2)
    encoder = str(tiny(tmp_path))
    cut, whole = (bertscore.BertScore(BertScoreSettings(encoder=encoder, layer=n)) for n in (1, 2))
    whole._layer = 1
    assert cut._encoder.num_parameters() < whole._encoder.num_parameters()
    assert cut.score(PAIRS) == whole.score(PAIRS)


def test_equal_empty_and_overlong_texts(settings):
    long = "effusion " * 2000
    pairs = [("Fracture.", "Fracture."), ("Fracture.", " "), (long, long)]
    assert bertscore.BertScore(settings).score(pairs) == pytest.approx([1, 0, 1], abs=1e-5)


def test_a_layer_that_the_encoder_lacks_is_refused(settings):
    with pytest.raises(InputError, match=r"layer is 5, but .* has 1 layers"):
        check_scoring(EvaluationSettings(bertscore=BertScoreSettings(encoder=settings.encoder)))


def test_radgraph_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(radgraph, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[radgraph\]"):
        check_scoring(EvaluationSettings(bertscore={"enabled": False}, radgraph=True))
