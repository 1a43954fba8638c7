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
from pytensor.tensor.linalg.decomposition.cholesky import Cholesky
from pytensor.tensor.subtensor import AdvancedSubtensor

_COSTLY = (scalar.Pow, scalar.Exp, scalar.Expm1, scalar.Log, scalar.Log1p, scalar.Tanh)


def costly_constants(
    outputs: Sequence[Variable], unknowns: Iterable[Variable], data: Iterable[Variable]
) -> list[Any]:
    """The outermost costly values that depend on the data alone."""
    varying, given, constants = set(unknowns), set(data), []
    for node in toposort(outputs):
        result = node.outputs[0]
        if varying.intersection(node.inputs):
            varying.update(node.outputs)
        elif given.intersection(node.inputs):
            given.update(node.outputs)
            factor = isinstance(getattr(node.op, "core_op", node.op), Cholesky)
            small = result.type.ndim <= 1 and result.type.dtype == "float64"
            if factor or (small and _is_costly(node)):
                constants.append(result)
    reached = set(ancestors(outputs, blockers=constants))
    return [constant for constant in constants if constant in reached]


def costly_arguments(outputs: Sequence[Variable]) -> set[Variable]:
    """Each vector from which, with scalars alone, something costly is worked out."""
    return {_sole_vector(node.outputs[0]) for node in toposort(outputs) if _is_costly(node)}


@node_rewriter([Elemwise])
def gather_last(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """`log(sd[lag])` becomes `log(sd)[lag]`: one logarithm a lag, not one a row.

    It runs after differentiation, so a NaN in a cell that no row reads can do no harm.
    """
    if not _is_costly(node):
        return None
    rows = _sole_vector(node.outputs[0])
    if not (rows.owner and isinstance(rows.owner.op, AdvancedSubtensor)):
        return None
    cells, index = rows.owner.inputs[:2]
    if cells.type != rows.type or cells.type.ndim != 1 or index.type.dtype == "bool":
        return None

    def by_cell(variable: Any) -> Any:
        # A scalar operand stays as it is, even if it sums the rows.
        if variable.type.broadcastable[0]:
            return variable
        return (
            cells if variable is rows else variable.owner.op(*map(by_cell, variable.owner.inputs))
        )

    return [by_cell(node.outputs[0])[index]]


def _is_costly(node: Apply) -> bool:
    if not isinstance(node.op, Elemwise):
        return False
    operation = node.op.scalar_op
    return isinstance(operation, _COSTLY) or type(operation).__module__ == special.__name__


def _sole_vector(variable: Variable) -> Variable:
    """The earliest vector of which, with scalars, `variable` is an elementwise function."""
    node = variable.owner
    if node is None or variable.type.ndim != 1 or not isinstance(node.op, Elemwise):
        return variable
    vectors = {operand for operand in node.inputs if not operand.type.broadcastable[0]}
    return _sole_vector(vectors.pop()) if len(vectors) == 1 else variable
