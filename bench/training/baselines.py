"""Times gradless's Adam beside other libraries', and Hogwild on one thread and on two.

Usage: baselines.py DATA_DIR

A time is that of more epochs less that of one, so no start-up, compiling or preprocessing counts.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from command import print_header, print_row, train
from peers import NAMES, Recipe
from tasks import TASKS, files, load

BATCH, REPEATS = 256, 3
# Tasks and their epochs.
ADAM = {"magic 8,8": 5, "higgs 32,32,32": 3, "letter 128,128": 3, "letter 512,512": 2}
# Hidden layers, rows in a step and epochs.
HOGWILD = [("none", 2, 40), ("none", 32, 100), ("32", 32, 100), ("128", 32, 40), ("32", 256, 100)]


def epoch(seconds: Callable[[int], float], epochs: int) -> float:
    """Milliseconds."""
    short, long = (min(seconds(length) for _ in range(REPEATS)) for length in (1, epochs))
    return 1e3 * (long - short) / (epochs - 1)


def ours(options: list[object], epochs: int) -> float:
    return float(train(*options, "--epochs", epochs)["train_seconds"])


def theirs(run: Callable[..., Any], epochs: int) -> float:
    return float(run(Recipe(epochs, BATCH, rate=0.003), 0)[0])


def main(data: Path) -> None:
    print_header("ms for an epoch of Adam", "gradless", *NAMES)
    for name, epochs in ADAM.items():
        task = TASKS[name]
        rows, path = load(task.table, data), files(task.table, data)[0]
        options = [path, "--holdout", 0, "--method", "adam", "--hidden", task.widths, "--tile", BATCH]
        peers = [partial(import_module(f"peers.{peer}").train, rows, task.hidden) for peer in NAMES]
        trainers = [partial(ours, options), *(partial(theirs, peer) for peer in peers)]
        print_row(name, *(f"{epoch(trainer, epochs):.1f}" for trainer in trainers))

    print_header("Hogwild on agaricus", "rows a step", "ms, 1 thread", "ms, 2", "speed-up", "accuracy")
    path, test = (data / "libsvm" / f"agaricus.txt.{part}" for part in ("train", "test"))
    for hidden, tile, epochs in HOGWILD:
        options = [path, "--test", test, "--method", "hogwild", "--hidden", hidden, "--tile", tile]
        one, two = (epoch(partial(ours, [*options, "--threads", n]), epochs) for n in (1, 2))
        score = train(*options, "--threads", 2, "--epochs", epochs)["accuracy"]
        print_row(hidden, tile, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", f"{score:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
