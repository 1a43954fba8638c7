"""Flags that several commands share."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import click

from ..backends import BACKENDS

type Command = Callable[..., Any]

NOT_CONVERGED = 3
"""The exit status when the work is done, but a fit or a check has failed."""


def pairs(parameter: click.Parameter, values: Iterable[str]) -> list[tuple[str, str]]:
    """Each NAME=VALUE, cut at the first `=` that is not part of a label in the name's brackets."""
    found = []
    for value in values:
        if not (parts := re.fullmatch(r"([^=[]*\[[^]]*]\s*|[^=]+)=(.*)", value, re.DOTALL)):
            raise click.BadParameter(f"write {parameter.metavar}, not {value!r}")
        found.append((parts[1].strip(), parts[2].strip()))
    return found


def together(options: Sequence[Callable[[Command], Command]]) -> Callable[[Command], Command]:
    """One decorator that adds them all, in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), options[::-1], command)


def _constants(_: click.Context, parameter: click.Parameter, values: Any) -> dict[str, str]:
    return dict(pairs(parameter, values))


class _Spec(click.ParamType):
    name = "spec"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value.lower().endswith((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")):
            self.fail(
                f"{value!r} is a data file. Name a model here, such as `standard`.", param, ctx
            )
        return value


SPEC = _Spec()
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
set_option = click.option(
    "--set",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_constants,
    help="Change a const. Repeats.",
)
to_option = click.option(
    "--to",
    type=click.Choice(BACKENDS),
    multiple=True,
    default=["pymc"],
    show_default=True,
    help="The language. Repeats.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=1,
    show_default=True,
    help="The same seed gives the same numbers.",
)
draws_out_option = click.option(
    "--draws-out", metavar="FILE", help="Write the joint predictive draws, as long CSV or Parquet."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), help="Cores to use, in all.  [default: all]"
)
by_option = click.option("--by", metavar="A,B", help="Take each segment of these columns alone.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the fits on the workers of this Dask scheduler."
)
backend_option = click.option(
    "--backend",
    type=click.Choice(BACKENDS),
    default="pymc",
    show_default=True,
    help="The sampler.",
)
_SAMPLING = [
    backend_option,
    seed_option,
    click.option(
        "--chains", type=click.IntRange(1, 64), default=4, show_default=True, help="Markov chains."
    ),
    click.option(
        "--draws",
        type=click.IntRange(10, 1_000_000),
        default=1000,
        show_default=True,
        help="Draws a chain.",
    ),
    jobs_option,
]
sampling_options = together(_SAMPLING)
