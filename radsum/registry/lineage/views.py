"""A lineage for people: a tree, a page with a graph, and the model card."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from ...data.dataset import Split
from ...evaluation.report.templates import templates_beside
from ...evaluation.results import labels_for
from ..ledger import Entry
from ..records import DateRange
from ..refs import CHALLENGER, CHAMPION, Check, ModelRef, Verdict
from ..tracking.run import flatten
from .checks import checks_of_verdict
from .data import SplitSummary
from .graph import Lineage, Node
from .standing import is_automatic

_COLUMN, _ROW = 290, 64
_MARKUP = re.compile(r"[\\`*<>\[\]|&]")


@dataclass(frozen=True)
class _Box:
    """A model as the views draw it, with the earlier versions of it folded in."""

    node: Node
    parents: list[ModelRef]  # Each has a box too.
    earlier: list[Node]  # The versions that it continued from, the latest first.
    details: list[tuple[str, str]]


def _boxes(lineage: Lineage) -> dict[ModelRef, _Box]:
    """An ancestor has a box of its own only if a model of another name was made from it."""
    nodes = {node.ref: node for node in (lineage.model, *lineage.ancestors)}
    boxed = {lineage.model.ref} | {
        ref for node in nodes.values() for ref in node.record.parents if ref.name != node.name
    }

    def box(node: Node) -> _Box:
        chain, parents = [node], []
        for each in chain:
            parents += [ref for ref in each.record.parents if ref in boxed]
            chain += [nodes[ref] for ref in each.record.parents if ref not in boxed]
        return _Box(node, parents, chain[1:], _details(node, chain[1:], lineage.data))

    return {ref: box(node) for ref, node in nodes.items() if ref in boxed}


def tree(lineage: Lineage) -> str:
    boxes, shown = _boxes(lineage), set[ModelRef]()

    def lines(ref: ModelRef, first: str, rest: str) -> Iterator[str]:
        if ref in shown:
            yield f"{first}{ref} (as above)"
            return
        shown.add(ref)
        box = boxes[ref]
        yield first + _title(box.node)
        for label, value in box.details:
            yield f"{rest}{'│' if box.parents else ' '}   {label}: {value}"
        for parent in box.parents:
            joint, gap = ("└── ", "    ") if parent is box.parents[-1] else ("├── ", "│   ")
            yield from lines(parent, rest + joint, rest + gap)

    data = [
        f"    {each.source}, {each.split}: {each.reports:,} reports, {_dates(each.dates)}"
        for each in lineage.data
    ]
    decisions = []
    for entry in lineage.decisions:
        decisions.append(_decision(entry))
        if entry.verdict:
            decisions.append(f"    {_judged(entry.verdict)} --card or --html lists them.")
            checks = checks_of_verdict(entry.verdict)
            decisions += [f"    FAILED {c.name}: {c.detail}" for c in checks if not c.passed]
    sections = (
        list(lines(lineage.model.ref, "", "")),
        data and ["Reports by source and split", *data],
        decisions,
    )
    return "\n\n".join("\n".join(section) for section in sections if section)


def page(lineage: Lineage, links: Mapping[str, str] | None = None) -> str:
    """One HTML file that loads nothing from elsewhere. `links` are addresses by name."""
    boxes = _boxes(lineage)
    columns = dict.fromkeys(boxes, 0)
    parents_first = TopologicalSorter({ref: box.parents for ref, box in boxes.items()})
    for ref in reversed(list(parents_first.static_order())):
        for parent in boxes[ref].parents:  # Each goes right of all its children.
            columns[parent] = max(columns[parent], columns[ref] + 1)
    rows: Counter[int] = Counter()
    corners = {}
    for ref, column in columns.items():
        corners[ref] = (column * _COLUMN, rows[column] * _ROW)
        rows[column] += 1
    size = (len(rows) * _COLUMN, max(rows.values()) * _ROW)
    return _render("lineage.html.j2", lineage, boxes, corners=corners, size=size, links=links)


def card(lineage: Lineage) -> str:
    """The model card, in Markdown."""
    labels = labels_for(lineage.model.signatures)
    return _render("card.md.j2", lineage, _boxes(lineage), labels=labels)


def _render(
    template: str, lineage: Lineage, boxes: Mapping[ModelRef, _Box], **values: object
) -> str:
    templates = templates_beside(__file__)
    values |= {"title": _title, "dates": _dates, "decision": _decision, "judged": _judged}
    templates.filters["checks"] = checks_of_verdict
    templates.filters["plain"] = lambda text: _MARKUP.sub(r"\\\g<0>", text)
    return templates.get_template(template).render(lineage=lineage, boxes=boxes.values(), **values)


def _title(node: Node) -> str:
    notes = [name for name in node.aliases if name != CHALLENGER or CHAMPION not in node.aliases]
    if node.standing:
        notes += [node.standing.status] * (node.standing.status not in notes)
        notes += ["forced"] * node.standing.forced
    notes += ["must retrain"] * node.must_retrain + ["freed"] * node.freed
    return f"{node.ref} [{', '.join(notes)}]" if notes else str(node.ref)


def _details(
    node: Node, earlier: Sequence[Node], data: Sequence[SplitSummary]
) -> list[tuple[str, str]]:
    record, origin = node.record, node.record.origin
    names = {each.digest: f"{each.source}, {each.split}" for each in data}

    def reports(split: Split) -> str:
        words = (
            f"{split.count:,} reports",
            names.get(split.digest),
            record.dates.get(split.digest),
        )
        return f"{'; '.join(str(each) for each in words if each)}; snapshot {split.digest}"

    details = [
        ("digest of its files", node.digest),
        ("made by", f"step {origin.step} (run {origin.step_run}) of run {origin.pipeline_run}"),
        ("started by", record.made_by.described if record.made_by else ""),
        ("seed", str(origin.seed)),
        ("settings", _pairs(flatten(origin.settings))),
        *((name.replace("_", " "), value) for name, value in record.facts.items()),
        *(("trained on", reports(split)) for split in record.trained_on),
        *(("corpus", f"{s.count:,} documents; snapshot {s.digest}") for s in record.corpus),
        *(("tested on", reports(split)) for split in record.tested_on),
        *((f"check of {each.name}", _result(each)) for each in record.checks),
        ("digest of its code", origin.code),
        ("git commit", origin.commit or ""),
        ("container image", origin.image or ""),
        ("libraries", _pairs(origin.libraries)),
        *(("continued from", _earlier_version(each)) for each in earlier),
    ]
    return [(label, value) for label, value in details if value]


def _earlier_version(node: Node) -> str:
    reports = sum(split.count for split in node.record.trained_on)
    notes = ", must retrain" * node.must_retrain + ", weights freed" * node.freed
    return f"version {node.version} of {node.created:%Y-%m-%d}, {reports:,} reports{notes}"


def _dates(dates: DateRange | None) -> str:
    return str(dates or "dates not recorded")


def _decision(entry: Entry) -> str:
    when = f"{entry.at:%Y-%m-%d %H:%M:%S} UTC"
    who = (
        f"automatically, in a run by {entry.described}" if is_automatic(entry) else entry.described
    )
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
