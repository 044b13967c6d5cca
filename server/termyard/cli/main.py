"""Declares the commands and flags. Each command imports its code lazily, to start quickly."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from termyard import __version__
from termyard.cli.settings import load_data_dir, load_settings
from termyard.model.choices import Choices, Mode
from termyard.model.errors import BadUsage, Problem, describe_errors

DataDir = Annotated[Path | None, typer.Option(help="Where sessions, layout and the access token are kept.")]
Config = Annotated[Path | None, typer.Option(help="The TOML config file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")]
Port = Annotated[int | None, typer.Option(help="The port; 0 picks a free one.", show_default="7420")]
PublicUrl = Annotated[list[str] | None, typer.Option(help="A URL that browsers use, with any sub-path.")]
TrustedProxy = Annotated[list[str] | None, typer.Option(help="Trust X-Forwarded-* headers from this IP.")]
TlsCert = Annotated[Path | None, typer.Option(help="Serve HTTPS with this PEM certificate chain.")]
TlsKey = Annotated[Path | None, typer.Option(help="The certificate's private key.")]
AllowHttp = Annotated[bool, typer.Option("--allow-http", help="Listen beyond loopback without TLS.")]
Headless = Annotated[bool, typer.Option("--headless", help="Serve no page, and no port unless given.")]

app = typer.Typer(
    help="Run coding agents and shells in real terminals, on a canvas in your browser.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
service = typer.Typer(help="Run the server with systemd or launchd.", no_args_is_help=True)
app.add_typer(service, name="service")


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
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    config: Config = None,
    public_url: PublicUrl = None,
    trusted_proxy: TrustedProxy = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_http: AllowHttp = False,
    headless: Headless = False,
    open: Annotated[bool, typer.Option("--open", help="Open the canvas in your browser.")] = False,
    no_link: Annotated[bool, typer.Option("--no-link", help="Don't print a sign-in link.")] = False,
    no_port: Annotated[bool, typer.Option("--no-port", help="Like --headless, but ignore any port.")] = False,
    log_file: Annotated[Path | None, typer.Option(help="Log to this file, with rotation.")] = None,
) -> None:
    """Run the server, and print a sign-in link. Stopping it leaves terminals running."""
    flags = _those_given(locals())
    from termyard.cli.serve import run_server

    run_server(load_settings(**flags))


@service.command()
def install(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    config: Config = None,
    public_url: PublicUrl = None,
    trusted_proxy: TrustedProxy = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_http: AllowHttp = False,
    headless: Headless = False,
) -> None:
    """Have systemd or launchd run `termyard serve` with these flags. Restarting it leaves terminals running."""
    flags = _those_given(locals())
    from termyard.cli.service import install_service

    install_service(**flags)


@service.command()
def remove() -> None:
    """Remove the service that `install` set up."""
    from termyard.cli.service import remove_service

    remove_service()


def _those_given(flags: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in flags.items() if value is not False and value != []}


@app.command()
def stop(
    everything: Annotated[bool, typer.Option("--all", help="Also end every terminal, and the PTY host.")] = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Stop the server. Terminals keep running."""
    from termyard.cli.stop import stop_server

    stop_server(load_data_dir(data_dir=data_dir, config=config), everything=everything)


@app.command()
def link(data_dir: DataDir = None, config: Config = None) -> None:
    """Print a fresh single-use sign-in link, and its QR code."""
    from termyard.cli.access import print_link

    print_link(load_data_dir(data_dir=data_dir, config=config))


