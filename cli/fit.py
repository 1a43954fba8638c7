"""`runoff fit`."""

from pathlib import Path
from typing import Any

import click

from .options import draws_out_option, json_option, sampling_options, set_option
from .reading_options import reading_options
from .results import finish


@click.command("fit")
@click.argument("spec")
@click.argument("data")
@set_option
@sampling_options
@click.option("--out", metavar="DIR", help="Save the run in a new folder.")
@click.option(
    "--predict/--no-predict",
    default=True,
    help="Develop a triangle to ultimate, or give the parameters alone.",
)
@draws_out_option
@json_option
@reading_options
def command(spec: str, data: str, as_json: bool, draws_out: str | None, **flags: Any) -> None:
    """Fit a model, check convergence, and print parameters, ultimates and reserves."""
    from ..runner.commands.fit import fit
    from ..runner.runs.exporting import write_table

    run = fit(spec, data, **flags)
    if draws_out:
        write_table(run.draws(), Path(draws_out))
    finish(run, as_json)
