"""Encrypting what the registry must not hold in the clear."""

import base64
import hashlib
import os
import secrets
from typing import TYPE_CHECKING

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import KEY_VARIABLE, Home, write_atomically
from ...shared.ignoring import ignoring
from .registry import Registry

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV


class Vault:
    """AES-SIV: equal values seal alike, so launch plans can be compared without opening them."""

    def __init__(self, registry: Registry, home: Home) -> None:
        self._registry, self._home = registry, home
        self._offered = list(filter(None, [os.environ.get(KEY_VARIABLE)]))
        self._cipher: AESSIV | None = None

    def offer(self, key: str) -> None:
        """A client's key, since the supervisor may have been started by one that had none."""
        if key and not self._cipher:
            self._offered = [*self._offered[-3:], key]

    def seal(self, text: str, purpose: str = "") -> str:
        """It opens only for the same `purpose`."""
        return base64.b64encode(self._unlocked().encrypt(b"." + text.encode(), [purpose.encode()])).decode()

    def open(self, sealed: str, purpose: str = "") -> str:
        from cryptography.exceptions import InvalidTag

        try:
            return self._unlocked().decrypt(base64.b64decode(sealed), [purpose.encode()])[1:].decode()
        except (InvalidTag, ValueError):
            raise FleetError(
                Code.STORAGE_ERROR, "A stored secret, or where it may go, was altered. Set it again."
            ) from None

    def _unlocked(self) -> "AESSIV":
        from cryptography.hazmat.primitives.ciphers.aead import AESSIV  # Most supervisors never need it.

        # The transaction that first recorded the key may have been rolled back.
        if not (self._cipher and self._registry.execute("SELECT 1 FROM vault").fetchone()):
            self._cipher = AESSIV(self._key())
        return self._cipher

    def _key(self) -> bytes:
        path, candidates = self._home.key, [each.strip() for each in self._offered]
        known = self._registry.execute("SELECT salt, fingerprint FROM vault").fetchone()
        try:
            with ignoring("there is no key file yet", FileNotFoundError):
                candidates = candidates or [path.read_text("utf-8-sig", "replace").strip()]
            if not (known or any(candidates)):
                candidates = [secrets.token_urlsafe(32)]
                write_atomically(path, candidates[0].encode())
        except OSError as error:
            raise file_error(error, f"use the key file {path}") from error
        salt = known["salt"] if known else secrets.token_bytes(16)
        for candidate in candidates:
            # Slow on purpose, since the variable may hold a phrase.
            derived = hashlib.scrypt(candidate.encode(errors="replace"), salt=salt, n=2**14, r=8, p=1, dklen=96)
            if not known:
                self._registry.insert("vault", {"salt": salt, "fingerprint": derived[64:]})
            if not known or derived[64:] == known["fingerprint"]:
                return derived[:64]
        problem = (
            f"The key for the registry's secrets is {'wrong' if candidates else 'missing'}, so nothing was changed."
        )
        raise FleetError(Code.BAD_KEY, f"{problem} Set {KEY_VARIABLE} to the right one, or restore {path}.")
