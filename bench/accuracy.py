"""Test scores under the default options, in fixed point and in floating point.

Usage: accuracy.py DATA_DIR
"""

import sys
from pathlib import Path
from statistics import mean
from typing import Any

from command import print_header, print_row, train

# The table, its hidden layers, and the number of seeds.
TASKS = [
    ("higgs", "32,32,32", 3),
    ("letter", "128,128", 3),
    ("magic", "32,32", 3),
    ("covertype", "64,64", 3),
    ("california_housing", "64,64", 3),
    ("kin8nm", ",".join(["32"] * 8), 3),
    ("iris", "8,8", 30),
]


def score(results: list[dict[str, Any]]) -> str:
    return f"{mean(result.get('accuracy', result.get('r2', 0)) for result in results):.4f}"


def main(tables: Path) -> None:
    print_header("Table", "Hidden", "Seeds", "`cpu`", "`float`", "Epochs chosen", "Saturations")
    for name, hidden, seeds in TASKS:
        split = [tables / f"{name}.train.csv.gz", "--test", tables / f"{name}.test.csv.gz"]
        task = [*([tables / "iris.csv"] if name == "iris" else split), "--hidden", hidden]
        fixed = [train(*task, "--seed", seed) for seed in range(seeds)]
        epochs = [result["epochs"] for result in fixed]
        floating = [
            train(*task, "--seed", seed, "--epochs", epochs[seed], "--backend", "float")
            for seed in range(seeds)
        ]
        saturations = sum(result["saturations"] for result in fixed)
        chosen = ", ".join(map(str, sorted(set(epochs))))
        print_row(name, hidden, seeds, score(fixed), score(floating), chosen, saturations)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "tables")
