"""`browserfleet replay`, once its arguments are parsed."""

import json
import secrets
import shlex
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from ...shared.errors import Code, FleetError, file_error
from ...shared.text import clip, count, printable
from .. import commands, link
from ..access.named_secrets import named_secrets
from ..flows.flow import MOST_BYTES, Flow, read_flow
from ..flows.job import MOST_STOPS_IN_A_ROW, Job, Replayer
from ..flows.ledger import open_ledger
from ..flows.results import check_name, outcome_of, write_results
from ..flows.rows import read_rows

RESULTS_SECONDS = 5
MOST_LISTED = 20
_HEADINGS = {
    ("unknown", True): "Outcome unknown, and not repeated. Check these on the site",
    ("stopped", True): "Stopped after something may have been sent, and not repeated",
    ("stopped", False): "Stopped with nothing sent. The next run tries these again",
}
"""By a row's status, and whether that is final."""


def _tell(text: str) -> None:
    click.echo(printable(text), err=True)


def load_flow(path: Path, origin: str | None) -> Flow:
    try:
        with path.open("rb") as file:
            flow = read_flow(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise file_error(error, f"read {path}") from error
    if origin:
        flow.move_to(origin)
    for note in flow.notes:
        _tell(f"Note: {note}")
    return flow


def values_from(flow: Flow, pairs: Sequence[str]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise FleetError(Code.INVALID_ARGUMENT, f"Write --set as FIELD=VALUE, unlike {odd[0]!r}.")
    return flow.by_parameter(dict(pair.split("=", 1) for pair in pairs))


def _ways_on(session: str) -> str:
    look = f"browserfleet snapshot --session {shlex.quote(session)}"
    return f"The session {session} is still open. Go on with `{look}`, or take over in `browserfleet dashboard`."


def replay_once(replayer: Replayer, values: dict[str, str], output: Path | None, *, as_json: bool) -> bool:
    """Whether it ran to its end."""
    if output:
        raise click.UsageError("--output is for --each. Without it, what is extracted is printed.")
    named = replayer.client.settings.session
    session = named or f"replay-{secrets.token_hex(3)}"
    answer = replayer.run(session, values)
    data = answer["data"]
    if not data:
        raise FleetError.parse(answer["text"])
    if as_json:
        click.echo(printable(json.dumps({**data, "session": session}, ensure_ascii=False)))
    if answer["failed"]:
        _tell(f"{answer['text']}\n{_ways_on(session)}")
        return False
    if not as_json:
        click.echo(f"Done: {count(data['steps'], 'step')}, in the session {printable(session)}.")
        for name, value in data["extracted"].items():
            click.echo(
                printable(f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}")
            )
        for path in data["files"]:
            click.echo(printable(f"Saved {path}"))
    if not named:
        replayer.end_session(session)
    return True


def replay_each(
    replayer: Replayer,
    name: str,
    path: Path,
    common: dict[str, str],
    output: Path | None,
    *,
    jobs: int,
    encoding: str | None,
    again: Sequence[int],
    done: Sequence[int],
) -> bool:
    """Whether every row is done. `name` is the flow's."""
    if replayer.client.settings.session:
        raise click.UsageError("With --each, every row has a session of its own. Leave out --session.")
    output = output or path.with_name(f"{path.stem}.{name}.results.csv")
    check_name(output)
    if output.resolve() == path.resolve():
        raise click.UsageError("--output would replace the rows. Give another name.")
    found = read_rows(path, replayer.flow, set(common), encoding)
    replayer.flow.values_for({**common, **found.rows[0].values}, named_secrets(replayer.client))
    for note in found.notes:
        _tell(f"Note: {note}")
    progress = path.with_name(f"{path.name}.{name}.progress")
    with open_ledger(progress) as ledger:
        job = Job(replayer, ledger, found.rows, common)
        job.hold_doubtful_rows()
        job.settle(again, done)
        write_results(output, job.states(), is_running=True)
        if earlier := len(found.rows) - job.due_count:
            _tell(
                f"Going on: {earlier:,} of {len(found.rows):,} rows ran before. To send all again, delete {progress}."
            )
        try:
            if job.due_count:
                link.send(replayer.home, commands.Status(), start=True)
                _run(job, jobs, output)
        finally:
            write_results(output, job.states(), is_running=False)
    return _report(job, output)


def _run(job: Job, jobs: int, output: Path) -> None:
    written = time.monotonic()
    label = f"Replaying {count(job.due_count, 'row')}"
    with click.progressbar(length=job.due_count, label=label, show_pos=True, file=sys.stderr) as bar:
        for _ in job.run(min(jobs, job.due_count)):
            bar.update(1)
            if time.monotonic() - written > RESULTS_SECONDS:
                write_results(output, job.states(), is_running=True)
                written = time.monotonic()


def _report(job: Job, output: Path) -> bool:
    states = job.states()
    if job.first_stop:
        _tell(job.first_stop)
    for kind, heading in _HEADINGS.items():
        members = [(row, state) for row, state in states if state and (state.status, state.is_final) == kind]
        rows = [
            f"  line {row.line}: {clip(' '.join(state.problem.split()), 400)}" for row, state in members[:MOST_LISTED]
        ]
        if rest := members[MOST_LISTED:]:
            rows.append(f"  and lines {', '.join(str(row.line) for row, _ in rest)}")
        if rows:
            _tell("\n".join([f"{heading}:", *rows]))
    if any(state and state.is_final and state.status != "done" for _, state in states):
        _tell("Once you have checked such a row, run this with --again LINE if it has not arrived, or --done LINE.")
    for row, session in job.left_open:
        _tell(f"Line {row.line}: {_ways_on(session)}")
    if job.has_given_up and any(not state for _, state in states):
        _tell(f"{MOST_STOPS_IN_A_ROW} rows in a row did not finish, so no more were begun. Run it again to go on.")
    outcomes = Counter(outcome_of(state) for _, state in states)
    counted = ", ".join(f"{number:,} {outcome.replace('_', ' ')}" for outcome, number in outcomes.most_common())
    click.echo(printable(f"{count(len(states), 'row')}: {counted}. The results are in {output}."))
    return outcomes.keys() == {"done"}
