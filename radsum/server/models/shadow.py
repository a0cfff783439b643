"""Shadow mode: records the challenger's drafts, made while no request is waiting."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NoReturn

from ...monitoring.recorder import Recorder
from ...report import Report
from .loading import LoadedModel

_MAX_WAITING = 1000  # In each of the two queues. The oldest reports are dropped.
_MAX_CHARACTERS = 4000  # Drafting can't be interrupted, and longer reports take seconds.
_BUSY_SECONDS = 0.05


class Shadow:
    """Control patients go first: only their reports can compare two versions fairly."""

    def __init__(
        self,
        recorder: Recorder,
        challenger: Callable[[], LoadedModel | None],
        is_busy: Callable[[], bool],
        on_outcome: Callable[[str], None],
    ) -> None:
        self._recorder, self._challenger = recorder, challenger
        self._is_busy, self._on_outcome = is_busy, on_outcome
        self._control = deque[Report](maxlen=_MAX_WAITING)
        self._others = deque[Report](maxlen=_MAX_WAITING)
        self._arrived = threading.Event()

    def offer(self, report: Report, *, control: bool) -> None:
        if not self._challenger() or not report.has_id:
            return
        queue = self._control if control else self._others
        too_long = len(report.findings) + len(report.background) > _MAX_CHARACTERS
        if too_long or len(queue) == _MAX_WAITING:
            self._on_outcome("skipped")
        if not too_long:
            queue.append(report)
            self._arrived.set()

    def keep_drafting(self) -> NoReturn:
        while True:
            self._arrived.wait()
            self._arrived.clear()
            while queue := self._control or self._others:
                if self._is_busy():
                    time.sleep(_BUSY_SECONDS)
                else:
                    self._on_outcome(self._draft(queue.popleft()))

    def _draft(self, report: Report) -> str:
        if not (model := self._challenger()):
            return "skipped"
        try:
            (row,) = model.draft([report])
        except Exception:
            return "failed"
        if "error" in row:
            return "failed"
        self._recorder.add(report, row, shadow=True)
        return "drafted"
