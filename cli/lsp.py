"""`runoff lsp`."""

import click


@click.command()
# Some editors pass this to every language server.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def command() -> None:
    """Run the language server, for an editor to start."""
    from .language_server.server import server

    server.start_io()
