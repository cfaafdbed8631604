"""Reads a model as its documentation says, with the safetensors package, and prints its weights' digest."""

import hashlib
import json
import sys

from safetensors import safe_open

with safe_open(sys.argv[1], "numpy") as file:
    widths = json.loads(file.metadata()["gradless"])["model"]["widths"]
    digest = hashlib.sha256()
    for index in range(len(widths) - 1):
        weight, bias = (file.get_tensor(f"layers.{index}.{part}") for part in ("weight", "bias"))
        assert weight.shape == (widths[index + 1], widths[index])
        digest.update(weight.tobytes() + bias.tobytes())
print(digest.hexdigest())
