"""The quick tests before the search for identifiers must never hide one."""

import random

from radsum.data.cells import identifiers

PIECES = (
    *("The nodule is unchanged from before", "recall", "call", "Extension", "patient id number"),
    *("MRN", "12.50", "mm", "555", "0134", "(555)", "+44", "20", "1", "AB12345", "31415926"),
)


def test_they_mask_what_the_whole_search_would():
    rng, masked = random.Random(0), 0
    for _ in range(3000):
        words = (rng.choice(PIECES) + rng.choice(" - .:\n") for _ in range(rng.randint(1, 12)))
        text = "".join(words) + " 10.25"
        expected = identifiers._NUMBERS.sub(identifiers._masked, text)
        assert identifiers.mask_identifiers(text) == expected
        masked += expected != text
    assert masked > 500
