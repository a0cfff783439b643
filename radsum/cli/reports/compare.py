"""`radsum compare`."""

import textwrap
from typing import TYPE_CHECKING

import click

from ...progress import say
from ...registry.refs import CHAMPION
from ..output import json_option, print_json

if TYPE_CHECKING:
    from ...monitoring.compare import ScoredDraft, VersionComparison

_SHOWN = 20
_LABEL, _WIDTH = 13, 100


@click.command()
@click.argument("first", required=False, metavar="[A]")
@click.argument("second", required=False, metavar="[B]")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"The most reports to show.  [default: {_SHOWN}, and all with --json]",
)
@json_option
def compare(first: str | None, second: str | None, limit: int | None, as_json: bool) -> None:
    """List the test reports on which two versions differ, those where B does worst first.

    A and B are numbers or aliases; by default the champion and the challenger. One alone is B,
    against the champion. The output holds patient text.
    """
    from ...monitoring.compare import compare_versions, default_pair
    from ...registry.models import resolve
    from ...registry.store import Store

    store = Store.open(create=False)
    if first is None:
        pair = default_pair(store)
    elif second is None:
        pair = resolve(store, CHAMPION), resolve(store, first)
    else:
        pair = resolve(store, first), resolve(store, second)
    found = compare_versions(store, *pair)
    shown = found.differences[: limit or (None if as_json else _SHOWN)]
    (print_json if as_json else _print)(found.model_copy(update={"differences": shown}))
    if len(shown) < found.differing:
        say(f"{found.differing - len(shown):,} more differ; raise --limit to see them.")


def _print(found: "VersionComparison") -> None:
    from ...registry.ledger import one_line

    def line(label: str, text: str) -> None:
        indent = " " * _LABEL
        first = f"{label}:".ljust(_LABEL)
        click.echo(
            textwrap.fill(one_line(text), _WIDTH, initial_indent=first, subsequent_indent=indent)
        )

    click.echo(
        f"Versions {found.first} and {found.second} differ on {found.differing:,} of "
        f"{found.reports:,} test reports. Version {found.second} omits or makes up more findings "
        f"on {found.worse:,}, and fewer on {found.better:,}."
    )
    for number, each in enumerate(found.differences, 1):
        click.secho(f"\n{number}. Report {one_line(each.id)} ({each.source})", bold=True)
        line("Findings", each.findings)
        line("Reference", each.reference)
        for version, draft in ((found.first, each.first), (found.second, each.second)):
            line(f"Version {version}", f"{draft.impression or '(no draft)'} {_scores(draft)}")


def _scores(draft: "ScoredDraft") -> str:
    counts = {"omitted": draft.omitted, "unsupported": draft.unsupported}
    faults = "".join(f"{count} {name}, " for name, count in counts.items() if count)
    return f"[{faults}ROUGE-L {draft.rouge_l:.2f}]"


COMMANDS: list[click.Command] = [compare]
