"""Prints a recurrence as a scan over its steps, with all its series side by side."""

from ...dsl.expressions import Expr
from ...dsl.lowering.program import Gather, Recurrence, State, Symbol
from ...dsl.naming import fresh
from ..printing import parts
from .speller import PymcSpeller, spell


def scan(loop: Recurrence) -> list[str]:
    members = [member.name for member in loop.members]
    values = [value for member in loop.members for value in member.values]
    leaves = list(dict.fromkeys(part for value in values for part in parts(value)))
    symbols = [leaf for leaf in leaves if isinstance(leaf, Symbol)]
    scalars = [symbol.name for symbol in symbols if not symbol.vector]
    vectors = [member.case for member in loop.members] + [s.name for s in symbols if s.vector]
    sequences = {name: name for name in vectors}
    taken, renamed = {*members, *scalars, *sequences, loop.width}, dict[Expr, str]()

    def local(name: str) -> str:
        taken.add(name := fresh(name, taken))
        return name

    for leaf in leaves:
        if isinstance(leaf, Gather):
            renamed[leaf] = local(spell(leaf.source))
            sequences[renamed[leaf]] = f"padded({spell(leaf.source)})[{leaf.index}]"
    states = [leaf for leaf in leaves if isinstance(leaf, State)]
    taps = {
        name: sorted({state.steps for state in states if state.name == name} - {0}, reverse=True)
        for name in members
    }
    earlier = {
        (name, steps): local(f"prev{steps if steps > 1 else ''}_{name}")
        for name in members
        for steps in taps[name]
    }
    for state in states:
        renamed[state] = earlier.get((state.name, state.steps), state.name)
        if state.steps and not loop.one_dimension:
            sequences[state.index] = state.index
            renamed[state] += f"[{state.index} % {loop.width}]"
    scalars += [loop.width] * (not loop.one_dimension)

    inner = PymcSpeller(renamed)
    lines = ["", f"def {loop.name}({', '.join([*sequences, *earlier.values(), *scalars])}):"]
    for member in loop.members:
        chosen = "0.5"
        for number, value in reversed(list(enumerate(member.values, 1))):
            chosen = f"pt.switch(pt.eq({member.case}, {number}), {inner(value)}, {chosen})"
        lines.append(f"    {member.name} = {chosen}")
    results = ", ".join(members)
    by_step = ", ".join(f"{vector}.reshape((-1, {loop.width}))" for vector in sequences.values())
    starts = ", ".join(_start(taps[name], loop.width) for name in members)
    return [
        *lines,
        f"    return {results}",
        "",
        f"{results} = pytensor.scan({loop.name}, sequences=[{by_step}], outputs_info=[{starts}], "
        f"non_sequences=[{', '.join(scalars)}], strict=True, return_updates=False)",
        f"{results} = {', '.join(f'{name}.ravel()' for name in members)}",
    ]


def _start(taps: list[int], width: str) -> str:
    if not taps:
        return "None"
    if taps == [1]:
        return f"pt.full({width}, 0.5)"
    return f'{{"initial": pt.full(({taps[0]}, {width}), 0.5), "taps": {[-tap for tap in taps]}}}'
