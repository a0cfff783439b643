import math

from radsum.training.search import Tried, best_choice
from radsum.training.settings.search import SearchSettings

SPACE = SearchSettings(trials=14, unpruned_trials=3)


def attempt(choice, hopeless):
    """The nearer the rate is to 2e-5, the better."""
    miss = abs(math.log(choice["learning_rate"] / 2e-5))
    losses = []
    for epoch in range(4):
        losses.append(1 + miss)
        if hopeless(epoch, losses[-1]):
            return Tried(losses=losses, score=None)
    return Tried(losses=losses, score=1 - miss)


def test_search_prunes_finds_the_best_and_replays_from_records():
    records = {}

    def recorded(number, choice, hopeless):
        key = number, *choice.values()
        if key not in records:
            records[key] = attempt(choice, hopeless)
        return records[key]

    best_choice(SPACE.model_copy(update={"trials": 12}), 0, recorded)
    best = best_choice(SPACE, 0, recorded)
    assert len(records) == 14
    assert any(tried.score is None for tried in records.values())
    _, *winner = max(records, key=lambda key: records[key].score or -math.inf)
    assert list(best.values()) == winner
