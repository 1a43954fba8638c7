"""Finds the variables that have exactly their reader's cells, and so need no index of their own."""

from ..expressions import Prev, Ref, reads
from ..ir import Model, scoring_reads
from ..schedule import schedule
from .program import Frame


def shared_frames(model: Model, recurrent: set[str]) -> dict[str, Frame]:
    frames = {name: Frame("cells", name) for name in model.variables}
    steps = schedule(model.variables, [name for name in frames if not model[name].is_column])
    order = [name for step in steps for name in ([step] if isinstance(step, str) else step.members)]
    uses = _uses(model, recurrent)
    for name in reversed(order):
        readers = {
            Frame("cells", *use) if use and use[1] is not None else use and frames[use[0]]
            for use in uses.get(name, ())
        }
        cases = model[name].cases
        # A guard is shown on the size of its own frame, so it keeps that.
        keeps_own = name in recurrent or (len(cases) == 1 and cases[0].guard)
        if len(readers) == 1 and not keeps_own:
            frames[name] = readers.pop() or frames[name]
    return frames


def _uses(model: Model, recurrent: set[str]) -> dict[str, list[tuple[str, int | None] | None]]:
    """For each variable: the cases that read it cell for cell, and None for each other use."""
    uses: dict[str, list[tuple[str, int | None] | None]] = {}
    for name, variable in model.variables.items():
        for index, case in enumerate(variable.cases):
            firsts = reads(*(read.first for read in case.reads if isinstance(read, Prev)))
            for read in scoring_reads(case):
                plain = type(read) is Ref and read not in firsts and name not in recurrent
                use = (name, index if len(variable.cases) > 1 else None)
                if read != Ref(name):
                    alike = plain and model[read.name].dims == variable.dims
                    uses.setdefault(read.name, []).append(use if alike else None)
    return uses
