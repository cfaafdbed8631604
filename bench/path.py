"""Times what surrounds training: start-up, reading, predicting, and peak memory.

Usage: path.py DATA_DIR

`predict` is timed as a whole command, from start to exit. The peers are timed inside this process,
so their start-up and imports are free.
"""

import gzip
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from command import GRADLESS, print_header, print_row, run, train, usage
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

# The table, its hidden layers, and how often its rows are repeated.
TASKS = [("higgs", "32,32,32", 20), ("letter", "128,128", 30), ("covertype", "512,512", 10)]
BATCHES = [256, 1024, 8192]
REPEATS = 3


def fastest(work: Callable[[], object]) -> float:
    """Milliseconds."""
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - began))
    return min(times)


def bare_network(model: Path) -> onnxruntime.InferenceSession:
    """The model's layers alone, with no preprocessing, which is ONNX Runtime's best case."""
    tensors, nodes, last = load_file(model), [], "x"
    for index in range(len(tensors) // 2):
        if index > 0:
            nodes.append(helper.make_node("Relu", [last], [last := f"h{index}"]))
        inputs = [last, f"layers.{index}.weight", f"layers.{index}.bias"]
        nodes.append(helper.make_node("Gemm", inputs, [last := f"z{index}"], transB=1))
    takes, gives = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("x", last))
    weights = [numpy_helper.from_array(tensor, name) for name, tensor in tensors.items()]
    graph = helper.make_graph(nodes, "network", [takes], [gives], weights)
    file = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    return onnxruntime.InferenceSession(file.SerializeToString(), options)


def time_onnx(model: Path, rows: int) -> float:
    session = bare_network(model)
    width = load_file(model)["layers.0.weight"].shape[1]
    inputs = np.random.default_rng(0).standard_normal((rows, width), np.float32)

    def predict(batch: int) -> None:
        for first in range(0, rows, batch):
            session.run(None, {"x": inputs[first : first + batch]})

    return min(fastest(partial(predict, batch)) for batch in BATCHES)


def measure(source: Path, hidden: str, copies: int, work: Path) -> list[str]:
    table, array, model = work / "rows.csv", work / "rows.npy", work / "model"
    header, rows = gzip.decompress(source.read_bytes()).split(b"\n", 1)
    table.write_bytes(header + b"\n" + rows * copies)
    frame = pd.read_csv(table)
    np.save(array, np.ascontiguousarray(frame.drop(columns="label"), np.float32))
    train(source, "--hidden", hidden, "--epochs", 1, "-o", model)
    brief = [table, "--hidden", "none", "--epochs", 1]
    figures = [
        1e3 * min(train(*brief)["read_seconds"] for _ in range(REPEATS)),
        fastest(lambda: pd.read_csv(table)),
        fastest(lambda: run(GRADLESS, "predict", model, table)),
        fastest(lambda: run(GRADLESS, "predict", model, array)),
        fastest(lambda: np.load(array)),
        time_onnx(model, len(frame)),
        usage("train", table, "--hidden", hidden, "--epochs", 1)[1],
        2 * 4 * frame.size / 1e6 + 50,
    ]
    return [hidden, f"{len(frame):,}", *(f"{figure:.0f}" for figure in figures)]


def main(data: str) -> None:
    tables = Path(data) / "tables"
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        iris = fastest(lambda: run(GRADLESS, "train", tables / "iris.csv", "-o", work / "model"))
        print(f"Iris from start to exit, with default options and saving the model: {iris:.1f} ms")
        print_header(
            "Table",
            "Hidden",
            "Rows",
            "Reading CSV, ms",
            "`pandas.read_csv`, ms",
            "`predict` CSV, ms",
            "`predict` .npy, ms",
            "`numpy.load`, ms",
            "ONNX Runtime, ms",
            "`train` peak, MB",
            "Twice f32 + 50, MB",
        )
        for name, hidden, copies in TASKS:
            print_row(name, *measure(tables / f"{name}.train.csv.gz", hidden, copies, work))


if __name__ == "__main__":
    main(*sys.argv[1:])
