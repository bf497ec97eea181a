"""The fleet as `status` and the dashboard see it."""

import time
from typing import Any

from ..fleet.fleet import Fleet
from ..fleet.instance import Instance
from ..sessions import Session
from ..store import Store
from .management.instances import describe_instance


def describe_fleet(fleet: Fleet, store: Store) -> dict[str, Any]:
    names = {token.id: token.name for token in store.tokens.all()}
    tabs: dict[str, list[dict[str, Any]]] = {}
    for instance in fleet:
        for seat in instance.seats:
            state = seat.saved.state
            tabs.setdefault(seat.session.id, []).extend(
                {
                    "instance_id": instance.id,
                    "url": tab.shown_url,
                    "title": tab.title,
                    "current": index == state.current,
                }
                for index, tab in enumerate(state.tabs)
            )
    sessions = [
        {
            "id": session.id,
            "name": session.row.name,
            "label": session.label,
            "token": names.get(session.row.owner),
            "active_instance_id": session.row.active_instance_id,
            "idle_seconds": 0 if session.calls else round(time.monotonic() - session.last_used),
            "needs_person": session.handover.reason,
            "cdp_connections": session.scripts,
            "leased_accounts": fleet.leases.accounts_of(session),
            "held": session.handover.held,
            "asked_at": session.handover.asked_at if session.handover.reason else None,
            "instance_id": (shown := fleet.shown_to(session)) and shown.id,
            **session.activity.as_json(),
            "tabs": tabs.get(session.id, []),
        }
        for session in fleet.sessions
    ]
    gates = (fleet.admission.sessions, fleet.admission.instances)
    limits = {gate.what: {"used": len(gate.holders), "limit": gate.capacity, "waiting": gate.waiting} for gate in gates}
    instances = [describe_instance(instance) for instance in fleet]
    return {"instances": instances, "sessions": sessions, "limits": limits, "queue": _queue(fleet)}


def _queue(fleet: Fleet) -> list[dict[str, Any]]:
    """Who waits at a limit, the longest first."""
    waiting: list[dict[str, Any]] = []
    for gate in (fleet.admission.sessions, fleet.admission.instances):
        for holder, since in gate.waiting_since.items():
            sessions = [holder.id] if isinstance(holder, Session) else []
            if isinstance(holder, Instance):
                sessions = [seat.session.id for seat in holder.seats] or [holder.plan.requester]
            waiting.append({"limit": gate.what, "sessions": sessions, "seconds": round(time.monotonic() - since, 1)})
    return sorted(waiting, key=lambda each: -each["seconds"])
