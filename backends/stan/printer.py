"""Prints a program as Stan."""

import textwrap
from collections.abc import Callable, Iterable, Iterator

from ...dsl.expressions import Expr
from ...dsl.ir import Distribution
from ...dsl.lowering.program import (
    Assign,
    Input,
    Observation,
    Parameter,
    Program,
    Recurrence,
    Scatter,
    Step,
    Symbol,
    Term,
)
from ..printing import TEMPLATES, WIDTH, commented, helpers, is_vector, render, words
from .speller import each, filled, is_vectorised, whole

SUFFIX = ".stan"


def code(program: Program, outputs: bool = True) -> str:
    """Without `outputs`, Stan writes the parameters alone, which is all that runoff reads back."""
    computed = _each(_computed, program.steps)
    blocks = {
        "transformed data": _each(_computed, program.prepared),
        "parameters": _each(_declared, program.steps),
        "transformed parameters": computed * outputs,
        "model": computed * (not outputs) + _each(_added, program.steps),
        "generated quantities": (_each(_computed, program.reports) + _log_lik(program)) * outputs,
    }
    body = [line for lines in blocks.values() for line in lines]
    used = set(words(body, "//"))
    used |= {each.size for each in program.inputs if each.name in used and each.size}
    data = [line for each in program.inputs if each.name in used for line in _input(each)]
    functions = "\n".join(helpers("stan", "\n".join(body), each)).splitlines()
    blocks = {"functions": functions, "data": _comments(program.definitions) + data, **blocks}
    return render(
        "stan/model.stan.j2",
        name=program.model.name,
        comments=commented(program.comments, "//", 0),
        blocks={name: _wrapped(lines) for name, lines in blocks.items() if lines},
    )


def _each(spell: Callable[[Step], Iterable[str]], steps: Iterable[Step]) -> list[str]:
    return [line for step in steps for line in spell(step)]


def _comments(comments: Iterable[str]) -> list[str]:
    return commented(comments, "//", 2)


def _wrapped(lines: list[str]) -> list[str]:
    wrapped = []
    for line in lines:
        indent = " " * (len(line) - len(line.lstrip()) + 4)
        long = len(line) > WIDTH - 2 and "//" not in line
        options = {
            "subsequent_indent": indent,
            "break_long_words": False,
            "break_on_hyphens": False,
        }
        wrapped += textwrap.wrap(line, WIDTH - 2, **options) if long else [line]
    return wrapped


def _input(given: Input) -> list[str]:
    kind, size = given.recipe.kind, given.size
    if kind == "values":
        declared = f"vector[{size}]" if size else "real"
    else:
        in_steps = given.recipe.frame is not None and given.recipe.frame.kind == "steps"
        declared = f"int<lower={int(given.recipe.counts_from_one and not in_steps)}>"
        declared = f"array[{size}] {declared}" if size else declared
    *above, beside = given.comments or [""]
    line = f"{declared} {given.name};"
    if beside != given.name and len(line) + len(beside) > WIDTH - 6:
        return [*_comments(given.comments), line]
    return [*_comments(above), " ".join([line, *_comments([beside] * (beside != given.name))])]


def _declared(step: Step) -> Iterator[str]:
    if isinstance(step, Parameter):
        sides = zip(("lower", "upper"), step.limits, strict=True)
        bounds = ", ".join(f"{side}={whole(limit)}" for side, limit in sides if limit)
        bounds = f"<{bounds}>" if bounds else ""
        yield from _comments(step.comments * (step.law is None))
        yield (
            f"vector{bounds}[{step.size}] {step.name};"
            if step.size
            else f"real{bounds} {step.name};"
        )


def _loop(size: str | None, *statements: str) -> list[str]:
    return [f"for (i in 1 : {size}) {{", *(f"  {line}" for line in statements), "}"]


def _computed(step: Step) -> Iterator[str]:
    if isinstance(step, Assign | Scatter | Recurrence):
        yield from _comments(step.comments)
    match step:
        case Assign(name, None, value):
            yield f"real {name} = {whole(value)};"
        case Assign(name, str(size), value) if is_vectorised(value):
            yield f"vector[{size}] {name} = {filled(value, size)};"
        case Assign(name, size, value):
            yield f"vector[{size}] {name};"
            yield from _loop(size, f"{name}[i] = {each(value)};")
        case Scatter(name, size, parts):
            yield f"vector[{size}] {name};"
            for part in parts:
                yield from _comments(part.comments)
                if is_vectorised(part.value):
                    yield f"{name}[{part.name}] = {filled(part.value, str(part.size))};"
                else:
                    yield from _loop(part.size, f"{name}[{part.name}[i]] = {each(part.value)};")
        case Recurrence(_, size, _, members):
            yield from (f"vector[{size}] {m.name} = zeros_vector({size});" for m in members)
            body = []
            for member in members:
                for number, value in enumerate(member.values, 1):
                    body.append(f"{'} else ' * (number > 1)}if ({member.case}[i] == {number}) {{")
                    body.append(f"  {member.name}[i] = {each(value)};")
                body.append("}")
            yield from _loop(size, *body)


def _added(step: Step) -> Iterator[str]:
    match step:
        case Parameter(name, size, law=Distribution() as law):
            yield from _comments(step.comments)
            yield from _sampled(Symbol(name, vector=bool(size)), law, size)
            if step.log_mass:
                yield from _summed(-step.log_mass, size)
        case Observation(_, size, left, law, value):
            yield from _comments(step.comments)
            yield from _sampled(left, law, size) if law else _summed(value, size)
        case Term(_, size, value):
            yield from _summed(value, size)


def _sampled(left: Expr, law: Distribution, size: str | None) -> list[str]:
    is_ours = (TEMPLATES / "stan" / "helpers" / f"{law.family}_lpdf.j2").exists()
    if size is None or (is_vectorised(*law.args) and not is_ours):
        return [f"{whole(left)} ~ {whole.law(law)};"]
    return _loop(size, f"{each(left)} ~ {each.law(law)};")


def _summed(value: Expr, size: str | None) -> list[str]:
    if size and not is_vector(value):
        return [f"target += {size} * ({whole(value)});"]
    if is_vectorised(value):
        return [f"target += {whole(value)};"]
    return _loop(size, f"target += {each(value)};")


def _log_lik(program: Program) -> list[str]:
    observations = [step for step in program.steps if isinstance(step, Observation)]
    sizes = [str(step.size) for step in observations]
    lines = [f"vector[{' + '.join(sizes)}] log_lik;"]
    for index, step in enumerate(observations):
        place = " + ".join([*sizes[:index], "i"])
        lines += _loop(step.size, f"log_lik[{place}] = {each(step.log_lik)};")
    return lines
