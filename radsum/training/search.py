"""Searches training settings with Optuna.

The study lives in memory. Its sampler is seeded, so a stopped search asks for the same trials
again, and the caller answers the finished ones from its records.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..errors import RadsumError
from ..schema import Frozen
from .settings.search import SearchSettings

if TYPE_CHECKING:
    import optuna

Choice = dict[str, float]
Hopeless = Callable[[int, float], bool]  # Told an epoch and its validation loss.


class Tried(Frozen):
    losses: tuple[float, ...]
    score: float | None  # None if the trial was pruned.


def best_choice(
    settings: SearchSettings, seed: int, attempt: Callable[[int, Choice, Hopeless], Tried]
) -> Choice:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.MedianPruner(settings.unpruned_trials, n_warmup_steps=1),
    )
    finished = False
    for number in range(settings.trials):
        trial = study.ask()
        choice = {
            "learning_rate": trial.suggest_float(
                "learning_rate", *settings.learning_rate, log=True
            ),
            "epochs": trial.suggest_categorical("epochs", settings.epochs),
            "batch_size": trial.suggest_categorical("batch_size", settings.batch_size),
        }
        watch = _Watch(trial)
        tried = attempt(number, choice, watch)
        for epoch, loss in enumerate(tried.losses):
            watch(epoch, loss)
        if tried.score is None:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            study.tell(trial, tried.score)
            finished = True
    if not finished:
        raise RadsumError("No trial of the search finished.")
    return study.best_params


class _Watch:
    def __init__(self, trial: "optuna.Trial") -> None:
        self._trial = trial
        self._reported: set[int] = set()

    def __call__(self, epoch: int, loss: float) -> bool:
        if epoch not in self._reported:
            self._reported.add(epoch)
            self._trial.report(-loss, epoch)
        return self._trial.should_prune()
