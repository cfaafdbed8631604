"""JAX, with the whole run under one `lax.scan`. Compiling is not timed."""

import time
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tasks import Rows

from . import Recipe


def forward(layers: Any, x: Any) -> Any:
    for weights, bias in layers[:-1]:
        x = jax.nn.relu(x @ weights + bias)
    return x @ layers[-1][0] + layers[-1][1]


def loss(layers: Any, x: Any, y: Any, smoothing: Any) -> Any:
    z = forward(layers, x)
    if z.shape[1] == 1:
        return jnp.mean((z[:, 0] - y) ** 2)
    targets = jax.nn.one_hot(y, z.shape[1]) * (1 - smoothing) + smoothing / z.shape[1]
    return -jnp.mean(jnp.sum(targets * jax.nn.log_softmax(z), axis=1))


@jax.jit
def run(layers: Any, x: Any, y: Any, batches: Any, rates: Any, constants: Any) -> Any:
    smoothing, decay, beta1, beta2 = constants

    def step(state: Any, given: Any) -> Any:
        (layers, first, second), (rows, rate, count) = state, given
        gradient = jax.grad(loss)(layers, x[rows], y[rows], smoothing)
        first = jax.tree.map(lambda m, g: beta1 * m + (1 - beta1) * g, first, gradient)
        second = jax.tree.map(lambda v, g: beta2 * v + (1 - beta2) * g * g, second, gradient)
        size = rate * jnp.sqrt(1 - beta2**count) / (1 - beta1**count)
        layers = jax.tree.map(
            lambda w, m, v: w * (1 - rate * decay) - size * m * jax.lax.rsqrt(v + 1e-16),
            layers,
            first,
            second,
        )
        return (layers, first, second), None

    zeros = jax.tree.map(jnp.zeros_like, layers)
    counts = jnp.arange(1, len(rates) + 1, dtype=jnp.float32)
    return jax.lax.scan(step, (layers, zeros, zeros), (batches, rates, counts))[0][0]


@cache
def on_device(rows: Rows) -> Any:
    return jax.block_until_ready((jnp.asarray(rows.x), jnp.asarray(rows.y)))


def train(rows: Rows, hidden: tuple[int, ...], recipe: Recipe, seed: int) -> tuple[float, np.ndarray]:
    x, y = on_device(rows)
    start = time.perf_counter()
    layers = recipe.first_weights([x.shape[1], *hidden, rows.classes or 1], seed)
    batches = recipe.batches(len(x), seed).astype(np.int32)
    constants = np.array([recipe.smoothing, recipe.decay, recipe.beta1, recipe.beta2], np.float32)
    layers = jax.block_until_ready(run(layers, x, y, batches, recipe.rates(len(batches)), constants))
    return time.perf_counter() - start, np.asarray(jax.jit(forward)(layers, rows.test_x))
