"""The process that compiles one model: a pickled `Problem` in, files in the given folder out.

It is a process of its own so that PyMC's memory, settings and warnings end with it.
"""

import gc
import json
import os
import pickle
import sys
from pathlib import Path

from ..problem import Problem


def compile_into(folder: Path, problem: Problem) -> None:
    from .graph import density_graph
    from .machine_code import assemble, translate_only

    graph = density_graph(problem)
    translate_only()

    from .entry_points import entry_points

    code, needed = assemble(entry_points(graph))
    data = {variable.name: variable.dtype for variable in graph.inputs[len(problem.unknowns) :]}
    (folder / "model.o").write_bytes(code)
    (folder / "model.json").write_text(json.dumps({"data": data, "needed": needed}))


if __name__ == "__main__":
    gc.disable()
    compile_into(Path(sys.argv[1]), pickle.load(sys.stdin.buffer))
    # Tearing down PyMC and numba would keep the user waiting.
    os._exit(0)
