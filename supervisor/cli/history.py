"""`browserfleet history` and `export`. They read the file themselves, so they work with no supervisor."""

import datetime
import json
import re
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ...shared.errors import Code, file_error
from ...shared.home import write_atomically
from ...shared.text import count, printable
from .. import commands, link
from .options import current_home

_AGO = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_FIRST = click.option(
    "--from", "first", type=click.IntRange(1, 2**53), default=1, metavar="STEP", help="The first step."
)
_LAST = click.option("--to", "last", type=click.IntRange(1, 2**53), metavar="STEP", help="The last step.")
LINES_OF_FAILURE = 12


def _moment(_context: click.Context, _option: click.Parameter, written: str | None) -> float | None:
    if written is None:
        return None
    if ago := _AGO.fullmatch(written.strip()):
        return time.time() - float(ago[1]) * _SECONDS[ago[2]]
    try:
        return datetime.datetime.fromisoformat(written.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("Write it as 90m, 12h, 2d, 2027-01-31 or '2027-01-31 18:00'.") from None


@click.command()
@click.argument("session", required=False)
@click.option("--profile", metavar="ALIAS", help="Only sessions in this profile.")
@click.option(
    "--outcome",
    type=click.Choice(["ok", "failed", "cancelled", *(code.value for code in Code)]),
    metavar="ok|failed|CODE",
    help="Only sessions in which no call failed, some did, or one did with this error code.",
)
@click.option("--since", callback=_moment, metavar="TIME", help="Such as 12h, 2d or '2027-01-31 18:00'.")
@click.option("--until", callback=_moment, metavar="TIME", help="Only sessions that had begun by then.")
@click.option("-n", "--most", type=click.IntRange(1, 2**53), default=50, help="How many sessions. Default: 50.")
@_FIRST
@_LAST
@click.option("-v", "--verbose", is_flag=True, help="Show each step's arguments and whole reply.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with all that is stored but pictures.")
@click.option("--delete", is_flag=True, help="Delete the history of SESSION or, with --all, of every session.")
@click.option("--all", "of_all", is_flag=True, hidden=True)
def history(
    session: str | None,
    first: int,
    last: int | None,
    verbose: bool,
    as_json: bool,
    delete: bool,
    of_all: bool,
    **by: Any,
) -> None:
    """List past and present sessions, or show the steps of one. SESSION is a name, or the start of an id."""
    from ..history.listing import history_json, session_json
    from ..history.reading import Filter, reading

    is_filtered = any(value is not None for name, value in by.items() if name != "most")
    if is_filtered and (session or delete):
        raise click.UsageError("--profile, --outcome, --since and --until are for the list of sessions.")
    if delete or of_all:
        _delete(session, is_meant=delete and bool(session) != of_all)
        return
    with reading(current_home().history) as reader:
        if session:
            summary = reader.session(session)
            found = history_json(summary, reader.steps(summary, first, last))
            lines = _step_lines(found, verbose=verbose)
        else:
            found = {"sessions": [session_json(each) for each in reader.sessions(Filter(**by))]}
            lines = _session_lines(found["sessions"], by["most"])
    click.echo(printable(json.dumps(found, indent=2, ensure_ascii=False) if as_json else "\n".join(lines)))


def _delete(session: str | None, *, is_meant: bool) -> None:
    from ..history.reading import reading

    if not is_meant:
        raise click.UsageError("Give --delete with either a SESSION or --all.")
    home = current_home()
    session_id = None
    if session:
        with reading(home.history) as reader:
            session_id = reader.session(session).id
    if home.history.exists():
        link.send(home, commands.DeleteHistory(session_id), start=True)
    click.echo(f"Deleted the history of session {session_id[:8]}." if session_id else "Deleted all history.")


def _when(written: str) -> str:
    return written[:19].replace("T", " ")


def _session_lines(sessions: list[dict[str, Any]], most: int) -> Iterator[str]:
    if not sessions:
        yield "There is no such session in history."
        return
    rows = [("ID", "SESSION", "PROFILE", "LAST STEP", "STEPS", "FAILED", "LAST OUTCOME", "CALLER")]
    for each in sessions:
        names = (each["id"][:8], each["name"], each["profile"] or "-", _when(each["last_step"]))
        rows.append((*names, str(each["steps"]), str(each["failures"]), each["last_outcome"], each["caller"] or "-"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
    if len(sessions) == most:
        yield f"These are the latest {most}. For more, give -n."


def _step_lines(found: dict[str, Any], *, verbose: bool) -> Iterator[str]:
    session = found["session"]
    profile = f", in the profile {session['profile']}" if session["profile"] else ""
    ending = f"ended {_when(session['ended'])}" if session["ended"] else "not ended"
    yield f"{session['name']} ({session['id'][:8]}){profile}: started {_when(session['started'])}, {ending}"
    if deleted := session["deleted_steps"]:
        yield f"Its first {count(deleted, 'step')} are no longer kept."
    for step in found["steps"]:
        if "event" in step:
            yield f"{step['number']:>5}  {step['time'][11:19]}  -- {step['event']}"
        for each in () if "event" in step else (step, *step.get("steps", ())):
            yield from _call_lines(each, verbose=verbose)


def _call_lines(step: dict[str, Any], *, verbose: bool) -> Iterator[str]:
    from ..history.listing import NOT_RUN, duration, subject_of

    what = f"{step['tool']} {' '.join(subject_of(step).split())[:200]}".strip()
    ending = ", ".join(filter(None, [step["outcome"], duration(step["ms"]), step.get("picture") and "picture"]))
    yield f"{step['number']:>5}  {step.get('time', '')[11:19]:8}  {what}  ({ending})"
    details = [f"file: {path}" for path in step.get("files", ())]
    if verbose or step["outcome"] not in ("ok", NOT_RUN):
        details += [f"with {json.dumps(step['arguments'], ensure_ascii=False)[: None if verbose else 300]}"]
        details += [f"at {step['url']}"] if step["url"] else []
        details += step["reply"].splitlines()[: None if verbose else LINES_OF_FAILURE]
    if details:
        yield textwrap.indent("\n".join(details), " " * 17)


@click.command()
@click.argument("session")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_FIRST
@_LAST
def export(session: str, file: Path, first: int, last: int | None) -> None:
    """Write a session as a flow (.json), a Playwright script (.py, .ts) or a report to send to someone (.html)."""
    from ..history import exporting
    from ..history.reading import reading

    kind = exporting.kind_of(file.name)
    with reading(current_home().history) as reader:
        made = exporting.export(reader, reader.session(session), kind, first=first, last=last)
    try:
        write_atomically(file, made.content)
    except OSError as error:
        raise file_error(error, f"write {file}") from error
    parameters = ", ".join(made.summary.get("parameters", ()))
    click.echo(
        printable(
            f"Wrote {file}: {count(made.summary['steps'], 'step')}." + (parameters and f" Parameters: {parameters}.")
        )
    )
    for note in made.summary.get("notes", ()):
        click.echo(printable(f"Note: {note}"), err=True)
