"""What a run would make of some reports, without storing or training anything."""

from pathlib import Path

from ..data.locations import list_files
from ..data.preflight import input_paths
from ..data.reading import Understanding
from ..data.settings import DataSettings
from ..data.snapshot import take_snapshot
from ..data.validation.quality import Quality
from ..monitoring.champion_drift import champion_drift
from ..monitoring.drift import Drift, drift_page
from ..monitoring.feedback.control import CheckedRecord
from ..registry.models import champion
from ..registry.patients.exclusions import exclusion_filter
from ..registry.patients.held_out import HeldOutBefore
from ..registry.store import Store
from ..schema import Frozen
from ..storage.workspace import disk_errors, home_folder


class DataCheck(Frozen):
    quality: Quality
    understood: dict[str, Understanding]  # By the input's name.
    drift: Drift | None = None  # None where there is no champion.
    plot: Path | None = None


def check_data(settings: DataSettings, plot: Path | None = None) -> DataCheck:
    files = {path: list_files(path) for path in input_paths(settings)}
    store = Store.open()
    held_out = HeldOutBefore(store)
    is_excluded, record = exclusion_filter(store), CheckedRecord(store)
    with take_snapshot(
        settings, files, is_excluded, earlier_part=held_out, record=record
    ) as snapshot:
        checked = DataCheck(quality=snapshot.quality, understood=dict(snapshot.understood))
        current = champion(store)
        if current is None:
            return checked
        drift = champion_drift(store, current, snapshot)
    plot = plot or home_folder("reports") / "drift.html"
    with disk_errors(plot):
        plot.write_text(drift_page(drift), encoding="utf-8")
    return checked.model_copy(update={"drift": drift, "plot": plot})
