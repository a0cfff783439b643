from radsum.evaluation.baselines import by_source, constant, nearest, seen
from radsum.evaluation.overlap import overlap
from radsum.report import Report


def reports(*pairs):
    return [Report(str(row), findings, "", text) for row, (findings, text) in enumerate(pairs)]


TRAINING = {
    "chest": reports(
        ("The lungs are clear.", "Fine."),
        ("The lungs are clear.", "All well."),
        ("The lungs are clear!", "All well."),
        ("The heart is large.", "Cardiomegaly."),
    ),
    "head": reports(("The ventricles are small.", "Small ventricles.")),
}


def test_constant_is_the_commonest_wording_whatever_its_spelling():
    known = reports(*(("", text) for text in ("A.", "A.", "b", "B.", "B.")))
    assert constant(known, known[:2]) == ["B.", "B."]


def test_nearest_weighs_rare_words_and_takes_a_templates_commonest_impression():
    asked = reports(("The heart.", ""), ("Clear lungs.", "")) * 50
    assert nearest(TRAINING["chest"], asked) == ["Cardiomegaly.", "All well."] * 50


def test_a_baseline_learns_from_the_reports_own_source_or_else_from_all():
    asked = reports(("The heart is large.", "")) * 3
    assert by_source(nearest, TRAINING, asked, ["head", "chest", "unknown"]) == [
        "Small ventricles.",
        "Cardiomegaly.",
        "Cardiomegaly.",
    ]


def test_findings_are_seen_if_they_match_word_for_word():
    asked = reports(("the LUNGS are clear", ""), ("The lungs are not clear.", ""))
    assert seen(TRAINING, asked) == [True, False]


def test_a_report_is_trained_on_by_its_patient_or_its_id_with_its_findings():
    training = [Report("1", "Template."), Report("2", "Old.", patient_id="p")]
    asked = [
        Report("1", "Template."),
        Report("9", "Template."),
        Report("1", "Another site's report."),
        Report("3", "New.", patient_id="p"),
    ]
    assert overlap(asked, training).trained == {0, 3}


def test_a_twin_is_told_from_a_template():
    rare, usual, stock = (
        "A 9 mm nodule. Heart normal.",
        "Lungs clear. Heart normal.",
        "All is well.",
    )
    texts = [rare, usual, "Lungs clear. Old fracture.", stock, stock, stock]
    training = [Report(f"t{row}", text) for row, text in enumerate(texts)]
    asked = [Report("1", rare.upper()), Report("2", usual), Report("3", stock), Report("4", "New.")]
    assert overlap(asked, training) == (set(), {0})
