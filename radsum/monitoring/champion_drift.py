"""Compare a snapshot with the data that the champion was trained on."""

from ..data.dataset import load_split
from ..data.intake import Fact, report_identity, report_text
from ..data.snapshot import Snapshot
from ..inference.bundle import load_bundle
from ..inference.clinical.labeler import RuleLabeler
from ..registry.models import dataset_of, fetch
from ..registry.refs import ModelRef
from ..registry.store import Store
from .drift import LEAST_REPORTS, Drift, Reference, sample, source_drift


def champion_drift(store: Store, champion: ModelRef, snapshot: Snapshot) -> Drift:
    """A source's new reports are what is compared: among all of them a change would drown."""
    workspace, earlier = store.workspace, dataset_of(store, champion).sources
    known = {
        (report_identity(report), report_text(report))
        for splits in earlier.values()
        for split in (splits.train, splits.validation, splits.test)
        for report in load_split(workspace, split)
    }
    references = {
        name: Reference(*(sample(load_split(workspace, s)) for s in (each.train, each.validation)))
        for name, each in earlier.items()
    }
    labeler, route = RuleLabeler(), load_bundle(fetch(store, champion)).route

    def is_new(fact: Fact) -> bool:
        """A report whose impression has changed is new too."""
        return not fact.reason and (fact.identity, fact.text) not in known

    sources, new_reports = [], 0
    for name, (intake, *_) in snapshot.sources.items():
        new = sum(map(is_new, intake.facts))
        new_reports += new
        reports = sample(intake.reports(is_new) if new >= LEAST_REPORTS else intake.kept_reports())
        if reports:
            sources.append(source_drift(name, reports, references, labeler, route))
    return Drift(
        champion=champion.version,
        labeler=labeler.name,
        new_reports=new_reports,
        sources=tuple(sources),
    )
