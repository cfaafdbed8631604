"""Times one peer on one task, on as many cores as this process may use, and prints a JSON list of runs.

Usage: measure.py DATA_DIR TASK PEER [EPOCHS...]

With no epochs, it gives the fastest stored recipe that reaches the task's score. With some, it runs
that recipe for each of those lengths too.
"""

import json
import sys
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path

from peers import Recipe
from recipes import stored
from runs import Run, measured
from tasks import TASKS, load

# A peer whose recipe misses the score gets this many tries with more epochs.
TRIES = 3


def main(data: Path, name: str, peer: str, lengths: list[int]) -> None:
    task, train = TASKS[name], import_module(f"peers.{peer}").train
    rows = load(task.table, data)

    def once(recipe: Recipe, seed: int) -> tuple[float, float]:
        seconds, outputs = train(rows, task.hidden, recipe, seed)
        return seconds, rows.score(outputs)

    def run(recipe: Recipe) -> Run:
        return Run(peer, recipe.epochs, recipe.batch, *measured(lambda seed: once(recipe, seed)))

    def first_guess(recipe: Recipe) -> float:
        """Seconds, from the second of two single epochs, since the first warms the caches."""
        return [once(replace(recipe, epochs=1), 0)[0] for _ in range(2)][1] * recipe.epochs

    guesses = {recipe: first_guess(recipe) for recipe in stored()[name]}
    results: dict[Recipe, Run] = {}
    for recipe in sorted(guesses, key=guesses.__getitem__):
        epoch = guesses[recipe] / recipe.epochs
        for _ in range(TRIES):
            reached = [result.seconds for result in results.values() if result.score >= task.score]
            if epoch * recipe.epochs > 1.2 * min(reached, default=float("inf")):
                break
            results[recipe] = run(recipe)
            if results[recipe].score >= task.score:
                break
            recipe = replace(recipe, epochs=recipe.epochs + 1 + recipe.epochs // 4)
    best = min(results, key=lambda recipe: results[recipe].rank(task.score))
    runs = [results[best], *(run(replace(best, epochs=epochs)) for epochs in lengths)]
    print(json.dumps([asdict(run) for run in runs]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], list(map(int, sys.argv[4:])))
