"""The process that compiles one model: a pickled `Problem` in, its pickled machine code out.

It is a process of its own so that PyMC's memory, settings and warnings end with it.
"""

import gc
import os
import pickle
import sys
import warnings
from contextlib import redirect_stdout
from typing import Any

from ..problem import Problem


def _compile(problem: Problem) -> tuple[bytes, dict[str, Any]]:
    from .entry_points import entry_points
    from .graph import build_graphs
    from .machine_code import assemble, translate_only

    graphs = build_graphs(problem)
    translate_only()
    # Machine code that is kept between processes cannot call back into Python.
    warnings.filterwarnings("error", "Numba will use object mode")
    code, needed = assemble(entry_points(graphs))
    return code, {"data_types": graphs.data_types, "repeating": graphs.repeating, "needed": needed}


if __name__ == "__main__":
    # Collecting garbage, and tearing down at the end, would only keep the user waiting.
    gc.disable()
    with redirect_stdout(sys.stderr):
        compiled = _compile(pickle.load(sys.stdin.buffer))
    pickle.dump(compiled, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)
