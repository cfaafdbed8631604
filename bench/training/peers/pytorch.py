"""PyTorch, with its fused AdamW and no data loader."""

import time

import numpy as np
import torch
from tasks import Rows
from torch.nn import functional

from . import Recipe


def forward(layers: list[list[torch.Tensor]], x: torch.Tensor) -> torch.Tensor:
    for weights, bias in layers[:-1]:
        x = torch.addmm(bias, x, weights).relu_()
    return torch.addmm(layers[-1][1], x, layers[-1][0])


def train(rows: Rows, hidden: tuple[int, ...], recipe: Recipe, seed: int) -> tuple[float, np.ndarray]:
    torch.set_flush_denormal(True)
    x, y = torch.from_numpy(rows.x), torch.tensor(rows.y, dtype=torch.int64 if rows.classes else None)
    start = time.perf_counter()
    first = recipe.first_weights([x.shape[1], *hidden, rows.classes or 1], seed)
    layers = [[torch.from_numpy(part).requires_grad_() for part in layer] for layer in first]
    adam = torch.optim.AdamW(
        [part for layer in layers for part in layer],
        betas=(recipe.beta1, recipe.beta2),
        weight_decay=recipe.decay,
        fused=True,
    )
    batches = torch.from_numpy(recipe.batches(len(x), seed))
    for batch, rate in zip(batches, recipe.rates(len(batches)).tolist()):
        z, answers = forward(layers, x.index_select(0, batch)), y.index_select(0, batch)
        if rows.classes:
            loss = functional.cross_entropy(z, answers, label_smoothing=recipe.smoothing)
        else:
            loss = functional.mse_loss(z[:, 0], answers)
        adam.zero_grad()
        loss.backward()
        adam.param_groups[0]["lr"] = rate
        adam.step()
    return time.perf_counter() - start, forward(layers, torch.from_numpy(rows.test_x)).detach().numpy()
