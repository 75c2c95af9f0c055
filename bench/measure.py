"""What the benchmarks share: a compiled model with its data, timers and tables."""

import json
import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from frontends import Array

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("BENCH_WORK", ROOT / "build" / "bench")).resolve()
WHORL = WORK / "whorl"
REPEATS = 5


def call(*command: str | Path | int, cwd: Path = ROOT) -> str:
    """Run a program on one thread and return its output."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, env=os.environ | {"GOMAXPROCS": "1"}
    )
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def processor_time() -> float:
    """Seconds of computing, finished children included. Other load moves it less than it moves the clock."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median time of a call. Each repeat lasts at least 40 ms."""
    count = 1
    times: list[float] = []
    while len(times) < repeats:
        start = processor_time()
        for _ in range(count):
            work()
        if (spent := processor_time() - start) < 0.04:
            count *= 2
        else:
            times.append(spent / count)
    return statistics.median(times)


@dataclass
class Model:
    """A folder like the zoo's."""

    folder: Path

    @cached_property
    def settings(self) -> dict[str, Any]:
        return dict(yaml.safe_load((self.folder / "whorl.yaml").read_text()))

    @property
    def data(self) -> Path:
        return (self.folder / str(self.settings["calib"])).with_name("test.npz")

    @cached_property
    def build(self) -> Path:
        """The build folder. It is kept until the work folder is deleted."""
        build = WORK / "builds" / self.folder.name
        if not build.exists():
            build.parent.mkdir(exist_ok=True)
            call(WHORL, "compile", self.folder / "whorl.yaml", "-o", build)
        return build

    @cached_property
    def report(self) -> dict[str, Any]:
        return dict(json.loads((self.build / "report.json").read_text()))

    def inputs(self, rows: int) -> list[Array]:
        """So many rows of each input, going round the test set."""
        data = np.load(self.data)
        x = data["x"]
        picks = data["pairs"].T if "pairs" in data else [np.arange(len(x))]
        return [x[np.resize(pick, rows)] for pick in picks]

    def repeated(self, rows: int) -> Path:
        """A data file of so many rows, going round the test set."""
        data, path = dict(np.load(self.data)), WORK / "repeated.npz"
        for key in ["pairs"] if "pairs" in data else list(data):
            data[key] = np.resize(data[key], (rows, *data[key].shape[1:]))
        np.savez(path, **data)
        return path


def table(title: str, header: str, rows: Iterable[list[Any]]) -> None:
    """Print a Markdown table row by row, then the geometric mean of each column whose head starts with "ratio"."""

    def line(cells: Iterable[Any]) -> None:
        texts = (cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}" for cell in cells)
        print("|", " | ".join(texts), "|", flush=True)

    heads = header.split(" | ")
    print(f"\n### {title}\n")
    line(heads)
    line(["---"] * len(heads))
    printed = []
    for row in rows:
        line(row)
        printed.append(row)
    if len(printed) > 1 and "ratio" in header:
        means = [
            statistics.geometric_mean(c) if h.startswith("ratio") else ""
            for h, c in zip(heads, zip(*printed, strict=True), strict=True)
        ]
        line(["geometric mean", *means[1:]])
