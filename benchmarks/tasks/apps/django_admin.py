"""Django's admin in German, with Select2 and its list of two boxes. The judge reads its database."""

import contextlib
import re
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path

from ..actions import Call, Choose, Either, Fill, Open, Read, Series, click, type_into
from ..judge import Running, State, Step, app
from ..programs import python_server
from ..views import Target
from ..witness import Witness

SCRIPT = Path(__file__).parents[3] / "tests/apps/django_admin.py"
QUERIES = {
    "sessions": "select count(*) from django_session",
    "users": "select username from auth_user order by 1",
    "details": "select first_name || ' ' || email || ' ' || is_staff from auth_user where username != 'ada'",
    "groups": "select name from auth_group order by 1",
    "memberships": "select name from auth_user_groups join auth_group on group_id = auth_group.id order by 1",
    "rights": "select codename from auth_user_user_permissions join auth_permission on permission_id = auth_permission.id",
}
PASSWORD = "zwölf Boxkämpfer"


def field(label: str, role: str = "textbox") -> Target:
    return Target(role, re.compile(f"^{label}"))


STEPS = [
    Step("open", Open("/admin/"), {}, "Benutzername"),
    Step("fill the login", Fill((field("Benutzername"), "ada"), (field("Passwort"), "correct horse"))),
    Step("sign in", click("button", "Anmelden"), {"sessions": [1]}, "Website-Verwaltung"),
    Step("list the users", click("link", "Benutzer"), {}, "zur Änderung auswählen"),
    Step("begin a new one", click("link", re.compile("Benutzer hinzufügen")), {}, "Passwort bestätigen"),
    Step(
        "fill it badly",
        Fill(
            (field("Benutzername"), "jürgen"), (field("Passwort:"), PASSWORD), (field("Passwort bestätigen"), "anders")
        ),
    ),
    Step("see the error", click("button", "Sichern"), {}, "Bitte"),
    Step("fill it again", Fill((field("Passwort:"), PASSWORD), (field("Passwort bestätigen"), PASSWORD))),
    Step(
        "save", click("button", "Sichern"), {"users": ["ada", "jürgen"], "details": ["  0"]}, "erfolgreich hinzugefügt"
    ),
    Step(
        "fill the details",
        Fill(
            (field("Vorname"), "Jürgen"),
            (field("E-Mail"), "j@example.test"),
            (field("Mitarbeiter", "checkbox"), "true"),
        ),
    ),
    Step(
        "choose a group from the server",
        Either(
            Choose(Target("combobox", after="Gruppen:"), ["Reviewers"]),
            Choose(Target("searchbox", after="Gruppen:"), ["Reviewers"]),
        ),
    ),
    Step(
        "choose a right",
        Call(
            "browser_select_option",
            target=field("Verfügbare", "listbox"),
            values=["Authentifizierung und Autorisierung | Gruppe | Can view group"],
        ),
    ),
    Step("move it over", click("button", re.compile("^Ausgewählte .* auswählen|^Choose selected"))),
    Step(
        "save it all",
        click("button", "Sichern"),
        {"details": ["Jürgen j@example.test 1"], "memberships": ["Reviewers"], "rights": ["view_group"]},
        "erfolgreich geändert",
    ),
    Step("read the list", Read(Target("table", after="Aktion"), "csv"), {}, ["ada", "j@example.test"]),
    Step("list the groups", click("link", "Gruppen"), {}, "Readers"),
    Step(
        "search",
        type_into(Target("textbox|searchbox", re.compile("Such|Search")), "Read", submit=True),
        {},
        "1 Ergebnis",
    ),
    Step("tick a row", click("checkbox", re.compile("Readers")), {}, "1 von 1 ausgewählt"),
    Step(
        "choose an action",
        Series(
            Call("browser_select_option", target=field("Aktion", "combobox"), values=["Ausgewählte Gruppen löschen"]),
            click("button", "Ausführen"),
        ),
        {},
        "Sind Sie sicher",
    ),
    Step(
        "confirm",
        click("button", re.compile("^Ja")),
        {"groups": ["Editors", "Reviewers"]},
        "Erfolgreich 1 Gruppe gelöscht",
    ),
]


@app("Django admin, in German", STEPS)
async def APP(folder: Path) -> AsyncIterator[Running]:
    async def state(_: Witness) -> State:
        with contextlib.closing(sqlite3.connect(folder / "admin.db")) as database:
            return {name: [value for (value,) in database.execute(query)] for name, query in QUERIES.items()}

    async with python_server(["django==5.2.20"], lambda port: [SCRIPT, f"127.0.0.1:{port}", "de"], folder) as origin:
        yield Running(origin, state)