@app.command()
def devices(
    revoke: Annotated[list[str] | None, typer.Option(metavar="ID", help="Sign that browser out first.")] = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """List the browsers that are signed in."""
    from termyard.cli.access import list_devices

    list_devices(load_data_dir(data_dir=data_dir, config=config), revoke=revoke or [], as_json=as_json)


@app.command()
def token(
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Replace the token first, and sign every browser out.")
    ] = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Print the access token."""
    from termyard.cli.access import print_token

    print_token(load_data_dir(data_dir=data_dir, config=config), rotate=rotate)


@app.command()
def agents(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None) -> None:
    """List the agents, with their versions, models and permission modes."""
    from termyard.cli.agents import list_agents

    list_agents(load_settings(data_dir=data_dir, config=config), as_json=as_json)


@app.command()
def doctor(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None) -> None:
    """Check the set-up, and say how to fix each problem."""
    from termyard.cli.doctor import run_doctor

    run_doctor(as_json=as_json, data_dir=data_dir, config=config)


@app.command()
def integrate(
    agent: Annotated[str, typer.Argument(help="An agent's id.")],
    remove: Annotated[bool, typer.Option("--remove", help="Remove the integration instead.")] = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Install Termyard's hooks and tools for an agent that can't take them at launch."""
    import asyncio

    from termyard.cli.integrate import integrate_agent

    asyncio.run(integrate_agent(load_settings(data_dir=data_dir, config=config), agent, remove=remove))


@app.command()
def run(
    agent: Annotated[str, typer.Argument(help="An agent's id. `termyard AGENT` is short for `termyard run AGENT`.")],
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS]", help="Passed to the agent as is.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, with secrets masked.")] = False,
    prompt: Annotated[str | None, typer.Option(help="The first prompt.")] = None,
    model: Annotated[str | None, typer.Option(help="A model that the agent lists.")] = None,
    effort: Annotated[str | None, typer.Option(help="The model's reasoning effort.")] = None,
    model_mode: Annotated[str | None, typer.Option(help="The model's mode, such as thinking.")] = None,
    service_tier: Annotated[str | None, typer.Option(help="The model's service tier.")] = None,
    context_window: Annotated[str | None, typer.Option(help="The model's context window.")] = None,
    permission_mode: Annotated[Mode | None, typer.Option(help="How much it may do without asking.")] = None,
    account: Annotated[str | None, typer.Option(help="An account's label, or `default`.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Run an agent in this terminal, with no server."""
    given = {name: value for name, value in locals().items() if name in Choices.model_fields}
    from termyard.cli.run import run_agent
    from termyard.launch.request import Launch

    try:
        choices = Choices(**given)
    except ValidationError as error:
        raise BadUsage(f"Bad flag: {describe_errors(error)}.") from None
    launch = Launch(agent=agent, cwd=str(Path.cwd()), choices=choices, prompt=prompt, extra_args=tuple(args or ()))
    run_agent(load_settings(data_dir=data_dir, config=config), launch, dry_run=dry_run)


@app.command()
def ctl(
    operation: Annotated[str | None, typer.Argument(help="Such as session.list. Leave it out to list them.")] = None,
    input: Annotated[str, typer.Argument(metavar="[JSON]", help="Its input; - reads it from stdin.")] = "{}",
    explain: Annotated[bool, typer.Option("--explain", help="Print the operation's input schema instead.")] = False,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Call an operation of the running server, and print its result as JSON."""
    from termyard.cli.ctl import run_operation

    run_operation(operation, input, data_dir=data_dir, config=config, explain=explain)


@app.command()
def mcp(
    session_file: Annotated[Path | None, typer.Option(help="Act as the session in this file.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Run an MCP server on stdin and stdout that offers Termyard's tools for agents."""
    from termyard.cli.mcp import serve_tools

    serve_tools(session_file=session_file, data_dir=data_dir, config=config)


@app.command()
def tether(data_dir: DataDir = None) -> None:
    """Start a headless server if none runs, and print its address. A hub runs this over ssh."""
    from termyard.cli.tether import tether

    tether(load_data_dir(data_dir=data_dir))


def main() -> None:
    args = sys.argv[1:]
    commands = {command.callback.__name__ for command in app.registered_commands if command.callback}
    commands.update(group.name for group in app.registered_groups if group.name)
    if args and args[0] not in commands and not args[0].startswith("-"):
        args.insert(0, "run")
    try:
        app(args, prog_name="termyard")
    except Problem as problem:
        typer.echo(f"termyard: {problem}", err=True)
        raise SystemExit(2 if isinstance(problem, BadUsage) else 1) from None
    except (OSError, UnicodeError) as error:  # An unusable path or argument.
        typer.echo(f"termyard: {error}", err=True)
        raise SystemExit(2) from None
