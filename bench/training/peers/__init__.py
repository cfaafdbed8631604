"""Adam in other libraries. Each module has `train(rows, hidden, recipe, seed) -> (seconds, test outputs)`."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

NAMES = ("jax", "pytorch", "scikit_learn")


@dataclass(frozen=True)
class Recipe:
    """AdamW, whose rate rises over a share of the run and then falls in a line to zero."""

    epochs: int
    batch: int
    rate: float = 0.02
    warm_up: float = 0.1
    smoothing: float = 0.03
    decay: float = 0.03
    beta1: float = 0.9
    beta2: float = 0.95
    start_scale: float = 0.6
    start_bias: float = 0.0
    # The share of their mean that a neuron's first weights lose, after the first layer.
    centring: float = 0.0

    def rates(self, steps: int) -> np.ndarray:
        done = (np.arange(steps) + 0.5) / steps
        shape = np.minimum(done / max(self.warm_up, 1e-9), (1 - done) / (1 - self.warm_up))
        return (self.rate * shape).astype(np.float32)

    def batches(self, rows: int, seed: int) -> np.ndarray:
        """The row numbers of every step."""
        random, whole = np.random.default_rng(seed), rows // self.batch * self.batch
        epochs = [random.permutation(rows)[:whole] for _ in range(self.epochs)]
        return np.concatenate(epochs).reshape(-1, self.batch)

    def first_weights(self, widths: list[int], seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """The start that gradless uses: uniform, of variance 1 / inputs, then scaled and centred."""
        random, layers = np.random.default_rng(seed), []
        for index, (m, n) in enumerate(pairwise(widths)):
            scale = self.start_scale if index < len(widths) - 2 else 1
            weights = random.uniform(-1, 1, (m, n)).astype(np.float32) * scale * (3 / m) ** 0.5
            weights -= weights.mean(axis=0) * (self.centring if index else 0)
            layers.append((weights, np.full(n, 0 if index else self.start_bias, np.float32)))
        return layers
