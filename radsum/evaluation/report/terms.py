"""What each score and stage means, for someone who reads a page and not the docs."""

SCORES = {
    "rouge1": "The overlap of single words with the radiologist's impression, from 0 to 1.",
    "rouge2": "The same for pairs of words.",
    "rougeL": "How much of its wording a draft shares with the radiologist's impression, in the "
    "same order, from 0 to 1.",
    "bleu": "The share of the drafts' phrases that the radiologists also wrote, with a penalty for "
    "being too short.",
    "bertscore": "Likeness of meaning, as a language model sees it. Even unrelated texts score "
    "high, so only differences matter.",
    "radgraph": "Agreement on the findings and their relations, as RadGraph reads them.",
    "factual_f1": "Agreement with the radiologist on six chest conditions and No Finding, as the "
    "labeler reads both: the mean of their F1 scores.",
    "chexbert_f1": "The same as Factual F1, with Edema in place of Lung Lesion.",
    "harmonic_mean": "Of ROUGE-L, BLEU, the F1 scores and BERTScore, if it was computed.",
    "omitted": "Of the findings that both the report and the radiologist's impression state, the "
    "share that the drafts lack. Minor findings count as much as urgent ones.",
    "unsupported": "Of the findings that the drafts state, the share that neither the report nor "
    "the radiologist's impression has.",
    "omitted_conditions": "The share omitted, counting only the 13 chest conditions.",
    "unsupported_conditions": "Of the chest conditions that the drafts state, the share that the "
    "report's findings don't support.",
    "length_ratio": "The drafts' words over the radiologists'. Near 1 is best.",
}

STAGES = {
    "beam": "The summarizer's own first choice.",
    "far": "The candidate that FAR, which matches predicted observations, would choose, unchecked.",
    "reranked": "The candidate that the version's re-ranker would choose, unchecked.",
    "checked": "The chosen draft, after it was checked against the findings.",
    "cleaned": "The same without list numbers.",
}
