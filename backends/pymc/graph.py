"""Generated PyMC code as PyTensor graphs whose sizes and data are all inputs."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import pytensor.tensor as pt
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.aliasing import add_supervisor_to_fgraph
from pytensor.compile.io import In
from pytensor.compile.mode import get_mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.gradient import grad
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.graph.rewriting.basic import out2in
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.rewriting import elemwise

from ..problem import Problem
from .loops import loop
from .rewrites import costly_arguments, costly_constants, gather_last

# Without a C++ compiler PyTensor fuses only 32 operands into a loop, a limit that numba lacks.
elemwise.elemwise_max_operands_fct = lambda node: 512

_BEFORE_FUSION = 47
_MODE = (
    get_mode("NUMBA")
    .including("local_check_parameter_to_ninf_switch")
    .register((out2in(gather_last), _BEFORE_FUSION))
)


@dataclass(frozen=True)
class Graphs:
    data_types: dict[str, str]
    """The data that the graphs read, in order."""
    prepare: FunctionGraph
    """From the data to one vector: a count of constants, their lengths, then their values."""
    density: FunctionGraph
    """From the data, the unknowns and those constants to the log density and its gradient."""
    repeating: list[int]
    """Inputs of `density` that it takes again at the end, as distinct values and an index."""


def build_graphs(problem: Problem) -> Graphs:
    module: dict[str, Any] = {"_loop": loop}
    exec(compile(problem.code, "<generated PyMC code>", "exec"), module)
    model = module["build_model"](problem.data)
    # The bounds are applied outside the graph, from the same figures that Stan is given.
    model.rvs_to_transforms.update(dict.fromkeys(model.free_RVs))
    unknowns = [model.rvs_to_values[model[unknown.name]] for unknown in problem.unknowns]
    density: Any = model.logp()

    keys = {length: f"n_{dim.removesuffix('_cell')}" for dim, length in model.dim_lengths.items()}
    data: dict[Any, Any] = {
        shared: shared.type(keys.get(shared, shared.name))
        for shared in graph_inputs([density])
        if isinstance(shared, SharedVariable)
    }
    stabilised: Any = rewrite_pregrad(graph_replace(density, data))
    slopes: Any = grad(stabilised, unknowns, disconnected_inputs="ignore")
    outputs = [stabilised, _joined(slopes)]

    constants, stand_ins = {}, {}
    for value in costly_constants(outputs, unknowns, data.values()):
        if value.type.ndim <= 1:
            constants[value] = stand_ins[value] = value.type()
        else:
            # The table holds only vectors, so a matrix is passed as its cells and its shape.
            cells: Any = pt.dvector()
            shape: Any = pt.dvector()
            constants |= {value.ravel(): cells, value.shape.astype("float64"): shape}
            sizes = [shape[axis].astype("int64") for axis in range(value.type.ndim)]
            stand_ins[value] = value.type.filter_variable(cells.reshape(sizes))
    lengths = [pt.as_tensor(float(len(constants))), *(value.size for value in constants)]
    inputs = [*data.values(), *unknowns, *constants.values()]
    outputs = clone_replace(outputs, stand_ins)

    # A column such as `origin` holds few distinct values, which `gather_last` can make use of.
    costly = costly_arguments(outputs) - set(unknowns)
    repeating = [at for at, each in enumerate(inputs) if each in costly and each.type.ndim == 1]
    pairs = {inputs[at]: (inputs[at].type(), pt.lvector()) for at in repeating}
    outputs = clone_replace(outputs, {rows: cells[at] for rows, (cells, at) in pairs.items()})
    return Graphs(
        {variable.name: variable.dtype for variable in data.values()},
        _optimised([*data.values()], [_joined([*lengths, *constants])]),
        _optimised([*inputs, *chain.from_iterable(pairs.values())], outputs),
        repeating,
    )


def _joined(parts: list[Any]) -> Any:
    return pt.concatenate([pt.atleast_1d(part).astype("float64") for part in parts])


def _optimised(inputs: list[Any], outputs: list[Any]) -> FunctionGraph:
    graph = FunctionGraph(inputs, outputs)
    add_supervisor_to_fgraph(graph, list(map(In, graph.inputs)), accept_inplace=True)
    _MODE.optimizer.rewrite(graph)
    return graph
