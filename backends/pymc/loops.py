"""A recurrence as one loop over scalars, and its gradient as one loop back.

PyTensor's scan makes arrays at every step, so it is many times slower to compile and to run.
"""

# pyright: reportIncompatibleMethodOverride=false
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.builders import OpFromGraph
from pytensor.gradient import DisconnectedType, grad
from pytensor.graph.basic import Apply, Constant
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.op import Op
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import graph_inputs
from pytensor.link.numba.dispatch.basic import numba_funcify, numba_njit
from pytensor.link.utils import compile_function_src
from pytensor.raise_op import CheckAndRaise
from pytensor.scalar import basic as scalar
from pytensor.tensor.basic import MakeVector, ScalarFromTensor
from pytensor.tensor.math import All
from pytensor.tensor.random.type import RandomType

_HOLE = 0.5
"""A harmless value for the cells that a recurrence skips."""


def loop(
    step: Callable[..., Any],
    vectors: Sequence[Any],
    earlier: Sequence[tuple[int, Any]],
    scalars: Sequence[Any],
) -> Any:
    """Each of `step`'s results as a vector.

    `step` takes a cell of each of `vectors`, some earlier results, and `scalars`. For each earlier
    result, `earlier` has its number among the results and, cell by cell, where to find it.
    """
    given = [pt.as_tensor(each).astype("float64") for each in (*vectors, *scalars)]
    cells, before = [pt.dscalar() for _ in given], [pt.dscalar() for _ in earlier]
    found = step(*cells[: len(vectors)], *before, *cells[len(vectors) :])
    results = [each.astype("float64") for each in (found if type(found) is tuple else [found])]
    moving = [
        at
        for at, each in enumerate(given)
        if any(isinstance(root.type, RandomType) for root in graph_inputs([each]))
    ]
    members = [member for member, _ in earlier]
    return _Forward(cells, before, results, members, moving)(*given, *(at for _, at in earlier))


class _Loop(Op):
    """An operation that is the Python of `source`, around a scalar function called `step`."""

    def source(self, node: Apply) -> tuple[list[str], FunctionGraph]:
        raise NotImplementedError

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        raise NotImplementedError("a loop runs only as machine code")


class _Forward(_Loop):
    def __init__(
        self, cells: list, before: list, results: list, members: list[int], moving: list[int]
    ) -> None:
        self.cells, self.before, self.members, self.moving = cells, before, members, moving
        self.results: Any = rewrite_pregrad(results)

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, inputs, [pt.dvector() for _ in self.results])

    def infer_shape(self, node: Apply, shapes: Any) -> Any:
        return [shapes[0]] * len(self.results)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[at in self.moving] * len(self.results) for at in range(len(node.inputs))]

    def pullback(self, inputs: Any, outputs: Any, slopes: Any) -> Any:
        slopes = [
            pt.zeros_like(output) if isinstance(slope.type, DisconnectedType) else slope
            for output, slope in zip(outputs, slopes, strict=True)
        ]
        found: Any = _Backward(self)(*inputs, *outputs, *slopes, return_list=True)
        own = dict(zip(self.moving, found, strict=True))
        return [own.get(at, DisconnectedType()()) for at in range(len(inputs))]

    def arguments(self, node: Apply) -> list[str]:
        """Those of `step` in cell `i`, where `x` are the inputs and `y` the results."""
        count = len(self.cells)
        return [_cell(f"x{at}", node.inputs[at]) for at in range(count)] + [
            f"y{member}[x{at}[i]] if x{at}[i] >= 0 else {_HOLE}"
            for at, member in enumerate(self.members, count)
        ]

    def source(self, node: Apply) -> tuple[list[str], FunctionGraph]:
        results = _names("y", self.results)
        lines = [
            f"def run({', '.join(_names('x', node.inputs))}):",
            *(f"    {name} = np.empty(x0.size)" for name in results),
            "    for i in range(x0.size):",
            f"        {'[i], '.join(results)}[i], = step({', '.join(self.arguments(node))})",
            f"    return {', '.join(results)}",
        ]
        return lines, _on_scalars([*self.cells, *self.before], self.results)


