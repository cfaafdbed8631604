"""Writes answers.json: what PyTorch and SciPy give for the cases that the tests repeat.

Run it with both installed, after changing a case.
"""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import torch

ROWS, WIDTHS, STEPS = 12, [3, 5, 4, 3], 8
ONE = 512

random = np.random.default_rng(1)
words = random.integers(-2 * ONE, 2 * ONE, (ROWS, WIDTHS[0]))
labels = random.integers(0, WIDTHS[-1], ROWS)
start = [random.normal(0, 0.6, (a + 1, b)).round(2) for a, b in pairwise(WIDTHS)]


def train(name: str, optimiser: Any, smoothing: float = 0.0, **constants: Any) -> dict[str, Any]:
    """Whole-batch steps. A layer is a row of weights for each input, then a row of biases."""
    layers = [torch.tensor(layer, requires_grad=True) for layer in start]
    steps = optimiser(layers, **constants)
    for _ in range(STEPS):
        z = torch.tensor(words / ONE)
        for index, layer in enumerate(layers):
            z = (torch.relu(z) if index else z) @ layer[:-1] + layer[-1]
        steps.zero_grad()
        torch.nn.functional.cross_entropy(z, torch.tensor(labels), label_smoothing=smoothing).backward()
        steps.step()
    return {name: [round(value, 7) for layer in layers for value in layer.flatten().tolist()]}


def welch(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    test = scipy.stats.ttest_ind(first, second, equal_var=False)
    figures = [test.statistic, test.df, test.pvalue, *test.confidence_interval(0.99)]
    return {"first": first.tolist(), "second": second.tolist(), "figures": figures}


def sample(count: int, mean: float, deviation: float) -> np.ndarray:
    return random.normal(mean, deviation, count).round(4)


answers = {
    "versions": {"torch": torch.__version__, "scipy": scipy.__version__},
    "widths": WIDTHS,
    "steps": STEPS,
    "words": words.flatten().tolist(),
    "labels": labels.tolist(),
    "start": [layer.flatten().tolist() for layer in start],
    **train("sgd", torch.optim.SGD, lr=0.1),
    **train("momentum", torch.optim.SGD, 0.1, lr=0.05, momentum=0.9, weight_decay=0.01),
    **train("adam", torch.optim.Adam, lr=0.01),
    **train("adamw", torch.optim.AdamW, lr=0.02, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.1),
    "welch": [
        welch(sample(2, 0.5, 0.1), sample(2, 0.6, 0.1)),
        welch(sample(5, 0.8, 0.05), sample(12, 0.8, 0.2)),
        welch(sample(40, 0.62, 0.008), sample(40, 0.55, 0.013)),
        welch(np.ones(6), sample(4, 0.9, 0.03)),
    ],
}
lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items()]
Path(__file__).with_name("answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
