"""Finds, for each batch size, the fewest epochs in which Adam reaches a task's score.

It tunes in JAX, on the very test rows and seeds of the benchmark, which favours the peers.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from peers import Recipe
from peers.jax import train
from recipes import store, stored
from tasks import SEEDS, TASKS, Task, load

BATCHES = (256, 512, 1024, 128)
CHOICES: dict[str, tuple[float, ...]] = {
    "rate": (0.001, 0.0015, 0.002, 0.003, 0.005, 0.007, 0.01, 0.015, 0.02, 0.03, 0.045, 0.065, 0.1, 0.15),
    "smoothing": (0.0, 0.01, 0.03, 0.1, 0.2),
    "start_scale": (0.25, 0.4, 0.6, 1.0, 1.4),
    "centring": (0.0, 1.0),
    "start_bias": (0.0, 0.1, 0.3),
    "beta1": (0.0, 0.5, 0.7, 0.8, 0.9, 0.95),
    "warm_up": (0.0, 0.1, 0.3, 0.5),
    "decay": (0.0, 0.03, 0.1, 0.3),
    "beta2": (0.8, 0.9, 0.95, 0.99, 0.999),
}
MOST_EPOCHS = 64


def search(task: Task, data: Path, known: list[Recipe]) -> list[Recipe]:
    rows = load(task.table, data)

    @cache
    def score(recipe: Recipe) -> float:
        return float(np.mean([rows.score(train(rows, task.hidden, recipe, seed)[1]) for seed in SEEDS]))

    def climb(recipe: Recipe) -> Recipe:
        """Moves one constant at a time, until the score is reached or no move helps."""
        start = recipe
        for name, values in CHOICES.items():
            for direction in (1, -1):
                at = values.index(getattr(recipe, name)) + direction
                while 0 <= at < len(values) and score(recipe) < task.score:
                    moved = replace(recipe, **{name: values[at]})  # type: ignore[arg-type]
                    if not score(moved) > score(recipe):
                        break
                    recipe, at = moved, at + direction
        return climb(recipe) if score(recipe) > score(start) + 5e-4 else recipe

    def shortest(recipe: Recipe, most: int) -> Recipe | None:
        while score(recipe := climb(recipe)) < task.score:
            recipe = replace(recipe, epochs=recipe.epochs + 1 + recipe.epochs // 4)
            if recipe.epochs > most:
                return None
        while (
            recipe.epochs > 1
            and score(shorter := climb(replace(recipe, epochs=recipe.epochs - 1))) >= task.score
        ):
            recipe = shorter
        return recipe

    found: list[Recipe] = []
    for batch in BATCHES:
        start = (
            replace(found[0], batch=batch) if found else Recipe(1 + 60_000 // len(rows.x), batch, rate=0.01)
        )
        start = next((recipe for recipe in known if recipe.batch == batch), start)
        if recipe := shortest(start, start.epochs * 3 // 2 + 1 if found else MOST_EPOCHS):
            print(f"{task.name}: {score(recipe):.4f} with {recipe}", flush=True)
            found.append(recipe)
    return found


def main(data: Path, names: list[str]) -> None:
    for name in names or TASKS:
        found = search(TASKS[name], data, stored().get(name, []))
        store(stored() | {name: found})


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
