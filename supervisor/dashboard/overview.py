"""The fleet as the dashboard lists it: what `status` has, with memory, and with titles and dialogs as they are now."""

import asyncio
import time
from typing import Any

import msgspec

from ...shared.tasks import all_of
from ...shared.viewing import TabGlance
from ..fleet.fleet import Fleet
from ..fleet.instance import Instance
from ..front.status import describe_fleet
from ..store import Store

MEMORY_SECONDS = 5
GLANCE_SECONDS = 0.8
MOST_PROFILES = 100
MOST_ACCOUNTS = 20
Json = dict[str, Any]


class Overview:
    """However many are watching, each worker is asked only so often."""

    def __init__(self, fleet: Fleet, store: Store) -> None:
        self._fleet = fleet
        self._store = store
        self._megabytes: dict[int, float] = {}
        self._measured = float("-inf")
        self._glances: dict[int, dict[str, list[TabGlance]]] = {}
        self._glanced = float("-inf")
        self._glancing = asyncio.Lock()

    async def memory(self) -> dict[int, float]:
        if time.monotonic() - self._measured > MEMORY_SECONDS:
            self._measured = time.monotonic()
            workers = {each.id: each.incarnation.worker for each in self._fleet if each.incarnation}
            sizes = await all_of(*(worker.megabytes() for worker in workers.values()))
            self._megabytes = dict(zip(workers, sizes, strict=True))
        return self._megabytes

    async def _glance(self) -> None:
        async with self._glancing:
            if time.monotonic() - self._glanced > GLANCE_SECONDS:
                running = {each.id: each.incarnation for each in self._fleet if each.takes_calls and each.incarnation}
                found = await all_of(*(incarnation.glance() for incarnation in running.values()))
                self._glances = dict(zip(running, found, strict=True))
                self._glanced = time.monotonic()

    def _seen_in(self, instance: Instance | None, session_id: str) -> list[TabGlance] | None:
        return self._glances.get(instance.id, {}).get(session_id) if instance and instance.takes_calls else None

    async def fleet(self) -> Json:
        megabytes = await self.memory()
        await self._glance()
        found = describe_fleet(self._fleet, self._store)
        for session in found["sessions"]:
            tabs = self._seen_in(self._fleet.find(session["instance_id"]), session["id"])
            if tabs is not None:
                others = [tab for tab in session["tabs"] if tab["instance_id"] != session["instance_id"]]
                session["tabs"] = [*(_tab_json(session["instance_id"], tab) for tab in tabs), *others]
        return {**found, "megabytes": megabytes, "time": time.time()}

    def profiles(self, text: str) -> Json:
        """Those that hold the text, or have an account that does. No secret is among what is given."""
        store = self._store
        wanted = text.casefold()
        accounts: dict[str, list[Any]] = {}
        for account in store.accounts.matching({}):
            accounts.setdefault(account.profile_alias, []).append(account)
        running = {each.row.profile_alias: each.id for each in self._fleet}
        found: list[Json] = []
        total = 0
        for profile in store.profiles.all():
            own = accounts.get(profile.alias, [])
            is_named = wanted in f"{profile.alias}\n{profile.description or ''}".casefold()
            fitting = (
                own
                if is_named
                else [each for each in own if wanted in f"{each.username}\n{each.platform or ''}".casefold()]
            )
            total += is_named or bool(fitting)
            if (is_named or fitting) and len(found) < MOST_PROFILES:
                shown = [
                    {
                        "id": each.id,
                        "username": each.username,
                        "platform": each.platform,
                        "secrets": store.credentials.names(each),
                    }
                    for each in fitting[:MOST_ACCOUNTS]
                ]
                found.append(
                    {
                        "alias": profile.alias,
                        "description": profile.description,
                        "proxy": profile.proxy_server and profile.proxy_server.rpartition("@")[2],
                        "last_used": profile.last_used,
                        "instance_id": running.get(profile.alias),
                        "accounts": shown,
                        "more_accounts": len(fitting) - len(shown),
                    }
                )
        return {"profiles": found, "total": total}


def _tab_json(instance_id: int, tab: TabGlance) -> Json:
    dialog = msgspec.to_builtins(tab.dialog)
    return {"instance_id": instance_id, "url": tab.url, "title": tab.title, "current": tab.is_current, "dialog": dialog}
