"""The reader's and the writer's examples."""

import pytest

from radsum.errors import InputError
from radsum.inference.passages import Passage
from radsum.inference.read import HEADS, Reading
from radsum.inference.split import Sentence
from radsum.inference.verify.keep import keeps
from radsum.report import Report
from radsum.training.examples.alignment import reported
from radsum.training.examples.load import LABELS, Example, bundled_examples, team_examples
from radsum.training.examples.targets import source_rows

OWN = [Example("FTT of the SSP, retracted.", "significant"), Example("No FTT.", "normal")]


@pytest.mark.parametrize(
    "text",
    [
        'sentence,label\n"FTT of the SSP, retracted.",significant\nNo FTT.,normal\n',
        "\ufeffLabel;Sentence\r\nSignificant;FTT of the SSP, retracted.\r\n;\r\nNORMAL;No FTT.\r\n",
        "Our examples\n\nsentence\tlabel\nFTT of the SSP, retracted.\tsignificant\nNo FTT.\tnormal",
    ],
)
def test_a_teams_examples_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "own.csv").write_bytes(text.encode())
    assert team_examples(str(tmp_path / "own.csv")) == OWN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"sentence,label\nzqx fine,normal\nzqx odd,bad\n", "row 3"),
        (b"sentence,label\nzqx, unquoted,normal\n", "row 2"),
        (b"text,class\nzqx,normal\n", "the columns sentence and label"),
        (b"sentence,label\n", "no examples"),
        ("sentence,label\nzqx é,normal\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_bad_examples_are_refused_without_being_quoted(tmp_path, content, cause):
    (tmp_path / "own.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        team_examples(str(tmp_path / "own.csv"))
    assert "own.csv" in str(error.value)
    assert "zqx" not in str(error.value)


def test_the_held_out_examples_have_every_label_and_none_is_trained_on():
    training, held_out = bundled_examples()
    assert {each.label for each in held_out} == set(LABELS)
    assert not {each.sentence for each in training} & {each.sentence for each in held_out}


def test_the_writer_is_taught_lines_that_keep_their_findings():
    pairs = [each for each in bundled_examples()[0] if each.line]
    significant = Reading(0, 1, 1, 0, 0, 0)
    kept = [keeps(e.line, Passage(Sentence(0, 0, e.sentence), significant)) for e in pairs]
    assert sum(kept) > 0.85 * len(pairs) > 1000


def test_an_impression_shows_which_sentences_were_reported():
    sentences = ["The heart is enlarged.", "No effusion.", "Old rib fracture.", "Left lung mass."]
    impression = "1. Mass in the left lung. 2. Cardiomegaly. 3. No effusion."
    assert reported(sentences, impression) == [True, False, False, True]


def test_a_normal_impression_never_teaches_that_a_named_finding_is_normal():
    report = Report("", "Lungs are clear. Small left pneumothorax.", impression="Normal chest.")
    ((text, answers),) = source_rows([report], 10, 0)
    assert text.endswith("Lungs are clear.")
    assert answers[HEADS.index("abnormal")] == 0
