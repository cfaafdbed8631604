"""Training time to a test score: gradless beside JAX, PyTorch and scikit-learn.

Usage: race.py DATA_DIR [--plot FILE.svg] [TASK...]
"""

import argparse
import json
import os
import sys
from itertools import count
from pathlib import Path

import matplotlib.pyplot as plt
import peers
from command import print_header, print_row, run, train
from matplotlib.ticker import LogLocator
from runs import Run, measured
from tasks import HEADLINE, SEEDS, TASKS, Task, files

HERE = Path(__file__).parent
CURVE = (1, 2, 3, 5, 10)


def gradless(task: Task, data: Path, epochs: int) -> Run:
    rows, *others = files(task.table, data)
    options = [part for pair in zip(("--test", "--labels", "--test-labels"), others) for part in pair]

    def once(seed: int) -> tuple[float, float]:
        result = train(rows, *options, "--hidden", task.widths, "--epochs", epochs, "--seed", seed)
        return result["train_seconds"], result.get("accuracy", result.get("r2"))

    return Run("gradless", epochs, 256, *measured(once))


def peer(name: str, task: Task, data: Path, cores: int, lengths: tuple[int, ...] = ()) -> list[Run]:
    """In a process of its own, since the libraries choose their threads as they load."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = ["taskset", "-c", allowed, sys.executable, HERE / "measure.py", data, task.name, name, *lengths]
    return [Run(**fields) for fields in json.loads(run(*command, keep_output=True).stdout)]


def race(task: Task, data: Path) -> int:
    """Prints the task's row, and returns the number of cores on which JAX was fastest."""
    runs = (gradless(task, data, epochs) for epochs in count(1))
    ours = next(run for run in runs if run.score >= task.score or run.epochs == 30)
    best = []
    for name in peers.NAMES:
        tried = [(peer(name, task, data, cores)[0], cores) for cores in {1, len(os.sched_getaffinity(0))}]
        best.append(min(tried, key=lambda pair: pair[0].rank(task.score)))

    def cell(run: Run, detail: str) -> str:
        missed = "" if run.score >= task.score else f", only {run.score:.4f}"
        return f"{1e3 * run.seconds:.1f} ms ({run.epochs}{detail}{missed})"

    cells = [cell(ours, ""), *(cell(run, f", {run.batch}, {cores}") for run, cores in best)]
    fastest = min((run for run, _ in best), key=lambda run: run.rank(task.score))
    print_row(task.name, task.score, *cells, f"{fastest.seconds / ours.seconds:.1f}")
    return best[0][1]


def plot(cores: dict[Task, int], data: Path, file: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gradless"})
    figure, axes = plt.subplots(1, len(cores), figsize=(11, 3.3), layout="constrained", squeeze=False)
    for task, chart in zip(cores, axes[0]):
        ours = [gradless(task, data, epochs) for epochs in CURVE]
        for label, runs in (
            ("gradless", ours),
            ("JAX, Adam", peer("jax", task, data, cores[task], CURVE)[1:]),
        ):
            chart.semilogx(
                [1e3 * run.seconds for run in runs], [run.score for run in runs], "o-", label=label
            )
            print(f"{task.name}, {label}: {runs[-1].score:.4f} after {runs[-1].epochs} epochs", flush=True)
        chart.axhline(task.score, color="grey", linestyle=":")
        chart.set(
            title=task.name, xlabel="training time (ms)", ylabel=f"test accuracy, mean of {len(SEEDS)} seeds"
        )
        chart.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        chart.xaxis.set_major_formatter("{x:g}")
        chart.minorticks_off()
        chart.legend(loc="lower right")
    figure.savefig(file, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"of {list(TASKS)}")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    print("In brackets: epochs, and a peer's batch size and cores.")
    print_header("Task", "Score", "gradless", "JAX", "PyTorch", "scikit-learn", "Lead")
    cores = {TASKS[name]: race(TASKS[name], arguments.data) for name in arguments.tasks or TASKS}
    if arguments.plot:
        plot({task: cores[task] for task in HEADLINE if task in cores}, arguments.data, arguments.plot)


if __name__ == "__main__":
    main()
