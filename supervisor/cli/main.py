"""The commands. Each imports what it needs itself, since the default one must start at once."""

import io
import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from ...shared import VERSION, system
from ...shared.errors import FleetError
from ...shared.settings import HTTP_SETTINGS, ClientSettings, SupervisorSettings, as_flags
from ...shared.text import printable
from .. import commands, link
from ..config import read_config, settings_from
from .backups import backup, restore
from .client_setup import CLIENTS, set_up
from .history import export, history
from .importing import import_files
from .options import (
    CONFIG_OPTION,
    chosen,
    current_home,
    given_as_flags,
    given_for_playwright_mcp,
    options_of,
    this_client,
)
from .profiles import profile
from .shell_commands import call, completion, end, short_command, skill, tools, usage_rows
from .signing_in import login, secret
from .spellings import NOT_SUPPORTED, respelled
from .stopping import stop_supervisor, wait_for_exit
from .tokens import token

CLIENT_OPTIONS: list[click.Parameter] = [*options_of(ClientSettings), CONFIG_OPTION]
HTTP_OPTIONS = [option for option in options_of(SupervisorSettings) if option.name in HTTP_SETTINGS]


class _Commands(click.Group):
    def main(self, *args: Any, **extra: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # On Windows a pipe would get a code page that lacks most letters.
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        # On Windows, Click would expand $NAME, ~ and * in every argument, even in text that is to be typed.
        return super().main(*args, windows_expand_args=False, **extra)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(
                ctx, respelled(args, [*CLIENT_OPTIONS, *HTTP_OPTIONS], self.commands, short_command)
            )
        except click.NoSuchOption as error:
            raise click.UsageError(f"{error.format_message()} {NOT_SUPPORTED}") from None

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or short_command(cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        from ..shell.tool_commands import tools_by_command

        return sorted([*self.commands, *tools_by_command()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (ctx.resilient_parsing or args[0].startswith("-") or self.get_command(ctx, args[0])):
            from ...shared.tools.arguments import suggestion

            guess = suggestion(args[0], self.list_commands(ctx))
            ctx.fail(f"No such command {args[0]!r}.{guess} See `browserfleet tools`.")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Browsing from a shell (`browserfleet tools` lists more)"):
            formatter.write_text(", ".join(usage.split()[0] for usage, _ in usage_rows(("browser",))) + ", cdp-url")
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.get_short_help_str(95)) for name, each in sorted(self.commands.items())])
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FleetError as error:
            click.echo(printable(str(error)), err=True)
            ctx.exit(1)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    params=[*CLIENT_OPTIONS, *HTTP_OPTIONS],
    context_settings={"max_content_width": 120},
)
@click.option(
    "--home", envvar="BROWSERFLEET_HOME", metavar="DIR", help="Where state is kept. Default: ~/.browserfleet."
)
@click.version_option(VERSION, prog_name="browserfleet", message="%(prog)s %(version)s")
@click.pass_context
def main(context: click.Context, **_: object) -> None:
    """Real browsers for AI agents. With no command: an MCP server on standard input and output, or on --port."""
    if context.invoked_subcommand:
        if context.invoked_subcommand != "serve" and (flags := given_as_flags().keys() & HTTP_SETTINGS):
            raise click.UsageError(f"{as_flags(flags)} has no effect on `{context.invoked_subcommand}`.")
        return
    system.leave_init_behind()
    # The port of config.toml or BROWSERFLEET_PORT is the supervisor's, and turns no stdio client into a server.
    if "port" in given_for_playwright_mcp() | given_as_flags():
        from .serving import run_with_own_token

        run_with_own_token(current_home(), chosen(SupervisorSettings), link.Client.here(chosen(ClientSettings)))
        return
    from .shim import Shim

    Shim(current_home(), this_client(), sys.stdout.buffer).run(sys.stdin.buffer)
    system.exit_at_once(0)  # The relay thread may hold standard output.


@main.command(params=[*options_of(SupervisorSettings), *CLIENT_OPTIONS])
def serve(**_: object) -> None:
    """Run the supervisor in the foreground; with --port, over HTTP too."""
    system.leave_init_behind()
    from .serving import run_supervisor

    run_supervisor(current_home(), chosen(SupervisorSettings), link.Client.here(chosen(ClientSettings)))


@main.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(as_json: bool) -> None:
    """Show instances, sessions and their tabs."""
    from .status import describe

    try:
        found = link.send(current_home(), commands.Status())
    except link.NotRunning:
        found: dict[str, Any] = {"pid": None, "instances": [], "sessions": []}
    click.echo(json.dumps(found, indent=2) if as_json else describe(found))


@main.command()
@click.option("-f", "--follow", is_flag=True, help="Keep printing calls as they end.")
@click.option("-n", "--lines", default=20, type=click.IntRange(0), help="How many earlier calls. Default: 20.")
def tail(follow: bool, lines: int) -> None:
    """Print the latest calls, one JSON line each."""
    from .status import call_lines

    for line in call_lines(current_home().call_log, lines, follow):
        click.echo(line, nl=False)


