"""Prints answers.json: what SciPy, scikit-learn and CVXPY make of the problems in support.rs."""

import json
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.sparse.linalg import lsmr
from sklearn.linear_model import Lasso, MultiTaskLasso

a, b = (
    np.fromfunction(lambda i, j, s=s: np.sin(s * (i + 1) * (j + 2) + i * i), shape)
    for s, shape in [(1, (30, 12)), (9, (30, 2))]
)
answers: dict[str, Any] = {"iterates": [], "stops": [], "objectives": {}}
for damp in [0.0, 1.5]:
    for count in range(1, 7):
        x, _, _, *norms = lsmr(a, b[:, 0], damp, 0, 0, 0, count)
        answers["iterates"].append({"damp": damp, "iterations": count, "x": list(x), "norms": norms})
for consistent, tolerance, conlim in [
    (0, 1e-2, 1e8),
    (0, 1e-6, 1e8),
    (1, 1e-2, 1e8),
    (1, 1e-6, 1e8),
    (0, 0, 1.2),
]:
    rhs = a.sum(axis=1) if consistent else b[:, 0]
    _, stop, count, *_ = lsmr(a, rhs, 0, tolerance, tolerance, conlim, 100)
    case = {"consistent": consistent, "tolerance": tolerance, "conlim": conlim}
    answers["stops"].append(case | {"stop": stop, "iterations": count})

x = cp.Variable((12, 2))
squares = cp.sum_squares(a @ x - b) / 2
l1, fused = cp.sum(cp.abs(x)), cp.sum(cp.abs(cp.diff(x)))
rows = cp.sum(cp.norm(x, axis=1))
groups = sum(cp.sum(cp.norm(x[first : first + 3], axis=0)) for first in range(0, 12, 3))
steps = [cp.vstack([x[at + 4 * (at < 8)] - x[at], x[at + (at % 4 < 3)] - x[at]]) for at in range(12)]
variation = sum(cp.sum(cp.norm(step, axis=0)) for step in steps)
constraints = [a[:3] @ x == 2 * b[:3]]
for name, penalty, subject_to in [
    ("groups", 4 * groups, []),
    ("fused", 2 * fused, []),
    ("fused lasso", fused + l1, []),
    ("variation", variation, []),
    ("damped lasso", 2 * l1 + 9 * cp.sum_squares(x) / 2, []),
    ("constrained", 0, constraints),
    ("constrained lasso", 2 * l1, constraints),
]:
    problem = cp.Problem(cp.Minimize(squares + penalty), subject_to)
    answers["objectives"][name] = problem.solve("CLARABEL", tol_gap_rel=1e-10, tol_gap_abs=1e-10)
for name, model, penalty in [("lasso", Lasso, l1), ("multi-task", MultiTaskLasso, rows)]:
    x.value = model(3 / 30, fit_intercept=False, tol=1e-14, max_iter=10**6).fit(a, b).coef_.T
    answers["objectives"][name] = (squares + 3 * penalty).value
print(json.dumps(answers))
