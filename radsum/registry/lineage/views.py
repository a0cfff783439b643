"""A lineage for people: a tree, a page with a graph, and the model card."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from ...evaluation.report.templates import templates_beside
from ...evaluation.results import labels_for
from ..ledger import Entry
from ..refs import CHALLENGER, CHAMPION, Check, ModelRef, Verdict
from ..tracking import flatten
from .checks import checks_of_verdict
from .graph import Lineage, Node
from .standing import is_automatic

_COLUMN, _ROW = 290, 64
_MARKUP = re.compile(r"[\\`*<>\[\]|&]")


def tree(lineage: Lineage) -> str:
    shown: set[ModelRef] = set()

    def lines(node: Node, first: str, rest: str) -> Iterator[str]:
        if node.ref in shown:
            yield f"{first}{node.ref} (as above)"
            return
        shown.add(node.ref)
        parents = list(lineage.parents(node))
        yield first + _title(node)
        for label, value in _details(node):
            yield f"{rest}{'│' if parents else ' '}   {label}: {value}"
        for parent in parents:
            joint, gap = ("└── ", "    ") if parent is parents[-1] else ("├── ", "│   ")
            yield from lines(parent, rest + joint, rest + gap)

    decisions = []
    for entry in lineage.decisions:
        decisions.append(_decision(entry))
        if entry.verdict:
            decisions.append(f"    {_judged(entry.verdict)} --card or --html lists them.")
            checks = checks_of_verdict(entry.verdict)
            decisions += [f"    FAILED {c.name}: {c.detail}" for c in checks if not c.passed]
    return "\n".join([*lines(lineage.model, "", ""), "", *decisions]).rstrip()


def page(lineage: Lineage, links: Mapping[str, str] | None = None) -> str:
    """One HTML file that loads nothing from elsewhere. `links` are addresses by name."""
    nodes = [lineage.model, *lineage.ancestors]
    depths = dict.fromkeys((node.ref for node in nodes), 0)
    for _ in nodes:  # Each parent goes right of all its children.
        for node in nodes:
            for parent in node.record.parents:
                depths[parent] = max(depths[parent], depths[node.ref] + 1)
    rows: Counter[int] = Counter()
    places = {}
    for ref, depth in depths.items():
        places[ref] = (depth * _COLUMN, rows[depth] * _ROW)
        rows[depth] += 1
    size = (len(rows) * _COLUMN, max(rows.values()) * _ROW)
    return _render("lineage.html.j2", lineage, nodes=nodes, places=places, size=size, links=links)


def card(lineage: Lineage) -> str:
    """The model card, in Markdown."""
    return _render("card.md.j2", lineage, labels=labels_for(lineage.model.signatures))


def _render(template: str, lineage: Lineage, **values: object) -> str:
    templates = templates_beside(__file__)
    helpers = {"title": _title, "details": _details, "decision": _decision, "judged": _judged}
    templates.filters["checks"] = checks_of_verdict
    templates.filters["plain"] = lambda text: _MARKUP.sub(r"\\\g<0>", text)
    return templates.get_template(template).render(lineage=lineage, **helpers, **values)


def _title(node: Node) -> str:
    notes = [name for name in node.aliases if name != CHALLENGER or CHAMPION not in node.aliases]
    if node.standing:
        notes += [node.standing.status] * (node.standing.status not in notes)
        notes += ["forced"] * node.standing.forced
    notes += ["must retrain"] * node.must_retrain + ["freed"] * node.freed
    return f"{node.ref} [{', '.join(notes)}]" if notes else str(node.ref)


def _details(node: Node) -> list[tuple[str, str]]:
    record, origin = node.record, node.record.origin
    details = [
        ("digest", node.digest),
        ("run", f"{origin.step_run} ({origin.step}), in {origin.pipeline_run}"),
        ("seed", str(origin.seed)),
        ("settings", _pairs(flatten(origin.settings))),
        *((name.replace("_", " "), value) for name, value in record.facts.items()),
        *(("trained on", f"{each.count} reports, {each.digest}") for each in record.trained_on),
        *(("corpus", f"{each.count} documents, {each.digest}") for each in record.corpus),
        *(
            (f"tested on {name}", f"{splits.test.count} reports, {splits.test.digest}")
            for name, splits in (record.dataset.sources if record.dataset else {}).items()
        ),
        *((f"check {each.name}", _result(each)) for each in record.checks),
        ("code", origin.code),
        ("commit", origin.commit or ""),
        ("image", origin.image or ""),
        ("libraries", _pairs(origin.libraries)),
    ]
    return [(label, value) for label, value in details if value]


def _decision(entry: Entry) -> str:
    when = f"{entry.at:%Y-%m-%d %H:%M:%S} UTC"
    who = f"automatically, in a run by {entry.who}" if is_automatic(entry) else entry.who
    return f"Entry {entry.number}, {when}, {who}: {entry.what} {entry.model}. {entry.why}"


def _judged(verdict: Verdict) -> str:
    rivals = "no champion"
    if verdict.baseline and verdict.anchor:
        rivals = f"champion version {verdict.baseline.version}"
        rivals += f" and anchor version {verdict.anchor.version}"
    passed = len(verdict.checks) - len(verdict.failures)
    return f"Judged against {rivals}: {passed} of {len(verdict.checks)} checks passed."


def _result(check: Check) -> str:
    return f"{'passed' if check.passed else 'FAILED'}. {check.detail}".strip()


def _pairs(values: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())
