"""The step that the reader, the predictor and the router share."""

from collections.abc import Iterable, Mapping, Sequence

from ..data.dataset import SourceSplits
from ..registry.refs import ModelRef
from ..training.base_model import find_base_model
from ..training.spec import Classify
from .fitting import Complete, Lesson, fit_part, split_digests
from .run import Run, Step, run_step


def train_classifier(
    run: Run,
    name: str,
    objective: Classify,
    sources: Sequence[SourceSplits],
    *,
    module: str,
    train: Iterable[object],
    validation: Iterable[object],
    labelling: Mapping[str, str],
    complete: Complete = lambda trained: [],
) -> ModelRef:
    """`module` makes the rows from the splits of `sources`; `labelling` names their labels."""
    settings, seed = objective.settings, run.settings.seed
    base = find_base_model(settings.base_model, settings.revision)
    trained_on = [splits.train for splits in sources]
    origin = {"base_model_revision": base.revision, **labelling}

    def work(step: Step) -> ModelRef:
        lesson = Lesson(objective, base.folder, seed, train, validation)
        facts = {"base_model": settings.base_model, **origin}
        return fit_part(
            step, f"radsum-{name}", lesson, trained_on=trained_on, facts=facts, complete=complete
        )

    return run_step(
        run,
        name,
        settings={**settings.learning(), "seed": seed},
        inputs=origin
        | split_digests("train", trained_on)
        | split_digests("validation", [splits.validation for splits in sources]),
        code=[module],
        result=ModelRef,
        work=work,
    )
