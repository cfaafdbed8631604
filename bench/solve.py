"""Times `gradless solve` beside SciPy, NumPy and CVXPY, and checks its answers against theirs.

DATA_DIR holds lsq/ (Harwell-Boeing problems), nist/ (StRD regressions) and tables/letter.*. Each time
is the best of several runs and leaves out reading files. The table `simulated` takes 20 minutes, and
runs only when it is named.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from command import print_header, print_row
from safetensors.numpy import load_file
from scipy.sparse.linalg import lsmr

Array = Any
Case = tuple[str, Array, Array]
PRUNING = ["", "--group 0.13", "--l1 0.07"]


@dataclass
class Bench:
    """Where the command, the data and the scratch files are."""

    gradless: str
    data: Path
    scratch: Path
    repeats: int
    only: str

    def save(self, name: str, matrix: Array) -> str:
        """Writes a matrix in the format that suits it."""
        if scipy.sparse.issparse(matrix):
            scipy.io.mmwrite(self.scratch / f"{name}.mtx", matrix)
            return str(self.scratch / f"{name}.mtx")
        np.save(self.scratch / f"{name}.npy", matrix)
        return str(self.scratch / f"{name}.npy")

    def solve(self, a: Array, b: Array, options: str = "", repeats: int = 1) -> tuple[dict[str, Any], Array]:
        """The JSON of the fastest run, each in a new process, and the answer."""
        out = self.scratch / "x.npy"
        command = [self.gradless, "solve", self.save("a", a), self.save("b", b), "--json", "-o", str(out)]
        command += options.split()
        runs = [subprocess.run(command, capture_output=True, text=True, check=False) for _ in range(repeats)]
        if not runs[0].stdout:
            raise SystemExit(runs[0].stderr)
        facts = min((json.loads(run.stdout) for run in runs), key=lambda run: run["solve_seconds"])
        return facts, np.load(out).reshape(a.shape[1], *b.shape[1:])

    def facts(self, *arguments: object) -> dict[str, Any]:
        """The JSON of a command that must succeed."""
        command = [self.gradless, *map(str, arguments), "--json"]
        return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))

    def timed(self, work: Callable[[], Any]) -> tuple[float, Any]:
        """The least time of several calls, or of one slow one, and the result."""
        times: list[float] = []
        while len(times) < self.repeats and sum(times) < 1:
            began = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - began)
        # BLAS threads spin for a while, and would slow whatever is timed next.
        time.sleep(0.15)
        return min(times), result

    def harwell_boeing(self) -> Iterator[Case]:
        """The problems with their own right-hand sides."""
        for name in ["well1033", "well1850", "illc1033"]:
            a, b = (scipy.io.mmread(self.data / "lsq" / f"{name}{part}.mtx") for part in ["", "_rhs1"])
            yield name, a.tocsr(), b.ravel()


def row(*cells: object) -> None:
    """Prints a row of a table, with three digits of each float."""
    print_row(*(f"{cell:.3g}" if isinstance(cell, float) else cell for cell in cells))


def error(x: Array, exact: Array) -> float:
    """The relative error."""
    return float(np.linalg.norm(x - exact) / np.linalg.norm(exact))


def whole(a: Array) -> Array:
    """A matrix with every entry stored."""
    return a.toarray() if scipy.sparse.issparse(a) else a


def lstsq(a: Array, b: Array) -> Array:
    """LAPACK's answer."""
    return np.linalg.lstsq(whole(a), b)[0]


def scipy_lsmr(a: Array, b: Array) -> list[Any]:
    """SciPy's results for each right-hand side, at the command's default tolerances."""
    return [lsmr(a, column, atol=1e-10, btol=1e-10, maxiter=10**5) for column in b.reshape(len(b), -1).T]


def conditioned(rows: int, cols: int, condition: float) -> Array:
    """A dense matrix whose singular values are spread evenly on a log scale."""
    random = np.random.default_rng(1)
    left, right = (np.linalg.qr(random.normal(size=(side, cols)))[0] for side in [rows, cols])
    return left * np.geomspace(1, 1 / condition, cols) @ right


