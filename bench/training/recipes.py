"""The best recipes that `search.py` has found, one for each task and batch size."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd
from peers import Recipe

FILE = Path(__file__).with_suffix(".csv")


def stored() -> dict[str, list[Recipe]]:
    recipes: dict[str, list[Recipe]] = {}
    for row in pd.read_csv(FILE, float_precision="round_trip").to_dict("records"):
        recipes.setdefault(row.pop("task"), []).append(Recipe(**row))
    return recipes


def store(recipes: dict[str, list[Recipe]]) -> None:
    rows = [{"task": task} | asdict(recipe) for task, found in recipes.items() for recipe in found]
    pd.DataFrame(rows).to_csv(FILE, index=False)
