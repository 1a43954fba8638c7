"""A graph rewrite for long tables, where many rows gather from a few cells."""

from pytensor.graph import FunctionGraph
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.rewriting.basic import node_rewriter
from pytensor.scalar import basic as scalar
from pytensor.scalar import math as special
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.subtensor import AdvancedSubtensor

_COSTLY = (scalar.Pow, scalar.Exp, scalar.Expm1, scalar.Log, scalar.Log1p, scalar.Tanh)


@node_rewriter([Elemwise])
def gather_last(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """`log(sd[lag])` becomes `log(sd)[lag]`: one logarithm a lag, not one a row.

    It runs after differentiation, so a NaN in a cell that no row reads can do no harm.
    """
    operation = node.op.scalar_op
    if not isinstance(operation, _COSTLY) and type(operation).__module__ != special.__name__:
        return None
    gather = _as_gather(node.outputs[0])
    return gather and [gather[0][gather[1]]]


def _as_gather(variable: Variable) -> tuple[Variable, Variable] | None:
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