def sparse(bench: Bench) -> None:
    """Sparse problems beside SciPy."""
    print_header("Problem", "Iterations", "SciPy's", "ms", "SciPy ms", "Ratio", "Norm of x", "Norm of r")
    random = np.random.default_rng(0)
    large = scipy.sparse.random_array((200_000, 50_000), density=1e-4, rng=random).tocsr()
    for name, a, b in [*bench.harwell_boeing(), ("random 200000x50000", large, random.normal(size=200_000))]:
        facts, _ = bench.solve(a, b, repeats=bench.repeats)
        seconds, (peer,) = bench.timed(partial(scipy_lsmr, a, b))
        own, norms = (
            facts["solve_seconds"],
            (f"{facts[key]:.10g}" for key in ["solution_norm", "residual_norm"]),
        )
        row(name, facts["iterations"], peer[2], own * 1e3, seconds * 1e3, seconds / own, *norms)


def dense(bench: Bench) -> None:
    """Dense problems beside SciPy and LAPACK."""
    print_header(
        "Matrix",
        "Right-hand sides",
        "Iterations",
        "ms",
        "lstsq ms",
        "SciPy ms",
        "Ratio to the faster",
        "Error",
    )
    random = np.random.default_rng(0)
    cases = [
        ("Gaussian", random.normal(size=(4096, 128)), 64),
        ("uniform", random.random(size=(4096, 128)), 64),
        ("condition 100", conditioned(4096, 128, 100), 64),
        ("Gaussian", random.normal(size=(4096, 128)), 1),
        ("Gaussian", random.normal(size=(10_000, 1000)), 1),
        ("Gaussian", random.normal(size=(200, 2000)), 16),
    ]
    for name, a, width in cases:
        b = random.normal(size=(len(a), width))
        facts, x = bench.solve(a, b, repeats=bench.repeats)
        (direct, exact), (iterative, _) = (bench.timed(partial(peer, a, b)) for peer in [lstsq, scipy_lsmr])
        own = facts["solve_seconds"]
        times = (own * 1e3, direct * 1e3, iterative * 1e3, min(direct, iterative) / own)
        row(f"{name} {a.shape[0]}x{a.shape[1]}", width, facts["iterations"], *times, error(x, exact))


def refinement_cases(rows: int, cols: int, condition: float) -> Iterator[Case]:
    """A dense problem with no residual, and with one ten times as long as Ax."""
    random = np.random.default_rng(0)
    a = conditioned(rows, cols, condition)
    fitted, noise = a @ random.normal(size=cols), random.normal(size=rows)
    noise -= a @ lstsq(a, noise)
    yield f"dense {rows}x{cols}, no residual", a, fitted
    yield f"dense {rows}x{cols}, residual 10 times Ax", a, fitted + noise * 10 / error(fitted + noise, fitted)


def refinement(bench: Bench) -> None:
    """What refinement makes of the fixed-point core."""
    print_header("Problem", "Condition", "Stop", "Passes", "Iterations", "Unrefined error", "Error", "ms")
    random = np.random.default_rng(0)
    cases = list(bench.harwell_boeing())
    for shape in [(500, 100, 10), (500, 100, 200), (20_000, 50, 200), (500, 100, 2000)]:
        cases += refinement_cases(*shape)
    cases.append(("dense 100x500", conditioned(500, 100, 200).T, random.normal(size=100)))
    low_rank = conditioned(500, 80, 200) @ conditioned(100, 80, 1).T
    cases.append(("dense 500x100 of rank 80", low_rank, random.normal(size=500)))
    for name, a, b in cases:
        facts, x = bench.solve(a, b, "--backend cpu")
        values = np.linalg.svd(whole(a), compute_uv=False)
        condition = round(values[0] / values[values > 1e-12 * values[0]][-1])
        counts = (facts[key] for key in ["stop", "passes", "iterations", "unrefined_error"])
        row(name, condition, *counts, error(x, lstsq(a, b)), facts["solve_seconds"] * 1e3)


def simulated(bench: Bench) -> None:
    """Refinement on the accelerator's Verilog."""
    print_header("Problem", "Passes", "Iterations", "Cycles", "Error", "Bits of cpu")
    for name, a, b in [*refinement_cases(96, 32, 200), next(bench.harwell_boeing())]:
        if bench.only in name:
            (_, on_cpu), (facts, x) = (bench.solve(a, b, f"--backend {end}") for end in ["cpu", "sim"])
            counts = (facts[key] for key in ["passes", "iterations", "cycles"])
            row(name, *counts, error(x, lstsq(a, b)), np.array_equal(x, on_cpu))


