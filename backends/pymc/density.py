"""A model's compiled log density: built once for its code, then bound to any data."""

import ctypes
import io
import json
import os
import pickle
import subprocess
import sys
import tokenize
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ...dsl.diagnostics import RunoffError
from ..cache import cache_folder, cached_build
from ..problem import Problem, Progress
from .loading import host_processor, load_object

_DENSITY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_ssize_t, *[ctypes.c_void_p] * 4)


class CompiledModel:
    def __init__(self, folder: Path) -> None:
        contents = json.loads((folder / "model.json").read_text())
        self.data_types: dict[str, str] = contents["data"]
        self._engine = load_object(folder / "model.o", contents["needed"])
        self.density_address = self._engine.get_function_address("density")
        self.draw_address = self._engine.get_function_address("draw")


class Density:
    """A compiled model with its data, bounds and working memory, for one thread at a time."""

    def __init__(
        self, model: CompiledModel, problem: Problem, lower: np.ndarray, upper: np.ndarray
    ) -> None:
        self.model = model
        self.size = lower.size
        values = np.empty(self.size)
        data = [
            np.array(problem.data[name] - (name in problem.indexes), dtype)
            for name, dtype in model.data_types.items()
        ]
        workspace = [np.array(lower, float), np.array(upper, float), values, np.empty(self.size)]
        self._arrays = [*workspace, *split_unknowns(problem, values).values(), *data]
        self.table = np.array([(array.ctypes.data, array.size) for array in self._arrays], np.intp)

    def __call__(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """The log density and its gradient, which are NaN if the model raised an error."""
        position = np.ascontiguousarray(position, float)
        gradient, result = np.empty(self.size), np.array(np.nan)
        pointers = (array.ctypes.data for array in (position, gradient, result, self.table))
        _DENSITY(self.model.density_address)(self.size, *pointers)
        return float(result), gradient


def split_unknowns(problem: Problem, joined: np.ndarray) -> dict[str, np.ndarray]:
    """Each unknown's view of the last axis."""
    ends = np.cumsum([unknown.lower.size for unknown in problem.unknowns])
    parts = np.split(joined, ends[:-1], axis=-1)
    return {unknown.name: part for unknown, part in zip(problem.unknowns, parts, strict=True)}


def compiled_model(problem: Problem, progress: Progress) -> CompiledModel:
    def build(folder: Path) -> None:
        progress("compiling the model, once only")
        _run_compiler(folder, problem)

    names = " ".join(unknown.name for unknown in problem.unknowns)
    return _load(cached_build("pymc", [_meaning(problem.code), names, *_toolchain()], build))


_load = lru_cache(maxsize=64)(CompiledModel)


@lru_cache(maxsize=64)
def _meaning(code: str) -> str:
    """The code without its comments and layout."""
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    kept = [token[:2] for token in tokens if token.type not in (tokenize.COMMENT, tokenize.NL)]
    return repr(kept)


@cache
def _toolchain() -> list[str]:
    """All that shapes the machine code, besides the model."""
    packages = ["pymc", "pytensor", "numba", "llvmlite", "numpy", "scipy"]
    sources = ["compiler.py", "entry_points.py", "graph.py", "machine_code.py", "rewrites.py", "runtime.ll"]
    return [
        sys.version,
        *host_processor(),
        *map(version, packages),
        *(Path(__file__).with_name(name).read_text("utf-8") for name in sources),
    ]


def _run_compiler(folder: Path, problem: Problem) -> None:
    settings = {
        "PYTENSOR_FLAGS": f"cxx=,numba__cache=False,base_compiledir='{cache_folder() / 'pytensor'}'",
        "PYTENSORRC": os.devnull,
    }
    done = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.compiler", folder],
        input=pickle.dumps(problem),
        env=os.environ | settings,
        capture_output=True,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-2000:]
        raise RunoffError(
            f"PyMC could not compile this model:\n{cause}\nhint: try `--backend stan`"
        )
