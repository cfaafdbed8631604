"""Runs the release build of gradless for the benchmarks, and prints their tables."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

GRADLESS = Path(__file__).resolve().parent.parent / "target/release/gradless"


def run(*command: object, keep_output: bool = False) -> subprocess.CompletedProcess[str]:
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    words = list(map(str, command))
    done = subprocess.run(words, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done


def train(*arguments: object, launcher: Iterable[object] = ()) -> dict[str, Any]:
    """The result of `gradless train --json`."""
    return json.loads(run(*launcher, GRADLESS, "train", *arguments, "--json", keep_output=True).stdout)


def usage(*arguments: object) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output. By GNU time, since a child would inherit this process's peak."""
    done = run("time", "--format=%e %M", GRADLESS, *arguments, keep_output=True)
    seconds, kibibytes = done.stderr.split()[-2:]
    return float(seconds), int(kibibytes) * 1024 / 1e6, done.stdout


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
