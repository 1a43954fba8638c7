"""Takes logarithms, powers and special functions, which cost the most, as seldom as can be."""

from collections.abc import Iterable, Sequence
from typing import Any

from pytensor.graph.basic import Apply, Variable
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.rewriting.basic import node_rewriter
from pytensor.graph.traversal import ancestors, toposort
from pytensor.scalar import basic as scalar
from pytensor.scalar import math as special
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.subtensor import AdvancedSubtensor

_COSTLY = (scalar.Pow, scalar.Exp, scalar.Expm1, scalar.Log, scalar.Log1p, scalar.Tanh)


def costly_constants(
    outputs: Sequence[Variable], unknowns: Iterable[Variable], data: Iterable[Variable]
) -> list[Any]:
    """The outermost costly scalars and vectors that depend on the data alone."""
    varying, given, constants = set(unknowns), set(data), []
    for node in toposort(outputs):
        result = node.outputs[0]
        if varying.intersection(node.inputs):
            varying.update(node.outputs)
        elif given.intersection(node.inputs):
            given.update(node.outputs)
            if _is_costly(node) and result.type.ndim <= 1 and result.type.dtype == "float64":
                constants.append(result)
    reached = set(ancestors(outputs, blockers=constants))
    return [constant for constant in constants if constant in reached]


@node_rewriter([Elemwise])
def gather_last(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """`log(sd[lag])` becomes `log(sd)[lag]`: one logarithm a lag, not one a row.

    It runs after differentiation, so a NaN in a cell that no row reads can do no harm.
    """
    gather = _as_gather(node.outputs[0]) if _is_costly(node) else None
    return gather and [gather[0][gather[1]]]


def _is_costly(node: Apply) -> bool:
    if not isinstance(node.op, Elemwise):
        return False
    operation = node.op.scalar_op
    return isinstance(operation, _COSTLY) or type(operation).__module__ == special.__name__


def _as_gather(variable: Variable) -> tuple[Any, Any] | None:
    """Cells and an index, where `variable` is a function of one gathered vector and scalars."""
    node = variable.owner
    if node is None or variable.type.ndim != 1 or len(node.outputs) != 1:
        return None
    if isinstance(node.op, AdvancedSubtensor):
        cells, index = node.inputs[:2]
        return (cells, index) if cells.type.ndim == 1 and index.type.dtype != "bool" else None
    if not isinstance(node.op, Elemwise):
        return None
    vectors = {operand for operand in node.inputs if not operand.type.broadcastable[0]}
    # Two vectors read through one index may still differ in length.
    gather = _as_gather(vectors.pop()) if len(vectors) == 1 else None
    if gather is None:
        return None
    operands = [operand if operand.type.broadcastable[0] else gather[0] for operand in node.inputs]
    return node.op(*operands), gather[1]