@main.command()
def stop() -> None:
    """Save every instance's logins, then stop them and the supervisor."""
    from ..daemon import displaced

    home = current_home()
    for pid in displaced.end_all(home):
        wait_for_exit(pid)
        click.echo(f"Stopped the supervisor of a deleted home at this path (pid {pid}).")
    try:
        # Workers outlive a supervisor that was killed, and only another can stop them in good order.
        stopping = stop_supervisor(home, start=bool(link.Address.of(home)))
    except link.NotRunning as error:
        return click.echo(error.message)
    return click.echo(f"Stopped the supervisor and {stopping.instances} instance(s).")


@main.command()
@click.option(
    "--wait", default=120, type=click.FloatRange(0), metavar="SECONDS", help="For running calls to end. Default: 120."
)
@click.option("--check/--no-check", default=True, help="Try the new code first, on a copy of the registry.")
def restart(wait: float, check: bool) -> None:
    """Move the supervisor and its workers to this command's code. Sessions, logins and clients stay."""
    from .restarting import restart_supervisor

    click.echo(restart_supervisor(current_home(), wait, check=check))


@main.command()
@click.argument("file", metavar="FLOW", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--set", "pairs", multiple=True, metavar="FIELD=VALUE", help="A parameter's value. Repeatable.")
@click.option("--each", type=click.Path(dir_okay=False, path_type=Path), metavar="ROWS.csv", help="Once for each row.")
@click.option("--jobs", type=click.IntRange(1, 200), default=1, help="How many rows at a time. Default: 1.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="For the rows' results: .csv or .json.")
@click.option("--encoding", metavar="NAME", help="Of the rows, if it is neither Unicode nor Windows-1252.")
@click.option(
    "--again", type=int, multiple=True, metavar="LINE", help="Send this row, which has not arrived. Repeatable."
)
@click.option("--done", type=int, multiple=True, metavar="LINE", help="Count this row as done. Repeatable.")
@click.option("--origin", metavar="URL", help="In place of the origin at which the flow starts.")
@click.option("--json", "as_json", is_flag=True, help="Print the result of a single run as JSON.")
def replay(file: Path, pairs: tuple[str, ...], each: Path | None, output: Path | None, **options: Any) -> None:
    """Run a flow from `export`, with no model. It stops at the first step that is not as it was recorded."""
    from ..flows.job import Replayer
    from .replay import load_flow, replay_each, replay_once, values_from

    replayer = Replayer(current_home(), this_client(), load_flow(file, options["origin"]))
    values = values_from(replayer.flow, pairs)
    if each:
        of_rows = {name: options[name] for name in ("jobs", "encoding", "again", "done")}
        sys.exit(not replay_each(replayer, file.stem, each, values, output, **of_rows))
    if options["again"] or options["done"]:
        raise click.UsageError("--again and --done are for --each.")
    sys.exit(not replay_once(replayer, values, output, as_json=options["as_json"]))


replay.params += CLIENT_OPTIONS


@main.command(params=[*CLIENT_OPTIONS])
def doctor(**_: object) -> None:
    """Check the set-up, with a real launch."""
    from .doctor import run_checks

    sys.exit(not run_checks(current_home(), this_client()))


@main.command(params=[*CLIENT_OPTIONS])
def demo(**_: object) -> None:
    """Log in to a local page as two accounts in two profiles, show that each stays logged in, and replay it."""
    from .demo import run_demo

    sys.exit(not run_demo(this_client()))


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("client", type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.argument("flags", nargs=-1, type=click.UNPROCESSED)
def config(client: str, flags: tuple[str, ...]) -> None:
    """Print what CLIENT needs to start browserfleet, with any FLAGS."""
    with main.make_context("browserfleet", list(flags)):
        chosen(ClientSettings)
    home = click.get_current_context().find_root().params["home"]
    where, text = set_up(client, [*([f"--home={current_home().root}"] if home else []), *flags])
    click.echo(where, err=True)
    click.echo(text)


@main.command()
def extension() -> None:
    """Set up the Chrome extension that shares your own tabs."""
    home = current_home()
    settings = settings_from(SupervisorSettings, read_config(home), str(home.config))
    port = link.send(home, commands.PairExtension(settings.bridge_port), start=True)
    click.echo(
        f"The extension is paired, and the bridge listens on ws://localhost:{port}. Once, in Chrome:\n"
        "  1. Open chrome://extensions, and turn on Developer mode.\n"
        f'  2. Press "Load unpacked", and choose {home.extension}\n'
        "Then share a tab or a site from the extension's popup. After an upgrade, press Reload on that page."
    )


@main.command()
@click.option("--open/--no-open", "opens", default=True, help="Open it in your browser.")
def dashboard(opens: bool) -> None:
    """Print a link to the dashboard. The link holds an admin token, and replaces the one before."""
    url = link.send(current_home(), commands.DashboardLink(), start=True)
    click.echo(url)
    if opens and system.has_display(os.environ):
        click.launch(url)


for command in (
    login,
    secret,
    profile,
    token,
    backup,
    restore,
    history,
    export,
    import_files,
    call,
    tools,
    end,
    skill,
    completion,
):
    main.add_command(command)
