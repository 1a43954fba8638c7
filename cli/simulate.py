"""`runoff simulate`."""

from typing import Any

import click

from .options import json_option, seed_option, set_option
from .output import emit_json
from .reading_options import reading_options


@click.command("simulate")
@click.argument("spec")
@click.argument("data")
@set_option
@seed_option
@click.option("--out", metavar="PATH", help="Write the data, as CSV or Parquet.")
@json_option
@reading_options
def command(spec: str, data: str, as_json: bool, **flags: Any) -> None:
    """Make fake data in the shape of yours. --set also takes parameters."""
    from ..runner.commands.simulate import simulate

    emit_json(simulate(spec, data, **flags).to_json())