def pruning(bench: Bench) -> None:
    """Networks on letter, a line a seed, with the cycles of inference on the simulated accelerator."""
    print_header("Options", "Seed", "Widths", "Weights", "Not zero", "Accuracy", "Cycles a row")
    train, test = (bench.data / "tables" / f"letter.{part}.csv.gz" for part in ["train", "test"])
    model = bench.scratch / "letter.safetensors"
    for options, seed in itertools.product(PRUNING, range(3)):
        common = ["--hidden", "128,128", "--epochs", 40, "--seed", seed, "-o", model]
        facts = bench.facts("train", train, "--test", test, *common, *options.split())
        weights = [tensor for name, tensor in load_file(model).items() if name.endswith("weight")]
        counts = (sum(layer.size for layer in weights), sum(np.count_nonzero(layer) for layer in weights))
        cycles = ""
        if seed == 0:
            scores = bench.facts("eval", model, test, "--backend", "sim")
            cycles = f"{scores['cycles'] / scores['rows']:.1f}"
        row(options or "dense", seed, facts["widths"], *counts, f"{facts['accuracy']:.4f}", cycles)


def nist(bench: Bench) -> None:
    """Correct digits of the worst coefficient."""
    settings = ["", "--atol 0 --btol 0 --conlim 0"]
    print_header("Problem", "Condition, scaled", "Digits by default", "With no tolerance", "lstsq, scaled")
    for path in sorted((bench.data / "nist").glob("*.certified.csv")):
        name = path.name.split(".")[0]
        exact = np.loadtxt(path, delimiter=",", skiprows=1, usecols=1, ndmin=1)
        table = np.loadtxt(path.with_name(f"{name}.csv"), delimiter=",", skiprows=1)
        b, a = table[:, 0], table[:, 1:]
        if name == "Longley":
            a = np.column_stack([np.ones(len(a)), a])
        elif len(exact) > 1:
            a = a ** np.arange(len(exact))
        lengths = np.linalg.norm(a, axis=0)
        runs = [bench.solve(a, b, options) for options in settings]
        answers = [x for _, x in runs] + [lstsq(a / lengths, b) / lengths]
        digits = [f"{max(0, -np.log10(max(np.abs(x / exact - 1).max(), 1e-15))):.1f}" for x in answers]
        notes = ["" if facts["converged"] else f" (stop {facts['stop']})" for facts, _ in runs] + [""]
        row(name, float(np.linalg.cond(a / lengths)), *map(str.__add__, digits, notes))


