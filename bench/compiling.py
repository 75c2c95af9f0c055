"""The compiler and the gate against hls4ml, and the compiler against itself on larger models."""

import contextlib
import io
import statistics
from typing import Any

import hls4ml
import numpy as np
import shapes
from measure import WHORL, WORK, Model, call, processor_time, seconds, table
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.gemm_to_matmul import GemmToMatMul
from qonnx.util.cleanup import cleanup_model

# The dense models, which hls4ml converts from ONNX as they are.
CONVERTIBLE = ("jet-mlp", "uwb-mlp")


def compile_cost(model: Model) -> tuple[float, float]:
    """The median processor seconds and peak megabytes of a compile."""
    costs = []
    for _ in range(3):
        # A child of this process would start with its peak, so a small program measures it.
        command: list[Any] = [WHORL, "compile", model.folder / "whorl.yaml", "-o", WORK / "timed"]
        call("time", "-f", "%U %S %M", "-o", WORK / "cost", *command)
        user, system, kilobytes = map(float, (WORK / "cost").read_text().split())
        costs.append((user + system, kilobytes / 1024))
    return statistics.median(c[0] for c in costs), statistics.median(c[1] for c in costs)


def against_hls4ml(model: Model) -> list[Any]:
    with contextlib.redirect_stdout(io.StringIO()):
        graph = cleanup_model(ModelWrapper(str(model.folder / model.settings["model"])), override_inpsize=1)
        graph = cleanup_model(graph.transform(GemmToMatMul()))
        start = processor_time()
        config = hls4ml.utils.config_from_onnx_model(graph, granularity="name", backend="Vitis")
        peer = hls4ml.converters.convert_from_onnx_model(
            graph, hls_config=config, backend="Vitis", output_dir=str(WORK / "hls4ml")
        )
        peer.compile()
        their_compile = processor_time() - start
    x, rows = np.ascontiguousarray(model.inputs(1000)[0], dtype=np.float32), 300_000
    their_row, data = seconds(lambda: peer.predict(x), 3) / len(x), model.repeated(rows)
    our_row = seconds(lambda: call(WHORL, "check", model.build, "--data", data, "--max-drop", 100), 3) / rows
    our_compile = compile_cost(model)[0]
    return [
        model.folder.name,
        their_compile,
        our_compile,
        their_compile / our_compile,
        1 / their_row,
        1 / our_row,
        their_row / our_row,
    ]


def benchmark(models: list[Model]) -> None:
    table(
        "Compiling, in seconds, and checking, in rows per second",
        "model | hls4ml convert + compile | `whorl compile` | ratio | hls4ml C simulation | `whorl check` | ratio",
        (against_hls4ml(model) for model in models if model.folder.name in CONVERTIBLE),
    )


def each_compile(models: list[Model]) -> None:
    rows = ([model.folder.name, *compile_cost(model)] for model in models)
    table("The cost of a compile", "model | seconds | megabytes", rows)


def scaling(_: list[Model]) -> None:
    def growth(name: str, pair: tuple[shapes.Chain, shapes.Chain]) -> list[Any]:
        costs = []
        for chain in pair:
            chain.save(WORK / "scaled")
            costs.append(compile_cost(Model(WORK / "scaled")))
        (time, memory), (larger_time, larger_memory) = costs
        return [name, time, larger_time, larger_time / time, memory, larger_memory, larger_memory / memory]

    table(
        "Compiling a model ten times the size",
        "ten times the | seconds before | after | growth | megabytes before | after | growth",
        (growth(name, pair) for name, pair in shapes.scaling().items()),
    )
