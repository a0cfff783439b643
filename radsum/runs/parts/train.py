"""The step that trains and registers one part of the ensemble, afresh or from the champion's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...data.dataset import Dataset, Split
from ...registry.models import champion, fetch, part_facts, record_of
from ...registry.refs import Check, ModelRef
from ...registry.store import Store
from ...training.base_models.families import Family, family_of
from ...training.base_models.find import BaseModel, find_base_model
from ...training.settings.loop import TrainingSettings
from ...training.settings.warm_start import WarmStartSettings
from ...training.spec import MODEL_FOLDER, Fitted
from ..identity import code_digest
from ..preview import describing
from ..run import Run, Step, StepKey, run_step
from .fitting import TrainingData, checkpoint_key, fit
from .sampling import Sampler, count_of, split_digests
from .warm_start import CHAIN_FACT, Afresh, WarmStart, choose_start, recorded_start

# A copy of a model that already suits its data may not gain; it must not clearly lose.
_LOSS_ALLOWANCE = 1.25
_NEGLIGIBLE_LOSS = 0.05


@dataclass(frozen=True)
class Part:
    """One model of the ensemble, as its step describes it."""

    name: str  # Of the step. The model is registered as radsum-NAME.
    module: str  # Its source and imports decide the result.
    settings: TrainingSettings
    data: Callable[[Sampler], TrainingData]
    upstream: ModelRef | None = None  # The part that it starts from, in place of a base model.
    train: Sequence[Split] = ()
    validation: Sequence[Split] = ()
    facts: Mapping[str, str] = field(default_factory=dict)  # Whatever else decides the result.
    # Given the trained model's folder, adds what else the part needs, and gives its own checks.
    complete: Callable[[Path], Sequence[Check]] = lambda trained: []
    registered_as: str = ""

    @property
    def model_name(self) -> str:
        return self.registered_as or f"radsum-{self.name}"


def base_model_of(store: Store, name: str, settings: TrainingSettings) -> BaseModel:
    """The champion's revision stands, or any commit on the hub would repeat the training."""
    revision = settings.revision
    if revision is None and (current := champion(store, name)):
        facts = part_facts(store, current)
        if facts.get("base_model") == settings.base_model:
            revision = facts.get("base_model_revision")
    return find_base_model(settings.base_model, revision)


def base_family(name: str, settings: TrainingSettings) -> Family:
    return family_of(base_model_of(Store.open(), name, settings).folder)


class PartTraining:
    """A part's identity and starting weights, for a training from scratch."""

    def __init__(self, store: Store, part: Part, seed: int) -> None:
        self.start = part.upstream or base_model_of(store, part.model_name, part.settings)
        self.settings = {**part.settings.learning("revision"), "seed": seed}
        self.facts = dict(part.facts)
        self.inputs = split_digests("train", part.train)
        self.inputs |= split_digests("validation", part.validation)
        if isinstance(self.start, ModelRef):
            self.recipe = {**part.facts, "upstream": self.start.name}
            self.inputs |= self.recipe | {"start": self.start.digest}
        else:
            self.recipe = {**part.facts, "base_model_revision": self.start.revision}
            self.inputs |= self.recipe
            self.facts |= self.recipe | {"base_model": part.settings.base_model}


def folder_of(store: Store, start: ModelRef | BaseModel) -> Path:
    return fetch(store, start) if isinstance(start, ModelRef) else start.folder


def train_part(run: Run, part: Part, dataset: Dataset | None = None) -> ModelRef:
    """Given the `dataset`, it goes on from the champion's part where that is safe."""
    store, seed, warm = Store.open(), run.settings.seed, run.settings.warm_start
    training = PartTraining(store, part, seed)
    start, inputs, sampler = training.start, training.inputs, Sampler(store.workspace, seed)
    how, facts = "", training.facts
    choice: WarmStart | Afresh | None = None
    if run.replay:
        choice = recorded_start(store, run.replay)
    elif dataset:
        choice = choose_start(
            store,
            part.model_name,
            StepKey(part.name, training.settings, training.recipe, code_digest([part.module])),
            warm,
            upstream=part.upstream,
            train=part.train,
            test=[splits.test for splits in dataset.sources.values()],
        )
    if isinstance(choice, Afresh):
        how = f"trained afresh, because {choice.cause}"
    elif choice and not choice.new_reports:
        return _keep(run, store, part, training, choice.parent)
    elif choice:
        start, replayed = choice.parent, warm.replay * choice.new_reports / count_of(part.train)
        inputs = inputs | {"start": start.digest, "warm_start": warm.model_dump_json()}
        sampler = Sampler(store.workspace, seed + choice.chain, choice.learned, min(1, replayed))
        how = f"warm-started from version {start.version} on {choice.new_reports:,} new reports"
        facts = facts | {CHAIN_FACT: str(choice.chain), "start": how}

    def data() -> TrainingData:
        made = part.data(sampler)
        return _shortened(made, warm) if isinstance(choice, WarmStart) else made

    def work(step: Step) -> ModelRef:
        fitted = fit(step, data(), folder_of(store, start), seed, step.log_metrics)
        trained = step.scratch / MODEL_FOLDER
        registered = step.register_part(
            part.model_name,
            trained,
            trained_on=part.train,
            parents=[start] if isinstance(start, ModelRef) else [],
            checks=[_held_out_check(fitted), *part.complete(trained)],
            facts=facts,
        )
        step.workspace.delete(checkpoint_key(step))
        return registered

    with describing(data, choice.parent if isinstance(choice, WarmStart) else None):
        return run_step(
            run,
            part.name,
            settings=training.settings,
            inputs=inputs,
            code=[part.module],
            result=ModelRef,
            work=work,
            why=how,
        )


def _keep(run: Run, store: Store, part: Part, training: PartTraining, kept: ModelRef) -> ModelRef:
    """Under the identity that made it, so that it is recorded as reused."""
    return run_step(
        run,
        part.name,
        settings=training.settings,
        inputs=record_of(store, kept).origin.inputs,
        code=[part.module],
        result=ModelRef,
        work=lambda step: kept,
    )


def _shortened(data: TrainingData, warm: WarmStartSettings) -> TrainingData:
    settings = data.objective.settings
    gentler = {
        "epochs": settings.epochs * warm.epoch_share,
        "learning_rate": settings.learning_rate * warm.rate_share,
    }
    changed = {"settings": settings.model_copy(update=gentler)}
    return data._replace(objective=data.objective.model_copy(update=changed))


def _held_out_check(fitted: Fitted) -> Check:
    name = "held-out loss"
    if not fitted.after:
        return Check(name=name, passed=True, detail="Not judged: nothing was held out.")
    before, after = fitted.before["loss"], fitted.after["loss"]
    return Check(
        name=name,
        passed=after <= before * _LOSS_ALLOWANCE + _NEGLIGIBLE_LOSS,
        detail=f"{before:.3f} before training and {after:.3f} after.",
        numbers={"before": before, "after": after},
    )
