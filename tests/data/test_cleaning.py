import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsum.cleaning import clean_text


@pytest.mark.parametrize(
    "text",
    [
        "No effusion.\nRight pneumothorax.",
        "No effusion\nRight pneumothorax.",
        "no effusion\nright pneumothorax",
        "LIVER:\nnormal.\nSPLEEN: Enlarged.",
        "Pneumothorax: No\nLarge effusion.",
        "Dissection, type A\nPericardial effusion.",
        "1. Effusion and\n2. Pneumothorax.",
    ],
)
@pytest.mark.parametrize("spelt", ["\n", "\r\n", "\n\n", "\\n", "\\r\\n", "<br>", "<BR />"])
def test_a_break_that_may_end_a_statement_or_heading_stays(text, spelt):
    assert clean_text(text.replace("\n", spelt)) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("No pleural\neffusion.", "No pleural effusion."),
        ("No evidence of\n\nKerley lines.", "No evidence of Kerley lines."),
        ("No effusion\n\nright pneumothorax.", "No effusion\nright pneumothorax."),
        ("No effusion\tRight pneumothorax.", "No effusion\nRight pneumothorax."),
        ("Pneumothorax\tNone\tEffusion\tNo", "Pneumothorax None\nEffusion No"),
        ("1.\tLiver:\tEnlarged, to\t19 cm.", "1. Liver: Enlarged, to 19 cm."),
        ("Left\\right and L4\\L5.", "Left\\right and L4\\L5."),
    ],
)
def test_wrapped_lines_are_joined_and_tabs_part_only_statements(text, cleaned):
    assert clean_text(text) == cleaned


def test_a_program_s_wrapping_is_undone_after_a_full_stop_too():
    text = "The heart is normal in size and the lungs are clear. " * 4 + "No effusion."
    for width in range(60, 90):
        assert clean_text(textwrap.fill(text.lower(), width)) == text.lower()


_PIECES = ("No", "effusion", "of", "LIVER", ":", ".", ",", " ", " ", "\n", "\n\n", "\t", "1. ")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join))
def test_only_white_space_changes(text):
    assert clean_text(text).split() == text.split()
