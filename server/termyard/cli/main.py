"""The commands and their flags. Each imports what it needs when it runs, so that the small ones start quickly."""

from pathlib import Path
from typing import Annotated

import typer

from termyard import __version__
from termyard.model.errors import BadUsage, Problem
from termyard.model.settings import load_settings

DataDir = Annotated[Path | None, typer.Option(help="Where sessions, layout and the access token are kept.")]
Config = Annotated[Path | None, typer.Option(help="The TOML config file.")]

app = typer.Typer(
    help="Run coding agents and shells in real terminals, on a canvas in your browser.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"termyard {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The port; 0 picks a free one.", show_default="7420")] = None,
    data_dir: DataDir = None,
    config: Config = None,
    public_url: Annotated[list[str] | None, typer.Option(help="An address to allow beside loopback.")] = None,
    allow_http: Annotated[bool, typer.Option("--allow-http", help="Listen beyond loopback without TLS.")] = False,
    open: Annotated[bool, typer.Option("--open", help="Open the canvas in your browser.")] = False,
) -> None:
    """Run the server, and print a sign-in link. Stopping it leaves terminals running."""
    from termyard.cli.serve import run_server

    run_server(
        load_settings(
            host=host,
            port=port,
            data_dir=data_dir,
            config=config,
            public_url=public_url or None,
            allow_http=allow_http or None,
            open=open or None,
        )
    )


@app.command()
def stop(
    everything: Annotated[bool, typer.Option("--all", help="Also end every terminal, and the PTY host.")] = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Stop the server. Terminals go on running."""
    from termyard.cli.stop import stop_server

    stop_server(load_settings(data_dir=data_dir, config=config), everything=everything)


@app.command()
def link(data_dir: DataDir = None, config: Config = None) -> None:
    """Print a fresh single-use sign-in link, and its QR code."""
    import segno

    from termyard.cli.client import Client

    url = Client.as_user(load_settings(data_dir=data_dir, config=config)).call("access.link", {})["url"]
    segno.make(url, error="L").terminal(compact=True, border=2)
    typer.echo(url)


@app.command()
def ctl(
    operation: Annotated[str | None, typer.Argument(help="Such as session.list. Leave it out to list them.")] = None,
    input: Annotated[str, typer.Argument(metavar="[JSON]", help="Its input; - reads it from stdin.")] = "{}",
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Call an operation of the running server, and print its result as JSON."""
    from termyard.cli.ctl import run_operation

    run_operation(operation, input, data_dir=data_dir, config=config)


def main() -> None:
    try:
        app(prog_name="termyard")
    except Problem as problem:
        typer.echo(f"termyard: {problem}", err=True)
        raise SystemExit(2 if isinstance(problem, BadUsage) else 1) from None
