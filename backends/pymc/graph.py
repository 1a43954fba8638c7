"""Generated PyMC code as a PyTensor graph of the log density and its gradient."""

import pytensor.tensor as pt
from pymc.model.transform.conditioning import remove_value_transforms
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.aliasing import add_supervisor_to_fgraph
from pytensor.compile.io import In
from pytensor.compile.mode import get_mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import FunctionGraph, graph_inputs, graph_replace
from pytensor.graph.rewriting.basic import out2in

from ..problem import Problem
from .rewrites import gather_last

_BEFORE_FUSION = 47
_MODE = (
    get_mode("NUMBA")
    .including("local_check_parameter_to_ninf_switch")
    .register((out2in(gather_last), _BEFORE_FUSION))
)


def density_graph(problem: Problem) -> FunctionGraph:
    """From the unknowns, in order, and then the named data to the density and one gradient vector.

    The unknowns are on their own scales: `entry_points` applies the bounds.
    """
    module = {}
    exec(compile(problem.code, "<generated PyMC code>", "exec"), module)
    model = remove_value_transforms(module["build_model"](problem.data))
    unknowns = [model.rvs_to_values[model[unknown.name]] for unknown in problem.unknowns]
    density = model.logp()

    keys = {length: f"n_{dim.removesuffix('_cell')}" for dim, length in model.dim_lengths.items()}
    data = {
        shared: shared.type(keys.get(shared, shared.name))
        for shared in graph_inputs([density])
        if isinstance(shared, SharedVariable)
    }
    density = rewrite_pregrad(graph_replace(density, data))
    slopes = pt.grad(density, unknowns, disconnected_inputs="ignore")
    gradient = pt.concatenate([pt.atleast_1d(slope) for slope in slopes])
    graph = FunctionGraph([*unknowns, *data.values()], [density, gradient])
    add_supervisor_to_fgraph(
        graph, [In(variable) for variable in graph.inputs], accept_inplace=True
    )
    _MODE.optimizer.rewrite(graph)
    return graph
