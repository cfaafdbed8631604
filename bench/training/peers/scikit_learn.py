"""scikit-learn's MLP. It has no label smoothing, and its Adam no schedule, so the rate is set between calls."""

import time

import numpy as np
import sklearn
from sklearn.neural_network import MLPClassifier, MLPRegressor
from tasks import Rows

from . import Recipe

# Steps between changes of the rate.
STEPS = 16


def train(rows: Rows, hidden: tuple[int, ...], recipe: Recipe, seed: int) -> tuple[float, np.ndarray]:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    start = time.perf_counter()
    batches = recipe.batches(len(rows.x), seed)
    rates = recipe.rates(len(batches))
    network = (MLPClassifier if rows.classes else MLPRegressor)(
        hidden_layer_sizes=hidden,
        batch_size=recipe.batch,
        learning_rate_init=float(rates[STEPS // 2 % len(rates)]),
        beta_1=recipe.beta1,
        beta_2=recipe.beta2,
        shuffle=False,
        random_state=seed,
    )
    classes = {"classes": np.arange(rows.classes)} if rows.classes else {}
    for first in range(0, len(batches), STEPS):
        if first:
            network._optimizer.learning_rate_init = float(rates[first : first + STEPS].mean())
        numbers = batches[first : first + STEPS].ravel()
        network.partial_fit(rows.x[numbers], rows.y[numbers], **classes)
    seconds = time.perf_counter() - start
    return seconds, network.predict_proba(rows.test_x) if rows.classes else network.predict(rows.test_x)
