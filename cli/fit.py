"""`runoff fit`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from .options import (
    by_option,
    draws_out_option,
    json_option,
    sampling_options,
    scheduler_option,
    set_option,
)
from .reading_options import reading_options
from .results import finish


@click.command("fit")
@click.argument("spec")
@click.argument("data")
@set_option
@sampling_options
@by_option
@scheduler_option
@click.option("--out", metavar="DIR", help="Save the run in a new folder; with --by, resume there.")
@click.option(
    "--predict/--no-predict",
    default=True,
    help="Develop a triangle to ultimate, or give the parameters alone.",
)
@click.option("--checks", is_flag=True, help="Also check residuals, replicates, LOO and priors.")
@click.option("--report", metavar="FILE", help="Also write the exhibit, as FILE.html or FILE.xlsx.")
@draws_out_option
@json_option
@reading_options
def command(spec: str, data: str, as_json: bool, draws_out: str | None, **flags: Any) -> None:
    """Fit a model, check convergence, and print parameters, ultimates and reserves."""
    from tempfile import TemporaryDirectory

    from ..runner.commands.fit import fit
    from ..runner.runs.exporting import require_no_other_file, write_table

    if draws_out:
        require_no_other_file(Path(draws_out))
    with ExitStack() as stack:
        if (draws_out or flags["report"]) and flags["by"] and not flags["out"]:
            # A book keeps no draws in memory.
            flags["out"] = stack.enter_context(TemporaryDirectory())
        run = fit(spec, data, **flags)
        if draws_out:
            write_table(run.draws(), Path(draws_out))
    finish(run, as_json)
