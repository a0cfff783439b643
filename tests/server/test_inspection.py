import random

import pytest

from radsum.server.models.inspection import differences, set_aside


def marked(one, other):
    return [
        [draft[each.sentence][each.start : each.end] for each in found]
        for draft, found in zip((one, other), differences(one, other), strict=True)
    ]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (["Small left effusion."], ["Large right effusion."], [["Small left"], ["Large right"]]),
        (["Edema.", "Cyst."], ["Cyst.", "Edema."], [[], []]),
        (["Left rib fracture."], ["Left rib fracture.", "No edema."], [[], ["No edema."]]),
        (["Left cyst.", "Right mass."], [], [["Left cyst.", "Right mass."], []]),
    ],
)
def test_the_words_that_differ_are_marked(one, other, expected):
    assert marked(one, other) == expected


def test_what_is_left_unmarked_is_the_same_in_both():
    chance, words = random.Random(0), ["no", "left", "right", "cyst", "mass"]
    for _ in range(200):
        drafts = [[" ".join(chance.choices(words, k=chance.randint(1, 6)))] for _ in range(2)]
        rests = []
        for (text,), found in zip(drafts, differences(*drafts), strict=True):
            for each in reversed(found):
                text = text[: each.start] + text[each.end :]
            rests.append(text.split())
        assert rests[0] == rests[1]


@pytest.mark.parametrize(
    ("text", "findings", "rest"),
    [
        ("**FINDINGS:** No mass.", "No mass.", []),
        ("History: mass.\nNo mass. Cyst.\nBy me", "No mass. Cyst.", ["History: mass.", "By me"]),
        ("Note: Large mass.\nThe lungs are clear.", "The lungs are clear.\nLarge mass.", ["Note:"]),
    ],
)
def test_all_that_is_not_in_the_findings_is_shown(text, findings, rest):
    assert set_aside(text, findings) == rest
