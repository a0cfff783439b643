"""`radsum evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...data.settings import ReadSettings
from ...errors import InputError
from ...evaluation.results import HEADLINE, LABELS, Evaluation, Score
from ...progress import say
from ...registry.refs import CHAMPION
from ..output import json_option, print_json, print_table
from ..pairs import parse_sets
from .data import read_options

if TYPE_CHECKING:
    from ...runs.config.settings import RunSettings

_FILE = click.Path(dir_okay=False, path_type=Path)
_SECTIONS = ("evaluation", "labeler")


@click.command()
@click.argument("path")
@click.option("--model", metavar="ALIAS|VERSION", help=f"The model to score. [default: {CHAMPION}]")
@click.option(
    "--predictions", type=_FILE, help="Score these instead: any table of id and impression."
)
@click.option("--train", metavar="PATH", help="With --predictions: reports for the baselines.")
@click.option("--html", type=_FILE, help="Also write the full report, as one page.")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="An evaluation or labeler setting, such as evaluation.bertscore.enabled=false.",
)
@read_options
@json_option
def evaluate(
    path: str,
    model: str | None,
    predictions: Path | None,
    train: str | None,
    html: Path | None,
    overrides: tuple[str, ...],
    read: ReadSettings,
    as_json: bool,
) -> None:
    """Score a model, or anyone's predictions.

    The references are the impressions in PATH.
    """
    from ...evaluation.report.page import render_page
    from ...runs.score_file import score_model, score_predictions
    from ...storage.workspace import disk_errors

    if model and predictions:
        raise InputError("Give --model or --predictions, not both.")
    if train and not predictions:
        raise InputError("--train goes with --predictions; a model knows its own training reports.")
    if html and not html.parent.is_dir():
        raise InputError(f"--html: there is no folder {html.parent}.")
    settings = _settings(path, overrides)
    if predictions:
        evaluation = score_predictions(path, predictions, train, read, settings)
    else:
        evaluation = score_model(path, model or CHAMPION, read, settings)

    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    if as_json:
        print_json(evaluation)
    else:
        _print_tables(evaluation)
    if html:
        title = f"Evaluation of {predictions.name if predictions else f'model {model or CHAMPION}'}"
        with disk_errors(html):
            html.write_text(render_page(evaluation, title), encoding="utf-8")
        say(f"Wrote {html}")


def _settings(path: str, overrides: tuple[str, ...]) -> "RunSettings":
    from ...runs.config.layers import build_settings, override_layer

    layers = [override_layer("data.sources", {"reports": path})]
    for key, value in parse_sets(overrides).items():
        if key.partition(".")[0] not in _SECTIONS:
            raise InputError(f"--set {key}: only evaluation and labeler settings apply here.")
        layers.append(override_layer(key, value))
    return build_settings(layers)


def _print_tables(evaluation: Evaluation) -> None:
    overall, subject = evaluation.groups[0], evaluation.subject
    others = [name for name in overall.systems if name != subject]
    print_table(
        f"Scores on {overall.reports} reports",
        ["", subject, "interval", *others],
        [
            [
                LABELS[name],
                _value(score := overall.systems[subject].get(name)),
                score and f"{score.low:.3f} to {score.high:.3f}",
                *(_value(overall.systems[other].get(name)) for other in others),
            ]
            for name in evaluation.metric_names()
        ],
    )
    print_table(
        "By group",
        ["", "Reports", *(LABELS[name] for name in HEADLINE)],
        [
            [
                f"{group.kind}: {group.name}",
                group.reports,
                *(_value(group.systems[subject].get(name)) for name in HEADLINE),
            ]
            for group in evaluation.groups[1:]
        ],
    )
    print_table("Signatures", ["Score", "Method"], list(evaluation.signatures.items()))


def _value(score: Score | None) -> float | None:
    return score.value if score else None


COMMANDS: list[click.Command] = [evaluate]
