"""The tables, networks and scores of the training benchmark."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_files

FASHION = Path("/usr/share/datasets/fashion-mnist")
SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Task:
    table: str
    hidden: tuple[int, ...]
    # Accuracy, or R2 where the table has a `target` column.
    score: float

    @property
    def name(self) -> str:
        return f"{self.table} {self.widths}"

    @property
    def widths(self) -> str:
        return ",".join(map(str, self.hidden))


HEADLINE = (
    Task("higgs", (32, 32, 32), 0.71),
    Task("letter", (128, 128), 0.96),
    Task("fashion", (128, 128), 0.88),
)
OTHERS = (
    Task("magic", (8, 8), 0.865),
    Task("adult", (50, 50), 0.855),
    Task("kin8nm", (64, 64), 0.92),
    Task("magic", (256, 256), 0.875),
    Task("letter", (512, 512), 0.97),
    Task("california_housing", (12, 12, 12), 0.78),
    Task("covertype", (100, 100, 100), 0.82),
    Task("agaricus", (24, 24), 0.999),
    Task("fashion", (16, 16), 0.85),
)
TASKS = {task.name: task for task in HEADLINE + OTHERS}


@dataclass(frozen=True, eq=False)
class Rows:
    """Standardised `f32` inputs, with class numbers or a standardised target."""

    x: np.ndarray
    y: np.ndarray
    test_x: np.ndarray
    test_y: np.ndarray
    classes: int

    def score(self, outputs: np.ndarray) -> float:
        if self.classes:
            return float(np.mean(outputs.argmax(axis=1) == self.test_y))
        return float(1 - np.mean((outputs.ravel() - self.test_y) ** 2) / self.test_y.var())


def files(table: str, data: Path) -> list[Path]:
    """The training and test files, then any files of their labels."""
    if table == "fashion":
        kinds = ("images-idx3", "labels-idx1")
        return [FASHION / f"{part}-{kind}-ubyte.gz" for kind in kinds for part in ("train", "t10k")]
    if table == "adult":
        return [data / "raw" / f"adult-{part}.csv" for part in ("train", "test")]
    if table == "agaricus":
        return [data / "libsvm" / f"agaricus.txt.{part}" for part in ("train", "test")]
    return [data / "tables" / f"{table}.{part}.csv.gz" for part in ("train", "test")]


def load_images(paths: list[Path]) -> Rows:
    *both, y, test_y = (np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8) for path in paths)
    x, test_x = (images[16:].reshape(-1, 784).astype(np.float32) for images in both)
    # One scale for all pixels suits Adam better than one for each.
    mean, scale = x.mean(axis=0), x.std()
    return Rows((x - mean) / scale, y[8:].astype(np.int32), (test_x - mean) / scale, test_y[8:], 10)


def load_sparse(paths: list[Path]) -> Rows:
    x, y, test_x, test_y = load_svmlight_files(paths, dtype=np.float32)
    x, test_x = x.toarray(), test_x.toarray()
    return Rows(x - x.mean(axis=0), y.astype(np.int32), test_x - x.mean(axis=0), test_y, 2)


def load(table: str, data: Path) -> Rows:
    paths = files(table, data)
    if table == "fashion":
        return load_images(paths)
    if table == "agaricus":
        return load_sparse(paths)
    options = {"header": None, "comment": "|"} if table == "adult" else {}
    train, test = (pd.read_csv(path, **options) for path in paths)
    both, count = pd.concat([train, test]), len(train)
    name = next((name for name in ("label", "target") if name in both), both.columns[-1])
    answers = both.pop(name)
    x = pd.get_dummies(both).to_numpy(np.float32)
    is_flag = np.isin(x, (0, 1)).all(axis=0) & (table == "adult")
    x = (x - x[:count].mean(axis=0)) / np.where(is_flag, 1, x[:count].std(axis=0).clip(1e-2))
    if name == "target":
        y, classes = ((answers - answers[:count].mean()) / answers[:count].std()).to_numpy(np.float32), 0
    else:
        y = pd.factorize(answers.astype(str).str.rstrip("."))[0].astype(np.int32)
        classes = int(y.max()) + 1
    x = np.ascontiguousarray(x, np.float32)
    return Rows(x[:count], y[:count], x[count:], y[count:], classes)
