"""What to say about the name under the cursor, in Markdown."""

import re

from ...dsl import ir, syntax
from ...dsl.formatter import show
from ...dsl.unparser import Unparser
from .cursor import Cursor
from .document import Document
from .glossary import DIMENSIONS, DISTRIBUTIONS, FUNCTIONS

_ROLES = {"data": "Data", "known": "Known data", "const": "Constant", "outcome": "Outcome"}


def describe(document: Document, cursor: Cursor) -> str:
    name = cursor.name
    if definitions := document.definitions(cursor):
        parts = [_code("\n".join(_written(statement) for _, statement in definitions))]
        in_model = isinstance(definitions[0][1], syntax.Declaration | syntax.Relation)
        model = document.model() if in_model and not document.block_at(cursor) else None
        if model and name in model.variables:
            parts += _facts(model, model[name])
        return "\n\n".join(parts)
    if cursor.is_called:
        summary = DISTRIBUTIONS.get(name) or FUNCTIONS.get(name)
        return _code(summary, "text") if summary else ""
    if name in DIMENSIONS:
        return f"Dimension `{name}`, {DIMENSIONS[name]}"
    return f"Dimension `{name}`" if name in document.dims else ""


def _written(statement: syntax.Statement) -> str:
    lines = [f"# {comment}" for comment in statement.comments]
    if isinstance(statement, syntax.Block):
        opening = Unparser().layout(statement).flat
        return "\n".join([*lines, opening, *(f"    {show(each)}" for each in statement.body), "}"])
    return "\n".join([*lines, show(statement)])


def _facts(model: ir.Model, variable: ir.Variable) -> list[str]:
    kind = _ROLES.get(variable.role) or ("Parameter" if variable.is_random else "Derived quantity")
    dims = ", ".join(f"`{dim}`" for dim in variable.brackets or variable.dims)
    return [f"{kind}: varies by {dims}." if dims else f"{kind}: one number."]


def _code(text: str, language: str = "runoff") -> str:
    """In a fence longer than any in the text, so that a comment cannot break out of it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
