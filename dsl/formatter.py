"""Writes a syntax tree back as text: on one line, or as a whole file in the standard layout."""

import re

from . import syntax

_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(10)
_BINDING = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "^": _POWER}


def _binding(node):
    match node:
        case syntax.If():
            return _IF
        case syntax.Unary():
            return _NOT if node.operator == "not" else _SIGN
        case syntax.Binary():
            return _BINDING.get(node.operator, _COMPARE)
    return _ATOM


def _operand(node, least):
    return show(node) if _binding(node) >= least else f"({show(node)})"


def _list(nodes):
    return ", ".join(map(show, nodes))


def show(node) -> str:
    """Any expression or statement on one line, without comments, the same whatever its layout."""
    match node:
        case syntax.Number():
            return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(node.value)).removesuffix(".0"))
        case syntax.Text():
            return '"' + re.sub(r'["\\]', r"\\\g<0>", node.value) + '"'
        case syntax.Name():
            return node.name
        case syntax.Indexed():
            return f"{node.name.name}[{_list(node.dims)}]"
        case syntax.Unary():
            return ("not " if node.operator == "not" else "-") + _operand(
                node.operand, _binding(node)
            )
        case syntax.Binary():
            b = _binding(node)
            left, right = (_ATOM, _SIGN) if b == _POWER else (b + (b == _COMPARE), b + 1)
            return f"{_operand(node.left, left)} {node.operator} {_operand(node.right, right)}"
        case syntax.If():
            return f"if {show(node.condition)} then {show(node.then)} else {show(node.otherwise)}"
        case syntax.Argument():
            if node.keyword:
                return f"{node.keyword.name} = {show(node.value)}"
            if node.chance:
                return (
                    f"{'else' if node.chance == 'else' else show(node.chance)}: {show(node.value)}"
                )
            return show(node.value)
        case syntax.Call():
            return f"{node.function.name}({_list(node.arguments)})"
        case syntax.Columns():
            return f"({_list(node.items)})"
        case syntax.ByLabel():
            return (
                "{"
                + ", ".join(f"{show(k) if k else 'else'}: {show(v)}" for k, v in node.entries)
                + "}"
            )
        case syntax.Header():
            return f"{node.kind} {node.name.name}" + (
                f" extends {node.parent.name}" if node.parent else ""
            )
        case syntax.Declared():
            return (
                node.name.name
                + (f"[{_list(node.dims)}]" if node.dims else "")
                + (f" = {show(node.value)}" if node.value else "")
            )
        case syntax.Declaration():
            return f"{node.kind} {_list(node.items)}"
        case syntax.Relation():
            return (
                f"{show(node.left)} {node.operator} {show(node.right)}"
                + (f" in ({_list(node.bounds)})" if node.bounds else "")
                + (f" where {show(node.guard)}" if node.guard else "")
                + (f" weight {show(node.weight)}" if node.weight else "")
                + (" assumed" if node.assumed else "")
            )
        case syntax.Exclude():
            return (
                "exclude "
                + (f"{node.outcome.name} where " if node.outcome else "")
                + show(node.condition)
            )
        case syntax.Horizon():
            return f"horizon {show(node.years)}"
        case syntax.Block():
            return f"block {node.name.name}({_list(node.parameters)}) {{ {'; '.join(map(show, node.body))} }}"
        case syntax.Setting():
            return f"{node.keyword.name} {_list(node.values)}" + "".join(
                f" {k.name} {show(v)}" for k, v in node.options
            )
    raise TypeError(node)