def penalised(bench: Bench) -> Iterator[tuple[Case, str, Callable[[Any], tuple[Any, list[Any]]], Any]]:
    """Each problem, its options, its penalty and constraints in CVXPY, and any scikit-learn model."""
    import cvxpy as cp
    from sklearn.linear_model import Lasso, MultiTaskLasso

    random = np.random.default_rng(0)

    def regression(a: Array, *width: int) -> tuple[Array, Array]:
        x = random.normal(size=(a.shape[1], *width))
        x[a.shape[1] // 5 :] = 0
        return a, a @ x + 0.1 * random.normal(size=(a.shape[0], *width))

    def lasso(name: str, a: Array, b: Array, share: float) -> Any:
        weight = share * np.abs(a.T @ b).max()
        model = Lasso(weight / len(b), fit_intercept=False, tol=1e-10, max_iter=10**5)
        return (f"lasso, {name}", a, b), f"--l1 {weight}", lambda x: (weight * cp.norm1(x), []), model

    def variation(name: str, a: Array, side: int, weight: float) -> Any:
        image = np.zeros((side, side))
        image[side // 4 : side // 2, side // 4 :] = 1
        image[np.hypot(*np.indices(image.shape) - 0.7 * side) < side / 5] = 0.5
        step = scipy.sparse.diags([np.r_[-np.ones(side - 1), 0], np.ones(side - 1)], [0, 1])
        down, right = scipy.sparse.kron(step, np.eye(side)), scipy.sparse.kron(np.eye(side), step)
        case = (f"TV {side}x{side}, {name}", a, a @ image.ravel() + 0.1 * random.normal(size=a.shape[0]))
        options = f"--tv {side}x{side} --tv-weight {weight}"
        return (
            case,
            options,
            lambda x: (weight * cp.sum(cp.norm(cp.vstack([down @ x, right @ x]), axis=0)), []),
            None,
        )

    yield lasso("60x20", *regression(random.normal(size=(60, 20))), 0.1)
    yield lasso("1000x200", *regression(random.normal(size=(1000, 200))), 0.05)
    yield lasso("100x500", *regression(random.normal(size=(100, 500))), 0.01)
    yield lasso(
        "300x50, uneven", *regression((3 + random.normal(size=(300, 50))) * np.geomspace(1, 1e3, 50)), 1e-4
    )
    yield lasso(*next(bench.harwell_boeing()), 0.001)
    a, b = regression(random.normal(size=(300, 100)))
    yield (
        ("group, 300x100", a, b),
        "--group 50 --groups 5",
        lambda x: (50 * cp.sum(cp.norm(cp.reshape(x, (20, 5), "C"), axis=1)), []),
        None,
    )
    yield (
        ("fused lasso, 300x100", a, b),
        "--fused 20 --l1 5",
        lambda x: (20 * cp.tv(x) + 5 * cp.norm1(x), []),
        None,
    )
    c, d = random.normal(size=(10, 100)), random.normal(size=10)
    subject_to = f"--subject-to {bench.save('c', c)} {bench.save('d', d)}"
    yield ("10 constraints, 300x100", a, b), subject_to, lambda x: (0, [c @ x == d]), None
    yield ("lasso with them", a, b), f"--l1 20 {subject_to}", lambda x: (20 * cp.norm1(x), [c @ x == d]), None
    tasks = MultiTaskLasso(50 / 300, fit_intercept=False, tol=1e-10)
    yield (
        ("multi-task, 300x100x4", *regression(a, 4)),
        "--group 50",
        lambda x: (50 * cp.sum(cp.norm(x, axis=1)), []),
        tasks,
    )
    signal = np.repeat(random.normal(size=20), 250) + 0.3 * random.normal(size=5000)
    yield (
        ("fused, signal of 5000", scipy.sparse.eye(5000).tocsr(), signal),
        "--fused 5",
        lambda x: (5 * cp.tv(x), []),
        None,
    )
    for side, weight in [(16, 0.1), (32, 0.5), (64, 0.1), (128, 0.1)]:
        yield variation(f"weight {weight}", scipy.sparse.eye(side**2).tocsr(), side, weight)
    yield variation("half the pixels", scipy.sparse.eye(1024).tocsr()[random.random(1024) < 0.5], 32, 0.05)
    yield variation("150 projections", random.normal(size=(150, 256)), 16, 1)


def penalties(bench: Bench) -> None:
    """Penalised and constrained fits beside CVXPY's default solver, with objectives from tight solves."""
    import cvxpy as cp

    print_header(
        "Problem", "Iterations", "ms", "CVXPY ms", "Ratio", "Objective against CVXPY", "Against scikit-learn"
    )
    for (name, a, b), options, terms, model in penalised(bench):
        if bench.only not in name:
            continue
        x = cp.Variable((a.shape[1], *b.shape[1:]))
        penalty, constraints = terms(x)
        objective = cp.Minimize(cp.sum_squares(a @ x - b) / 2 + penalty)
        facts, x.value = bench.solve(a, b, options, bench.repeats)
        own: Any = objective.value
        seconds, _ = bench.timed(lambda o=objective, c=constraints: cp.Problem(o, c).solve())  # type: ignore[misc]
        tight = {"tol_gap_rel": 1e-10, "tol_gap_abs": 1e-10, "tol_feas": 1e-10}
        excess: list[object] = [
            float(own / cp.Problem(objective, constraints).solve("CLARABEL", **tight) - 1),
            "",
        ]
        if model:
            x.value = model.fit(a, b).coef_.T
            excess[1] = float(own / objective.value - 1)
        times = (facts["solve_seconds"] * 1e3, seconds * 1e3, seconds / facts["solve_seconds"])
        row(name, f"{facts['iterations']}{'' if facts['converged'] else ' (missed)'}", *times, *excess)


def main() -> None:
    """Prints the chosen tables."""
    tables = {
        table.__name__: table for table in [sparse, dense, refinement, nist, penalties, pruning, simulated]
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}")
    parser.add_argument("--gradless", default=str(Path(__file__).parent.parent / "target/release/gradless"))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--only", default="", help="the penalised or simulated problems with this in their name"
    )
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.gradless, arguments.data, Path(scratch), arguments.repeats, arguments.only)
        for name in arguments.tables or list(tables)[:-1]:
            tables[name](bench)


if __name__ == "__main__":
    main()
