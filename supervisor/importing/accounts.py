"""A CSV file of profiles and accounts, checked as far as that needs no registry. No message repeats a secret."""

import difflib
import json
import re
import zoneinfo
from collections.abc import Collection
from pathlib import Path

from ...shared.errors import Code, FleetError
from ...shared.policy import as_origin
from ...shared.proxies import proxy_settings
from ...shared.text import count, quote
from ..commands import AccountRow
from ..fleet.options import normalise
from ..spreadsheets import Sheet, read_sheet, refusal
from ..store.credentials import TOTP, check_secret
from ..store.profiles import alias_like, check_alias, folded

MOST_ROWS = 100_000
MOST_PROBLEMS = 10
COLUMNS = {
    "profile": ("profile_alias", "alias", "profile_name"),
    "username": ("user", "login"),
    "platform": ("site",),
    "identifier": (),
    "metadata": ("notes", "note"),
    "password": (),
    "totp": ("totp_seed", "totp_secret"),
    "origins": ("origin", "url"),
    "proxy": ("proxy_server",),
    "proxy_username": ("proxy_user",),
    "proxy_password": (),
    "proxy_bypass": (),
    "description": (),
    "timezone": ("timezone_id",),
    "locale": (),
    "user_agent": (),
    "viewport": ("viewport_size",),
}
"""Each with its other names. `secret:NAME` is any further secret."""
_SECRET = re.compile(r"secret\s*[:._ ]\s*(\S.*)", re.IGNORECASE)
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d+")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|N/A|DIV/0!|ERROR!)")


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title).casefold()


_BY_TITLE = {_bare(title): name for name, others in COLUMNS.items() for title in (name, *others)}


def _column(title: str) -> str | None:
    secret = _SECRET.fullmatch(title)
    name = f"secret:{secret[1]}" if secret else _BY_TITLE.get(_bare(title))
    return name.removeprefix("secret:") if name in ("secret:password", f"secret:{TOTP}") else name


def read_accounts(path: Path, encoding: str | None, skipped: Collection[str]) -> tuple[list[AccountRow], list[str]]:
    """With notes for the user."""
    lacking = (
        f"{path} needs a header line with at least `username` or `profile`. The columns are: {', '.join(COLUMNS)}."
    )
    sheet = read_sheet(path, encoding, _column, lacking, is_confidential=True)
    columns = _checked_columns(path, sheet, {_bare(each) for each in skipped})
    if len(sheet.rows) > MOST_ROWS:
        raise FleetError(Code.TOO_LARGE, f"{path} has more than {MOST_ROWS:,} rows. Split it.")
    rows: list[AccountRow] = []
    problems: list[str] = []
    seen = _Seen()
    padded: list[int] = []
    for line, cells in sheet.rows:
        written = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell.strip()}
        if any("password" in name and cell != cell.strip() for name, cell in written.items()):
            padded.append(line)
        try:
            if written:
                rows.append(seen.checked(_row(line, {name: cell.strip() for name, cell in written.items()})))
        except FleetError as error:
            problems.append(f"Line {line}: {error.message}")
    if problems:
        more = [f"… and {len(problems) - MOST_PROBLEMS:,} more."] if problems[MOST_PROBLEMS:] else []
        head = f"{path} has {count(len(problems), 'row')} to correct, so nothing was imported."
        raise FleetError(Code.INVALID_ARGUMENT, "\n".join([head, *problems[:MOST_PROBLEMS], *more]))
    if not rows:
        raise refusal(f"{path} has a header, and no row.")
    lines = ", ".join(map(str, padded[:MOST_PROBLEMS]))
    return rows, [*sheet.notes, *([f"Spaces around a password were dropped, on line {lines}."] if padded else [])]


def _checked_columns(path: Path, sheet: Sheet, skipped: set[str]) -> list[str | None]:
    """One that is not known may be a misspelt password."""
    columns = [None if _bare(title) in skipped else name for title, name in zip(sheet.header, sheet.names, strict=True)]
    for index, (title, name) in enumerate(zip(sheet.header, columns, strict=True)):
        if name and columns.count(name) > 1:
            raise refusal(f"{path} has two columns for {name}. Keep one.")
        is_filled = any(cells[index : index + 1] and cells[index].strip() for _, cells in sheet.rows)
        if not name and is_filled and not (title and _bare(title) in skipped):
            if not title:
                raise refusal(f"Column {index + 1} of {path} has values, and no name in the header.")
            close = difflib.get_close_matches(title.casefold(), COLUMNS, n=1)
            advice = f"Rename it to {close[0] if close else 'one of ' + ', '.join(COLUMNS)}, or give --skip for it."
            raise refusal(f"{path} has the unknown column {quote(title, 60)}. {advice}")
    return columns


