"""Flags that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from ..backends import BACKENDS

type Command = Callable[..., Any]

NOT_CONVERGED = 3
"""The exit status when the work is done, but a fit or a check has failed."""


def _constants(
    _: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    pairs = [value.rpartition("=") for value in values]
    for name, _sign, value in pairs:
        if not name:
            raise click.BadParameter(f"write {parameter.metavar}, not {value!r}")
    return {name.strip(): value for name, _sign, value in pairs}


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
_SAMPLING = [
    click.option(
        "--backend",
        type=click.Choice(BACKENDS),
        default="pymc",
        show_default=True,
        help="The sampler.",
    ),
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


def sampling_options(command: Command) -> Command:
    for option in reversed(_SAMPLING):
        command = option(command)
    return command
