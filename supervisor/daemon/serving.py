"""Whether and where the supervisor serves HTTP: by its settings, on demand, or as its predecessor did."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec.structs import replace

from ...shared.errors import Code, FleetError
from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring
from ...shared.settings import SupervisorSettings
from ...shared.tasks import Tasks
from ..front.dispatcher import Dispatcher
from ..front.sdk import load_protocol
from ..link import Client
from .succession import PassedHttp

if TYPE_CHECKING:
    from ..front.http import HttpFront


class HttpServing:
    def __init__(
        self, home: Home, dispatcher: Dispatcher, settings: SupervisorSettings, client: Client, tasks: Tasks
    ) -> None:
        """`settings` and `client` are those that the supervisor was started with."""
        self._home = home
        self._dispatcher = dispatcher
        self._settings = settings
        self._client = client
        self._tasks = tasks
        self.front: HttpFront | None = None
        self.error: str | None = None
        """Why it could not serve at its start."""

    @property
    def url(self) -> str | None:
        return self.front and self.front.url

    def start(self, passed: PassedHttp | None) -> str | None:
        try:
            return self._start(passed)
        except FleetError as error:
            self.error = error.message
            raise

    def _start(self, passed: PassedHttp | None) -> str | None:
        settings = self._settings
        if passed and passed.was_asked_for:
            return self.serve(passed.settings, passed.client, passed.descriptor)
        if passed and (settings.host, settings.port) == (passed.settings.host, passed.settings.port):
            return self.serve(settings, self._client, passed.descriptor)
        if passed:
            os.close(passed.descriptor)
        if settings.port is not None:
            return self.serve(settings, self._client)
        if (port := self._earlier_cdp_port()) and self._dispatcher.store.cdp_addresses.has_open_session():
            return self.serve(replace(settings, port=port), self._client)
        return None

    def serve(self, settings: SupervisorSettings, client: Client, descriptor: int | None = None) -> str:
        if self.url:
            raise FleetError(
                Code.CONFLICT, f"The supervisor already serves {self.url}. Run `browserfleet stop` to change that."
            )
        load_protocol()
        from ..front.http import HttpFront

        self.front = HttpFront(self._home, self._dispatcher, settings, client, descriptor)
        self.error = None
        self._tasks.spawn(self.front.run())
        return self.front.url

    def turn_on(self) -> str:
        return self.url or self.serve(self._settings, self._client)

    def address_for_scripts(self) -> str:
        """On the port of the last time, so that an address which a script has kept works again."""
        if not self.front:
            with ignoring("another program has that port now", FleetError):
                self.serve(replace(self._settings, port=self._settings.port or self._earlier_cdp_port()), self._client)
            port = urlsplit(self.turn_on()).port
            with ignoring("the next supervisor picks another port", OSError):
                write_atomically(self._home.cdp_port, str(port).encode())
        assert self.front
        return self.front.local_address

    def _earlier_cdp_port(self) -> int | None:
        with ignoring("no address was ever given out", OSError, ValueError):
            return int(self._home.cdp_port.read_text("ascii"))
        return None

    def pass_on(self) -> PassedHttp | None:
        if not (front := self.front):
            return None
        was_asked_for = front.client is not self._client or self._settings.port is None
        return PassedHttp(front.duplicate(), front.settings, front.client, was_asked_for)
