"""What a back end prints: steps over flat vectors, and recipes for the data that they read.

A vector holds only the cells that the fit needs, so an undefined cell is never computed.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ..expressions import Expr, Read
from ..ir import Bounds, Distribution, Model

type Comments = tuple[str, ...]


@dataclass(frozen=True)
class Frame:
    """A list of cells that an expression is worked out on.

    - `cells`: the needed cells of a variable, or of one of its cases;
    - `terms`: those that its `Total` adds up;
    - `series`: those that its `Mix` reads, one whole series after another;
    - `steps`: its recurrence laid out as steps by series, with holes outside the case.
    """

    kind: Literal["cells", "terms", "series", "steps"]
    variable: str
    case: int | None = None


@dataclass(frozen=True)
class Recipe:
    """How to make an input from the data.

    - `size`: the number of cells in the frame; `width`: in one step, or one series;
    - `values`: `expr` in each cell, and `counts` the same in whole numbers;
    - `index`: where each cell finds `expr`, a read of another vector;
    - `rows`: where each cell lies in its variable, and `slots`, among its steps or series;
    - `sums`: which sum each term goes to; `cases`: which case each step takes, or 0.
    """

    kind: Literal["size", "width", "values", "counts", "index", "rows", "slots", "sums", "cases"]
    frame: Frame | None
    expr: Expr | None = None

    @property
    def counts_from_one(self) -> bool:
        return self.kind in ("index", "rows", "slots", "sums")


@dataclass(frozen=True)
class Input:
    name: str
    recipe: Recipe
    size: str | None
    comments: Comments


@dataclass(frozen=True)
class Symbol(Expr):
    name: str
    vector: bool


@dataclass(frozen=True)
class Gather(Expr):
    source: Expr
    index: str


@dataclass(frozen=True)
class State(Expr):
    """Within a recurrence, one of its own members now or `steps` ago."""

    name: str
    steps: int = 0
    index: str = ""


@dataclass(frozen=True)
class Helper(Expr):
    """An operation on whole vectors, which each back end's template defines."""

    name: str
    args: tuple[Expr, ...]
    vector: bool = True


@dataclass(frozen=True)
class Step:
    name: str
    size: str | None
    """The input that holds its length; None for a scalar."""
    comments: Comments = field(kw_only=True, default=())


@dataclass(frozen=True)
class Parameter(Step):
    variable: str
    limits: Bounds
    law: Distribution | None
    """None where the prior is flat, or follows as a `Term`."""
    truncated: bool = False
    log_mass: Expr | None = None
    """Of a truncation, where that depends on parameters."""


@dataclass(frozen=True)
class Assign(Step):
    value: Expr
    reported: bool = False


@dataclass(frozen=True)
class Scatter(Step):
    """A vector filled in parts. Each part's name is the input that lists its rows."""

    parts: tuple[Assign, ...]
    reported: bool = False


@dataclass(frozen=True)
class Member:
    name: str
    case: str
    """The input that says which of `values` a cell takes."""
    values: tuple[Expr, ...]


@dataclass(frozen=True)
class Recurrence(Step):
    width: str
    members: tuple[Member, ...]
    one_dimension: bool


@dataclass(frozen=True)
class Term(Step):
    """Added to the log density, once for each cell."""

    value: Expr


@dataclass(frozen=True)
class Observation(Step):
    left: Expr
    law: Distribution | None
    """None where no built-in statement will do, and `value` is added instead."""
    value: Expr
    log_lik: Expr


@dataclass(frozen=True)
class Program:
    model: Model
    """As rewritten for sampling."""
    comments: Comments
    definitions: Comments
    """The statements that go into the inputs, and so would not show otherwise."""
    inputs: tuple[Input, ...]
    prepared: tuple[Assign, ...]
    """Worked out from the inputs alone."""
    steps: tuple[Step, ...]
    reports: tuple[Step, ...]
    """What no density reads."""
    recurrences: tuple[tuple[str, ...], ...]
    """The variables that share each layout of steps."""


def shifts(model: Model, members: tuple[str, ...]) -> list[Read]:
    return [read for name in members for read in model[name].reads if read.name in members]
