"""The extension's folder, and the list in it of the servers that it may talk to.

Only the home's owner can write that list, and no page can read it, so being in it is the whole of pairing.
"""

import secrets
from pathlib import Path

import filelock
import msgspec

from ... import shared
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home, write_atomically

SUPERVISOR = "browserfleet"


class Pairing(msgspec.Struct):
    name: str
    port: int
    secret: str


def pairings(home: Home) -> list[Pairing]:
    try:
        return msgspec.json.decode(home.pairings.read_bytes(), type=list[Pairing])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise FleetError(
            Code.STORAGE_ERROR, f"{home.pairings} is damaged: {error}. Delete it, and pair again."
        ) from None


def pair(home: Home, name: str, port: int) -> Pairing:
    """Also brings the extension's files up to date. A server keeps its secret."""
    home.create()
    sources = [*Path(__file__).with_name("extension").iterdir(), Path(shared.__file__).with_name("page_values.js")]
    try:
        with filelock.FileLock(home.run / "pairing.lock"):
            for source in sources:
                write_atomically(home.extension / source.name, source.read_bytes())
            known = pairings(home)
            own = Pairing(name, port, next((each.secret for each in known if each.name == name), secrets.token_hex(32)))
            others = [each for each in known if each.name != name and (each.port != port or each.name == SUPERVISOR)]
            write_atomically(home.pairings, msgspec.json.encode([*others, own]))
    except OSError as error:
        raise file_error(error, f"write {home.extension}") from error
    return own
