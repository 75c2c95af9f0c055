"""Measure whorl beside its peers and print Markdown tables. A ratio above 1 is in whorl's favour."""

import argparse
import os
from pathlib import Path

# NumPy reads this as it loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import compiling
import inference
import shapes
import simulation
from measure import WHORL, WORK, Model, call

PARTS = {
    "inference": inference.benchmark,
    "sim": simulation.benchmark,
    "hls4ml": compiling.benchmark,
    "compile": compiling.each_compile,
    "scaling": compiling.scaling,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="a folder of models, each with its whorl.yaml and test.npz")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--models", nargs="+", help="only these models")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    call("go", "build", "-o", WHORL, "./cmd/whorl")
    zoo = [Model(path.parent) for path in sorted(arguments.zoo.resolve().glob("*/whorl.yaml"))]
    untuned = []
    for name, chain in shapes.untuned().items():
        untuned.append(Model(WORK / "shapes" / name))
        chain.save(untuned[-1].folder)
    for part in arguments.parts:
        models = zoo if part == "sim" else zoo + untuned
        PARTS[part]([model for model in models if not arguments.models or model.folder.name in arguments.models])


if __name__ == "__main__":
    main()
