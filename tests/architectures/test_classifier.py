import pytest
import torch
from tiny import tiny_bert, tiny_roberta
from transformers import AutoModel

from radsum.training.architectures.classifier import LabelledTexts, TextClassifier


@pytest.mark.parametrize("family", [tiny_bert, tiny_roberta])
def test_texts_end_to_end_get_the_logits_that_the_plain_encoder_gives_each(tmp_path, family):
    folder, lengths = family(tmp_path), [5, 1, 40, 18]
    tokens = torch.randint(5, 100, (sum(lengths),), generator=torch.Generator().manual_seed(0))
    classifier = TextClassifier(folder, 3, None, dropout=0)
    _, logits = classifier(LabelledTexts(tokens, lengths, torch.zeros(4, dtype=torch.int64)))
    plain = AutoModel.from_pretrained(folder, dtype=torch.float32)
    firsts = [plain(each[None]).last_hidden_state[0, 0] for each in tokens.split(lengths)]
    torch.testing.assert_close(logits, classifier.head(torch.stack(firsts)))
