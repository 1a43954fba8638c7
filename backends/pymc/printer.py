"""Prints a program as PyMC."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator

from ruff import find_ruff_bin

from ...dsl.expressions import ZERO, Expr, Number, rewrite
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
from ..printing import WIDTH, commented, helpers, is_vector, render, words
from .scans import own_loop, scan
from .speller import spell

SUFFIX = ".py"
_IMPORTS = {
    "np": "import numpy as np",
    "pm": "import pymc as pm",
    "pytensor": "import pytensor",
    "pt": "import pytensor.tensor as pt",
}


def code(program: Program, outputs: bool = True) -> str:
    """Without `outputs` there is only what sampling needs, and it is not laid out for reading."""
    observations = [step for step in program.steps if isinstance(step, Observation)]
    pointwise = ", ".join(map(_pointwise, observations))
    log_lik = f"pt.concatenate([{pointwise}])" if len(observations) > 1 else pointwise
    dims = _dims(observations[0].size) if len(observations) == 1 else ""
    outputs_section = [*_lines(program.reports), f'pm.Deterministic("log_lik", {log_lik}{dims})']
    sections = [_lines(program.prepared), _lines(program.steps, outputs), outputs_section * outputs]
    uses = Counter(words([line for section in sections for line in section], "#"))
    sections = [[_without_idle_name(line, uses) for line in section] for section in sections]
    if outputs:
        sections = [[*map(_steadied, section)] for section in sections]
    sizes = [each for each in program.inputs if each.recipe.kind == "size"]
    inputs = [line for each in program.inputs if uses[each.name] for line in _input(each)]
    sections.insert(0, _comments(program.definitions) + inputs)
    body = [line.partition("#")[0] for section in sections for line in section]
    defined = helpers("pymc", "\n".join(body), spell, sampling=not outputs)
    named = {"pm", "pytensor", *words([*body, *"".join(defined).splitlines()], "#")}
    text = render(
        "pymc/model.py.j2",
        name=program.model.name,
        comments=commented(program.comments, "#", 0),
        imports=[line for alias, line in _IMPORTS.items() if alias in named],
        helpers=defined,
        coords=[(_dim(each.name), each.name, _comments(each.comments)) for each in sizes],
        sections=sections,
    )
    return _formatted(text) if outputs else text


def _pointwise(step: Observation) -> str:
    density = Symbol(f"pm.logp({step.name}, {spell(step.left)})", vector=True)
    return spell(
        rewrite(step.log_lik, lambda node: density if step.law and node == step.value else None)
    )


def _steadied(line: str) -> str:
    """A last comma keeps a long call at one argument a line, whatever its numbers' digits."""
    call = re.fullmatch(r'(?:\w+ = )?pm\.\w+\((".*)\)', line)
    roomy = call and re.sub(r"(?<!\w)\d[\d.]*", lambda number: number[0].ljust(6), call[1])
    return f"{line[:-1]},)" if roomy and len(roomy) > WIDTH - 12 else line


def _formatted(text: str) -> str:
    command = [find_ruff_bin(), "format", "--isolated", "--no-cache", "-"]
    return subprocess.run(
        command, input=text, capture_output=True, encoding="utf-8", check=True
    ).stdout


def _comments(comments: Iterable[str]) -> list[str]:
    return commented(comments, "#", 8)


def _lines(steps: Iterable[Step], standalone: bool = True) -> list[str]:
    return [
        line for step in steps for line in (*_comments(step.comments), *_step(step, standalone))
    ]


def _dim(size: str) -> str:
    return f"{size.removeprefix('n_')}_cell"


def _dims(size: str | None) -> str:
    return f', dims="{_dim(size)}"' if size else ""


def _without_idle_name(line: str, uses: Counter[str]) -> str:
    """Drop `name = ` where nothing reads the name, and keep the value in the model instead."""
    name, _, value = line.partition(" = ")
    if not name.isidentifier() or uses[name] > 1 + (f'("{name}"' in value):
        return line
    return value if f'("{name}"' in value else f'pm.Deterministic("{name}", pt.as_tensor({value}))'


def _input(given: Input) -> list[str]:
    name, kind = given.name, given.recipe.kind
    if kind == "size":
        return [f'{name} = model.dim_lengths["{_dim(name)}"]']
    dims = f', "{_dim(given.size)}"' if given.size else ""
    if given.recipe.counts_from_one:
        return [f'{name} = indexes(data, "{name}"{dims})']
    whole = ", dtype=int" * (kind != "values")
    comments = _comments(line for line in given.comments if line != name)
    return [*comments, f'{name} = numbers(data, "{name}"{dims}{whole})']


def _step(step: Step, standalone: bool) -> Iterator[str]:
    match step:
        case Parameter():
            yield from _parameter(step)
        case Assign(name, size, value, reported):
            text = spell.filled(value, size) if size else spell(value)
            yield f"{name} = {_reported(step, text) if reported else text}"
        case Scatter(name, size, parts, reported):
            yield f"{name} = pt.zeros({size})"
            for part in parts:
                yield from _comments(part.comments)
                yield f"{name} = {name}[{part.name}].set({spell(part.value)})"
            if reported:
                yield f"{name} = {_reported(step, name)}"
        case Recurrence():
            yield from scan(step) if standalone else own_loop(step)
        case Observation(name, size, left, law, value) if law:
            kind, arguments = spell.law(law)
            yield f'{name} = {kind}("{name}", {arguments}, observed={spell(left)}{_dims(size)})'
        case Term(name, size, value) | Observation(name, size, value=value):
            yield _potential(name, value, size)


def _reported(step: Step, value: str) -> str:
    return f'pm.Deterministic("{step.name}", {value}{_dims(step.size)})'


def _potential(name: str, value: Expr, size: str | None) -> str:
    text = spell(value) if is_vector(value) or not size else spell.filled(value, size)
    return f'pm.Potential("{name}", {text})'


def _parameter(step: Parameter) -> Iterator[str]:
    low, high = step.limits
    sides = [f"{side}={spell(limit)}" for side, limit in (("lower", low), ("upper", high)) if limit]
    kind, arguments = spell.law(step.law) if step.law else ("pm.Flat", "")
    keywords, log_mass = [arguments] * bool(arguments), step.log_mass
    if step.truncated and kind == "pm.Normal":
        kind, keywords, log_mass = "pm.TruncatedNormal", keywords + sides, None
    elif step.law is None and low and high:
        kind, keywords = "pm.Uniform", sides
    elif step.law is None and step.limits == (ZERO, None):
        kind = "pm.HalfFlat"
    elif sides and (step.truncated or step.law is None):
        pair = ", ".join(spell(limit) if limit else "None" for limit in step.limits)
        fixed = all(isinstance(limit, Number | None) for limit in step.limits)
        bounds = ", ".join(sides) if fixed else f"bounds_fn=lambda *_: ({pair})"
        inside = (low + high) / 2 if low and high else low + 1 if low else (high or ZERO) - 1
        start = spell.filled(inside, step.size) if step.size else spell(inside)
        keywords += [f"default_transform=pm.distributions.transforms.Interval({bounds})"]
        keywords += [f"initval={start}"]
    yield f"{step.name} = {kind}({', '.join([f'"{step.name}"', *keywords])}{_dims(step.size)})"
    if log_mass:
        yield _potential(f"{step.name}_truncation", -log_mass, step.size)
