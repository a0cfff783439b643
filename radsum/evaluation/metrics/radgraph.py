"""RadGraph F1, from the optional `radeval` package."""

from collections.abc import Sequence
from importlib.util import find_spec

from ...errors import InputError


def require_radgraph() -> None:
    if find_spec("radeval") is None:
        raise InputError(
            "evaluation.radgraph needs an extra: pip install '.[radgraph]' in the checkout."
        )


class RadGraph:
    signature = "package:radeval|model:radgraph-xl|reward:partial"

    def __init__(self) -> None:
        require_radgraph()
        from radeval import RadEval

        self._evaluate = RadEval(metrics=["radgraph"], per_sample=True, show_progress=False)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        references, outputs = map(list, zip(*pairs, strict=True))
        return list(self._evaluate(refs=references, hyps=outputs)["radgraph_partial"])
