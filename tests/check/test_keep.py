import pytest

from radsum.inference.passages import Passage
from radsum.inference.read import Reading
from radsum.inference.split import Sentence
from radsum.inference.verify.keep import keeps


@pytest.mark.parametrize(
    ("finding", "branch"),
    [
        ("occlusion of the left internal carotid artery", "internal "),
        ("severe stenosis of the left main coronary artery", "main "),
        ("thrombus in the right deep femoral vein", "deep "),
        ("dissection of the left common iliac artery", "common "),
    ],
)
def test_a_line_must_keep_the_word_that_names_a_branch(finding, branch):
    passage = Passage(Sentence(0, 0, f"There is {finding}."), Reading(0, 1, 1, 0, 0, 0))
    assert keeps(finding, passage)
    assert not keeps(finding.replace(branch, ""), passage)