class _Backward(_Loop):
    """From a forward loop's inputs, its results and their slopes, to its inputs' slopes."""

    def __init__(self, forward: _Forward) -> None:
        self.forward = forward

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, inputs, [inputs[at].type() for at in self.forward.moving])

    def infer_shape(self, node: Apply, shapes: Any) -> Any:
        return [shapes[at] for at in self.forward.moving]

    def source(self, node: Apply) -> tuple[list[str], FunctionGraph]:
        forward = self.forward
        inputs = _names("x", [*forward.cells, *forward.before])
        results, slopes = _names("y", forward.results), _names("dy", forward.results)
        sums = [_cell(f"dx{at}", node.inputs[at]) for at in forward.moving]
        arguments = [*forward.arguments(node), *(f"{slope}[i]" for slope in slopes)]
        earlier = enumerate(forward.members, len(forward.cells))
        lines = [
            f"def run({', '.join([*inputs, *results, *slopes])}):",
            *(f"    {slope} = {slope}.copy()" for slope in slopes),
            *(f"    dx{at} = np.zeros(x{at}.shape)" for at in forward.moving),
            "    for i in range(x0.size - 1, -1, -1):",
            f"        found = step({', '.join(arguments)})",
            *(f"        {total} += found[{n}]" for n, total in enumerate(sums)),
            *(
                f"        if x{at}[i] >= 0: dy{member}[x{at}[i]] += found[{n}]"
                for n, (at, member) in enumerate(earlier, len(sums))
            ),
            f"    return {', '.join(f'dx{at}' for at in forward.moving)}",
        ]
        weights = [pt.dscalar() for _ in forward.results]
        total: Any = sum(w * y for w, y in zip(weights, forward.results, strict=True))
        moved = [*(forward.cells[at] for at in forward.moving), *forward.before]
        found: Any = grad(total, moved, disconnected_inputs="ignore")
        return lines, _on_scalars([*forward.cells, *forward.before, *weights], found)


@numba_funcify.register(_Loop)
def _compiled(op: _Loop, node: Apply, **_: Any) -> Any:
    lines, step = op.source(node)
    names = {"np": np, "step": numba_funcify(step)}
    return numba_njit(compile_function_src("\n".join(lines), "run", names))


def _names(prefix: str, items: Sequence[Any]) -> list[str]:
    return [f"{prefix}{at}" for at in range(len(items))]


def _cell(name: str, variable: Any) -> str:
    return f"{name}[i]" if variable.type.ndim else f"{name}[()]"


def _on_scalars(inputs: list[Any], outputs: list[Any]) -> FunctionGraph:
    """A graph of arrays with no dimensions, as one of plain numbers."""
    plain = {each: scalar.float64() for each in inputs}
    arguments = list(plain.values())
    tidy: Any = rewrite_graph(outputs, ("canonicalize", "stabilize", "specialize"), clone=True)
    results: Any = [scalar.cast(_scalar(each, plain), "float64") for each in tidy]
    return FunctionGraph(arguments, results)


def _scalar(variable: Any, plain: dict[Any, Any]) -> Any:
    if isinstance(variable, Constant):
        return scalar.constant(variable.data[()], dtype=variable.type.dtype)
    if variable not in plain:
        node, op = variable.owner, variable.owner.op
        given = [_scalar(each, plain) for each in node.inputs]
        if isinstance(op, OpFromGraph):
            inner = dict(zip(op.inner_inputs, given, strict=True))
            found = [_scalar(each, inner) for each in op.inner_outputs]
        elif isinstance(op, CheckAndRaise):
            found = [scalar.switch(reduce(scalar.and_, given[1:]), given[0], -np.inf)]
        elif isinstance(op, MakeVector | All | ScalarFromTensor):
            # Only a density's checks of its arguments use these, to join their conditions.
            found = [reduce(scalar.and_, given)]
        else:
            found = op.scalar_op(*given, return_list=True)
        plain.update(zip(node.outputs, found, strict=True))
    return plain[variable]
