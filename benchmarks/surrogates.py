"""The objectives and past studies of YAHPO Gym's spaces. It needs `pip install onnxruntime`."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd


class Surrogate:
    """One folder with space.json, datasets.csv, studies.csv, surrogate.json and model.onnx."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.space = json.loads((folder / "space.json").read_text())
        self.datasets = pd.read_csv(folder / "datasets.csv", index_col="dataset")
        self.studies = pd.read_csv(folder / "studies.csv")
        self.layout = json.loads((folder / "surrogate.json").read_text())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._model = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self._inputs = [each.name for each in self._model.get_inputs()]

    def measure(self, dataset: str, parameters: dict) -> dict[str, float]:
        """Every metric of one point."""
        code = self.datasets.at[dataset, "code"]
        return {name: float(at[0]) for name, at in self.measure_many(code, [parameters]).items()}

    def measure_many(self, code: int, points: list[dict]) -> dict[str, np.ndarray]:
        codes, fixed = self.layout["codes"], self.layout["fixed"]
        labels = [[code, *(codes[name][point[name]] for name in codes)] for point in points]
        numbers = [[(fixed | p).get(name, 0) for name in self.layout["numbers"]] for p in points]
        arrays = np.array(labels, np.int32), np.array(numbers, np.float32)
        [output] = self._model.run(None, dict(zip(self._inputs, arrays, strict=True)))
        return {
            name: output[:, metric["column"]].astype(float) * metric["times"]
            for name, metric in self.layout["metrics"].items()
        }
