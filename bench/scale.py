"""Measures streaming, MPI ranks and checkpoints, and prints the tables of docs/scale.md.

Usage: scale.py DATA_DIR [streaming|ranks|traffic|checkpoints]...

gradless must be built with `--features mpi`. Streaming needs 8 GB in TMPDIR, or else in /var/tmp,
and 3 GB of memory.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from command import GRADLESS, print_header, print_row, train, usage

FEATURES = 28
ROWS = 11_000_000
PORTION = 100_000
SEEDS = range(5)
# The table, hidden layers, and the method's options.
SHARED_RUNS = [
    ("higgs", "28,28", "--method admm-full --epochs 100"),
    ("letter", "128,128", "--method admm-full --epochs 50"),
    ("higgs", "32,32,32", "--tile 256 --epochs 10"),
    ("higgs", "32,32,32", "--tile 4096 --epochs 20"),
    ("letter", "128,128", "--tile 4096 --epochs 60"),
]


def generate(path: Path, rows: int, seed: int, *, by_class: bool = False) -> Path:
    """Normal features with three decimals, and a noisy class that is not linear in them."""
    cells = np.array([f"{value / 1000:+.3f}," for value in range(-9999, 10000)], "S7")
    mixture = np.random.default_rng(0).standard_normal((FEATURES, 4), np.float32) / FEATURES**0.5
    with path.open("wb") as file:
        file.write(",".join([*(f"x{column}" for column in range(FEATURES)), "label\n"]).encode())
        for wanted in [(0,), (1,)] if by_class else [(0, 1)]:
            random = np.random.default_rng(seed)
            for _ in range(rows // PORTION):
                features = random.standard_normal((PORTION, FEATURES), np.float32)
                a, b, c, d = (features @ mixture).T
                labels = a * b + np.sin(2 * c) + d / 2 + random.normal(0, 0.3, PORTION) > 0
                kept = np.isin(labels, wanted)
                text = cells[(1000 * features[kept]).astype(np.int16) + 9999].view(np.uint8)
                ends = np.array([b"0\n", b"1\n"])[labels[kept, None].astype(int)].view(np.uint8)
                file.write(np.hstack([text, ends]).data)
    return path


def rate(result: dict[str, Any]) -> float:
    """Rows a second, once they have been read and encoded."""
    return result["rows_seen"] / (result["train_seconds"] - result["prepare_seconds"])


def train_uncached(*arguments: object) -> dict[str, Any]:
    """Trains while the run's temporary files are put out of the page cache, as when memory is full."""
    words = [str(word) for word in (GRADLESS, "train", *arguments, "--json")]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            time.sleep(0.02)
            with suppress(OSError):
                for link in Path(f"/proc/{run.pid}/fd").iterdir():
                    if os.readlink(link).endswith("(deleted)"):
                        with link.open("rb") as file:
                            os.fdatasync(file)
                            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return json.loads(run.communicate()[0])


def streaming(_tables: Path, work: Path) -> None:
    test, model = generate(work / "test.csv", PORTION, 2), work / "model"
    options = ["--test", test, "--hidden", "32,32,32", "--epochs", 1]
    print_header(
        "Rows", "`--memory`", "Peak, MB", "Whole command, s", "Million rows a second", "Accuracy", "Weights"
    )
    for rows, by_class, budgets in [
        (ROWS // 10, False, ["100MB"]),
        (ROWS, True, ["100MB"]),
        (ROWS, False, ["100MB", "400MB", "4GB"]),
    ]:
        table = generate(work / "rows.csv", rows, 1, by_class=by_class)
        for budget in budgets:
            seconds, peak, output = usage("train", table, *options, "--memory", budget, "-o", model, "--json")
            result = json.loads(output)
            print_row(
                f"{rows:,}" + ", sorted by class" * by_class,
                budget,
                f"{peak:.0f}",
                f"{seconds:.2f}",
                f"{rate(result) / 1e6:.1f}",
                f"{result['accuracy']:.4f}",
                result["weights_sha256"][:8],
            )
    uncached = rate(train_uncached(table, *options, "--memory", "100MB"))
    print(f"\nWith no help from the page cache: {uncached / 1e6:.1f} million rows a second")
    seconds, peak, _ = usage("predict", model, table, "--memory", "100MB")
    print(f"`predict` on {ROWS:,} rows with `--memory 100MB`: {seconds:.2f} s and {peak:.0f} MB")


def shared_run(tables: Path, task: tuple[str, str, str], ranks: int, *more: object) -> dict[str, Any]:
    name, hidden, options = task
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "-n", ranks]
    files = [tables / f"{name}.train.csv.gz", "--test", tables / f"{name}.test.csv.gz"]
    return train(*files, "--hidden", hidden, *options.split(), "--threads", 1, *more, launcher=launcher)


def ranks(tables: Path, _work: Path) -> None:
    print_header("Table", "Hidden", "Options", "Accuracy", "One rank, s", "Two ranks, s", "Ratio")
    for task in SHARED_RUNS:
        pairs = [[shared_run(tables, task, count, "--seed", seed) for count in (1, 2)] for seed in SEEDS]
        if any(one["weights_sha256"] != two["weights_sha256"] for one, two in pairs):
            raise SystemExit(f"{task}: two ranks gave other weights than one")
        one, two = (median(result["train_seconds"] for result in side) for side in zip(*pairs))
        accuracy = mean(pair[0]["accuracy"] for pair in pairs)
        figures = [f"{accuracy:.3f}", f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}"]
        print_row(*task[:2], f"`{task[2]}`", *figures)


def traffic(tables: Path, _work: Path) -> None:
    """By the difference between two lengths of run, which leaves out what is sent only once."""
    print_header("Table", "Hidden", "Options", "Exchanges a step", "kB a step, 2 ranks", "kB a step, 4 ranks")
    for name, hidden, options in SHARED_RUNS:
        options, kilobytes = options.split(" --epochs")[0], []
        for count in (2, 4):
            short, long = (shared_run(tables, (name, hidden, options), count, "--epochs", n) for n in (1, 2))
            steps = -(-long["train_rows"] // int(options.split()[1])) if "--tile" in options else 1
            exchanges, sent = ((long[key] - short[key]) / steps for key in ("exchanges", "bytes_sent"))
            kilobytes.append(f"{sent / 1e3:.0f}")
        print_row(name, hidden, f"`{options}`", f"{exchanges:.0f}", *kilobytes)


def checkpoints(tables: Path, work: Path) -> None:
    print_header("Checkpoints", "`train_seconds`")
    run = [tables / "higgs.train.csv.gz", "--hidden", "32,32,32", "--epochs", 60]
    keep = ["--checkpoint", work / "checkpoint"]
    for name, more in [
        ("None", []),
        ("Every 30 s", keep),
        ("Every 0.1 s", [*keep, "--checkpoint-every", 0.1]),
    ]:
        print_row(name, f"{median(train(*run, *more)['train_seconds'] for _ in SEEDS):.3f}")


def main(data: str, *chosen: str) -> None:
    parts = {part.__name__: part for part in (streaming, ranks, traffic, checkpoints)}
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as work:
        for name in chosen or parts:
            parts[name](Path(data) / "tables", Path(work))


if __name__ == "__main__":
    main(*sys.argv[1:])
