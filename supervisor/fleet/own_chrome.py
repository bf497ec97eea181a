"""Telling the folder of a person's everyday browser, whose cookies a launch of ours would delete.

Playwright gives Chromium a stand-in for the system's keychain, and Chromium drops each cookie that it cannot decrypt.
"""

import contextlib
import hashlib
import re
import sqlite3
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ...shared import system
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring

MOST_SAMPLES = 2_000
_BROWSERS = r"(google-chrome[\w-]*|chromium|microsoft[ -]edge[\w -]*|(google|microsoft|bravesoftware)/[\w -]+)"
_USUAL_PLACES = re.compile(rf"/(\.config|config|application support|appdata/local)/{_BROWSERS}(/|$)", re.IGNORECASE)
_STAND_IN_KEY_ON_MACOS = hashlib.pbkdf2_hmac("sha1", b"mock_password", b"saltysalt", 1003, 16)


def check_not_own_chrome(directory: Path, *, was_used: bool) -> None:
    """A folder that we have used is judged by its cookies alone, wherever it lies."""
    is_usual = not was_used and _USUAL_PLACES.search(directory.as_posix()) and directory.exists()
    if is_usual or any(map(_needs_keychain, _encrypted_cookies(directory))):
        problem = f"{directory} belongs to a browser that a person uses, and a launch there would delete its cookies."
        advice = "To work with its logins, run `browserfleet extension` and use --extension. Or name an empty folder."
        raise FleetError(Code.CONFLICT, f"{problem} Nothing in it was changed. {advice}")


def _encrypted_cookies(directory: Path) -> list[bytes]:
    found: list[bytes] = []
    for file in [*directory.glob("*/Cookies"), *directory.glob("*/Network/Cookies")]:
        # Immutable, so that a running browser's lock is no obstacle, and nothing is written.
        with (
            ignoring("a damaged file holds no cookie to lose", sqlite3.Error),
            contextlib.closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as cookies,
        ):
            query = "SELECT CAST(encrypted_value AS BLOB) FROM cookies WHERE length(encrypted_value) LIMIT ?"
            found += [value for (value,) in cookies.execute(query, [MOST_SAMPLES])]
    return found


def _needs_keychain(value: bytes) -> bool:
    """v11 is under the key of a Linux keyring, and v20 under one that Windows gives only to the installed Chrome."""
    version, encrypted = value[:3], value[3:]
    if version == b"v10" and system.NAME == "darwin" and encrypted and not len(encrypted) % 16:
        plain = Cipher(algorithms.AES(_STAND_IN_KEY_ON_MACOS), modes.CBC(b" " * 16)).decryptor().update(encrypted)
        padding = plain[-1]
        return not (0 < padding <= 16 and plain.endswith(bytes([padding]) * padding))
    return version in (b"v11", b"v20")
