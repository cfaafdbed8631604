"""Runs each NAME.onnx on the raw cells of DATA, and compares with the predictions in NAME.csv.

Usage: run_onnx.py DATA NAME...
"""

import csv
import json
import sys

import numpy as np
import onnx
import onnxruntime

TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}


def read(path: str) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run(name: str, rows: list[dict[str, str]]) -> dict[str, np.ndarray]:
    onnx.checker.check_model(f"{name}.onnx", full_check=True)
    session = onnxruntime.InferenceSession(f"{name}.onnx")
    feeds = {}
    for feed in session.get_inputs():
        columns = json.loads(session.get_modelmeta().custom_metadata_map[feed.name])
        cells = np.array([[row[column] for column in columns] for row in rows])
        feeds[feed.name] = np.where(cells == "NA", "nan", cells).astype(TYPES[feed.type])
    return {output.name: value for output, value in zip(session.get_outputs(), session.run(None, feeds))}


def compare(outputs: dict[str, np.ndarray], predictions: list[dict[str, str]]) -> None:
    """ONNX computes in f32 and `cpu` in steps of 1/512, so they differ by that rounding."""
    expected = np.array([list(row.values()) for row in predictions])
    if "values" in outputs:
        values = expected.astype(float)
        assert (abs(outputs["values"] - values) <= 0.02 * values.std(axis=0)).all()
        return
    best = np.sort(outputs["scores"], axis=1)
    clear = best[:, -1] - best[:, -2] > 0.03
    assert clear.mean() > 0.8 and (outputs["label"] == expected[:, 0])[clear].all()
    if expected.shape[1] > 1:
        np.testing.assert_allclose(outputs["probabilities"], expected[:, 1:].astype(float), atol=0.01)


for model in sys.argv[2:]:
    compare(run(model, read(sys.argv[1])), read(f"{model}.csv"))
    print(model, "agrees")
