"""Readable names for what the compiler makes up."""

from collections.abc import Container

from .expressions import Call, Expr, Is, Number, OfDimension, Position, Prev, Read

_OPERATORS = {
    **{"+": "plus", "-": "minus", "*": "times", "/": "over", "^": "to", "and": "and", "or": "or"},
    **{"==": "is", "!=": "not", "<": "below", "<=": "up_to", ">": "above", ">=": "from"},
}
_LONGEST = 32


def describe(expr: Expr, fallback: str) -> str:
    """The expression in words, such as `log_paid_over_premium`, if they are few."""
    words = _words(expr)
    return words if len(words) <= _LONGEST and words.isidentifier() else fallback


def _words(expr: Expr) -> str:
    match expr:
        case Prev(name=name):
            return f"prev_{name}".replace(".", "_")
        case Read(name):
            return name.replace(".", "_")
        case Position(dim):
            return dim
        case Is(dim):
            return f"is_{dim}"
        case OfDimension(dim):
            return f"{type(expr).__name__.lower()}_{dim}"
        case Number(value):
            return f"{value:g}"
        case Call(operator, (left, right)) if operator in _OPERATORS:
            return f"{_words(left)}_{_OPERATORS[operator]}_{_words(right)}"
        case Call(function, args):
            return "_".join([function, *map(_words, args)])
    return "?"


def fresh(name: str, taken: Container[str]) -> str:
    count = 1
    while (candidate := name if count == 1 else f"{name}_{count}") in taken:
        count += 1
    return candidate