def _row(line: int, cells: dict[str, str]) -> AccountRow:
    for name, cell in cells.items():
        if _SCIENTIFIC.fullmatch(cell) or _SPREADSHEET_ERROR.fullmatch(cell):
            raise _mistake(f"A spreadsheet has taken its {name} for a number or a formula. Enter it again, as text.")
    username = cells.get("username", "")
    account = {name: cells[name] for name in ("username", "platform", "identifier", "metadata") if name in cells}
    secrets = {
        name.removeprefix("secret:"): cell
        for name, cell in cells.items()
        if name in ("password", TOTP) or name.startswith("secret:")
    }
    if not username and (account or secrets or "profile" not in cells):
        raise _mistake("It has no username.")
    alias = cells.get("profile") or alias_like(f"{cells.get('platform', '')} {username}".casefold())
    check_alias(alias)
    origins = sorted({as_origin(_without_path(each)) for each in re.findall(r"[^;,|\s]+", cells.get("origins", ""))})
    for name, value in secrets.items():
        check_secret(name, value, json.dumps(origins) if origins else "")
    return AccountRow(line, alias, _profile_fields(cells), _launch_options(cells), account, secrets, origins)


def _mistake(problem: str) -> FleetError:
    return FleetError(Code.INVALID_ARGUMENT, problem)


def _without_path(address: str) -> str:
    """Password managers keep the address of the sign-in page."""
    return re.sub(r"(?<![:/])[/?#].*", "", address)


def _profile_fields(cells: dict[str, str]) -> dict[str, str]:
    fields = {"description": cells["description"]} if "description" in cells else {}
    login = [cells.get(f"proxy_{name}") for name in ("username", "password", "bypass")]
    if "proxy" in cells:
        if not re.search(r":\d{1,5}(/?$|:)", cells["proxy"]):
            raise _mistake("The proxy has no port. Write it as host:port, or as host:port:user:password.")
        return fields | {f"proxy_{name}": value for name, value in proxy_settings(cells["proxy"], *login).items()}
    if any(login):
        raise _mistake("It has a proxy's login, and no proxy.")
    return fields


def _launch_options(cells: dict[str, str]) -> dict[str, object]:
    options: dict[str, object] = {"user_agent": cells.get("user_agent")}
    if zone := cells.get("timezone"):
        try:
            options["timezone_id"] = zoneinfo.ZoneInfo(zone).key
        except (KeyError, ValueError, OSError):
            raise _mistake(f"There is no time zone {quote(zone, 60)}. Give one such as Europe/Berlin.") from None
    if locale := cells.get("locale"):
        if not re.fullmatch(r"[a-zA-Z]{2,3}([-_][a-zA-Z\d]{1,8})*", locale):
            raise _mistake(f"{quote(locale, 60)} is no locale. Give one such as de-DE.")
        options["locale"] = locale.replace("_", "-")
    if viewport := cells.get("viewport"):
        if not (size := re.fullmatch(r"(\d{1,5})\s*[xX\u00d7*,]\s*(\d{1,5})", viewport)):
            raise _mistake(f"{quote(viewport, 60)} is no viewport. Give one such as 1280x720.")
        options["viewport"] = {"width": size[1], "height": size[2]}
    return normalise(options)


class _Seen:
    """Rows may repeat what another says, but not contradict it."""

    def __init__(self) -> None:
        self._values: dict[tuple[object, ...], tuple[int, object]] = {}

    def checked(self, row: AccountRow) -> AccountRow:
        profile = (folded(row.alias),)
        account = (*profile, row.account.get("platform"), row.account.get("username"))
        secrets = {f"secret {name}": value for name, value in row.secrets.items()}
        of_account = {**row.account, **secrets, **({"origins": row.origins} if row.origins else {})}
        for owner, what, values in ((profile, "profile", row.profile | row.options), (account, "account", of_account)):
            for name, value in values.items():
                line, earlier = self._values.setdefault((*owner, name), (row.line, value))
                if earlier != value:
                    raise _mistake(f"Line {line} gives this {what} another {name}. Make them agree.")
        return row
