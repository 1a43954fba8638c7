"""Plain forms of the operations whose general ones take numba seconds to compile."""

from itertools import pairwise
from typing import Any

import numpy as np
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key
from pytensor.link.numba.dispatch.tensor_basic import numba_funcify_Split
from pytensor.link.utils import compile_function_src
from pytensor.tensor.basic import Split
from pytensor.tensor.blas import BatchedDot


def use_plain_operations() -> None:
    register_funcify_default_op_cache_key(Split)(_split)
    register_funcify_default_op_cache_key(BatchedDot)(_batched_dot)


def _split(op: Any, **keywords: Any) -> Any:
    """The gradient of every concatenation."""
    if op.axis != 0 or op.len_splits < 2:
        return numba_funcify_Split(op, **keywords)
    ends = [" + ".join(f"sizes[{at}]" for at in range(count)) for count in range(op.len_splits + 1)]
    parts = ", ".join(f"x[{start}:{end}]" for start, end in pairwise(ends))
    return numba_njit(compile_function_src(f"def split(x, sizes): return {parts}", "split"))


def _batched_dot(op: BatchedDot, node: Any, **keywords: Any) -> Any:
    """A Gaussian process multiplies small matrices by vectors, where BLAS gains nothing."""

    @numba_njit
    def batched_dot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        batches, rows, inner = x.shape
        if y.shape[0] != batches or y.shape[1] != inner:
            raise ValueError
        out = np.empty((batches, rows, y.shape[2]))
        for batch in range(batches):
            for row in range(rows):
                for column in range(y.shape[2]):
                    total = 0.0
                    for at in range(inner):
                        total += x[batch, row, at] * y[batch, at, column]
                    out[batch, row, column] = total
        return out

    return batched_dot
