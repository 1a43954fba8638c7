"""Prints a recurrence: as a scan with its series side by side, or to sample, as our own loop."""

from ...dsl.expressions import Expr, walk
from ...dsl.lowering.program import Gather, Recurrence, State, Symbol
from ...dsl.naming import fresh
from .speller import PymcSpeller, spell


class _Step:
    """The function that works out one step, and what it is given."""

    def __init__(self, loop: Recurrence) -> None:
        self.loop, self.members = loop, [member.name for member in loop.members]
        values = [value for member in loop.members for value in member.values]
        leaves = list(dict.fromkeys(part for value in values for part in walk(value)))
        symbols = [leaf for leaf in leaves if isinstance(leaf, Symbol)]
        vectors = [member.case for member in loop.members] + [s.name for s in symbols if s.vector]
        self.scalars = [symbol.name for symbol in symbols if not symbol.vector]
        self.vectors = {name: name for name in vectors}
        self.states = [leaf for leaf in leaves if isinstance(leaf, State)]
        self.renamed: dict[Expr, str] = {state: state.name for state in self.states}
        self._taken = {*self.members, *self.scalars, *self.vectors, loop.width}
        for leaf in leaves:
            if isinstance(leaf, Gather):
                self.renamed[leaf] = self.local(spell(leaf.source))
                self.vectors[self.renamed[leaf]] = f"padded({spell(leaf.source)})[{leaf.index}]"

    def local(self, name: str) -> str:
        self._taken.add(name := fresh(name, self._taken))
        return name

    def definition(self, earlier: list[str]) -> list[str]:
        inner, arguments = PymcSpeller(self.renamed), [*self.vectors, *earlier, *self.scalars]
        lines = ["", f"def {self.loop.name}({', '.join(arguments)}):"]
        for member in self.loop.members:
            chosen = "0.5"
            for number, value in reversed(list(enumerate(member.values, 1))):
                chosen = f"pt.switch(pt.eq({member.case}, {number}), {inner(value)}, {chosen})"
            lines.append(f"    {member.name} = {chosen}")
        return [*lines, f"    return {', '.join(self.members)}", ""]


def own_loop(loop: Recurrence) -> list[str]:
    step = _Step(loop)
    earlier = {state: step.local(f"prev_{state.name}") for state in step.states if state.steps}
    step.renamed.update(earlier.items())
    places = [f"({step.members.index(state.name)}, {state.index})" for state in earlier]
    given = ", ".join(f"[{', '.join(x)}]" for x in (step.vectors.values(), places, step.scalars))
    call = f"{', '.join(step.members)} = _loop({loop.name}, {given})"
    return [*step.definition(list(earlier.values())), call]


def scan(loop: Recurrence) -> list[str]:
    step = _Step(loop)
    taps = {
        name: sorted({each.steps for each in step.states if each.name == name} - {0}, reverse=True)
        for name in step.members
    }
    earlier = {
        (name, steps): step.local(f"prev{steps if steps > 1 else ''}_{name}")
        for name in step.members
        for steps in taps[name]
    }
    for state in step.states:
        step.renamed[state] = earlier.get((state.name, state.steps), state.name)
        if state.steps and not loop.one_dimension:
            step.vectors[state.index] = state.index
            step.renamed[state] += f"[{state.index} % {loop.width}]"
    step.scalars += [loop.width] * (not loop.one_dimension)
    results = ", ".join(step.members)
    by_step = ", ".join(f"{vector}.reshape((-1, {loop.width}))" for vector in step.vectors.values())
    starts = ", ".join(_start(taps[name], loop.width) for name in step.members)
    return [
        *step.definition(list(earlier.values())),
        f"{results} = pytensor.scan({loop.name}, sequences=[{by_step}], outputs_info=[{starts}], "
        f"non_sequences=[{', '.join(step.scalars)}], strict=True, return_updates=False)",
        f"{results} = {', '.join(f'{name}.ravel()' for name in step.members)}",
    ]


def _start(taps: list[int], width: str) -> str:
    if not taps:
        return "None"
    if taps == [1]:
        return f"pt.full({width}, 0.5)"
    return f'{{"initial": pt.full(({taps[0]}, {width}), 0.5), "taps": {[-tap for tap in taps]}}}'
