"""One way of training, timed over the seeds."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean, median

from tasks import SEEDS

# A seed is run again while its runs have taken less than this, and its median time counts.
SECONDS = 0.6
MOST_REPEATS = 5


@dataclass(frozen=True)
class Run:
    trainer: str
    epochs: int
    batch: int
    seconds: float
    score: float

    def rank(self, goal: float) -> tuple[bool, float]:
        """Sorts those that reach `goal` first, and then by time."""
        return self.score < goal, self.seconds


def measured(train: Callable[[int], tuple[float, float]]) -> tuple[float, float]:
    """The mean seconds and score of `train(seed)`. The first run may compile, so it is not counted."""
    train(SEEDS[0])
    medians = []
    for seed in SEEDS:
        runs = [train(seed)]
        while len(runs) < MOST_REPEATS and sum(seconds for seconds, _ in runs) < SECONDS:
            runs.append(train(seed))
        medians.append((median(seconds for seconds, _ in runs), runs[0][1]))
    return mean(seconds for seconds, _ in medians), mean(score for _, score in medians)
