"""Which instance a browser tool goes to: the one that it names, the session's active one, or that of its flags."""

import hashlib

from ...shared.errors import Code, FleetError
from ...shared.kinds import Kind
from ...shared.settings import LAUNCH_ONLY, PLACES, ClientSettings, as_flags
from ...shared.tools import BrowserTool, browser
from ..fleet.instance import Instance
from ..fleet.plan import attach_spec
from .request import Request

_AT_FIRST_USE = ("storage_state", "viewport_size")
"""These shape a session's part of a browser when it joins."""
_CHOOSING = {*(name for place in PLACES for name in place), *LAUNCH_ONLY, *_AT_FIRST_USE, "init_script"}


def _digests(settings: ClientSettings) -> dict[str, str]:
    """Only these are stored, since a flag may hold a password."""
    given = {name: value for name in _CHOOSING if (value := getattr(settings, name))}
    return {name: hashlib.sha256(f"{name}={value}".encode()).hexdigest()[:8] for name, value in given.items()}


def activate(request: Request, instance: Instance) -> None:
    digests = " ".join(sorted(_digests(request.caller.client.settings).values()))
    request.session.activate(instance.id, chosen_under=digests)
    request.instance_id = instance.id


def _new_flags(request: Request) -> set[str]:
    """A named session outlives its callers, and the next may ask for something else. To leave a flag out does not."""
    row = request.session.row
    if row.connection:
        return set()
    digests = _digests(request.caller.client.settings)
    if row.chosen_under is None:
        return digests.keys() & {place[0] for place in PLACES}
    return {name for name, digest in digests.items() if digest not in row.chosen_under}


def _default_profile(request: Request) -> str | None:
    client = request.caller.client
    if written := client.settings.user_data_dir:
        return request.store.profiles.living_in(str(client.absolute(written)), request.home).alias
    return client.settings.profile


def _default_browser(request: Request) -> str:
    settings = request.caller.client.settings
    if alias := _default_profile(request):
        return f"{Kind.PROFILE} {alias}"
    if settings.cdp_endpoint:
        return Kind.ATTACHED
    return Kind.EXTENSION if settings.extension else Kind.SCRATCH


def check_not_stopped(request: Request, tool: BrowserTool) -> list[str]:
    """A session whose instance was stopped must not carry on in another browser unawares."""
    session = request.session
    notice = session.row.stop_notice
    stopped = session.row.stopped_browser or ""
    if not notice:
        return []
    asks_for_a_place = any(name in _new_flags(request) for place in PLACES for name in place)
    session.activate(None)
    is_meant = asks_for_a_place or stopped.casefold() == _default_browser(request).casefold()
    if is_meant and tool.spec.starts_afresh:
        return [notice]
    advice = "Navigating opens a new one." if is_meant else "Call launch_browser; else you go on without its logins."
    raise FleetError(Code.INSTANCE_STOPPED, f"{notice} Nothing was done. {advice}")


async def instance_for(request: Request, tool: BrowserTool, notices: list[str]) -> Instance:
    if tool.instance_id:
        return request.instance(tool.instance_id)
    active = request.fleet.find(request.session.row.active_instance_id)
    new_flags = _new_flags(request) if active else set[str]()
    if active and not new_flags:
        return request.instance(active.id)
    settings = request.caller.client.settings
    if active and active.kind.shares_context and not settings.names_a_place:
        problem = f"This session works in instance {active.id}, which was not chosen with {as_flags(new_flags)}."
        advice = "Add --isolated or a --profile, or use another --session."
        raise FleetError(
            Code.CONFLICT, f"{problem} {advice} If the server's flags have changed, stop_browser_instance."
        )
    instance = await _by_flags(request)
    if instance.seats.of(request.session):
        _check_in_time(request, instance, new_flags)
    if active and instance is not active:
        notices.append(f"For {as_flags(new_flags)}, this session has moved from instance {active.id} to {instance.id}.")
    activate(request, instance)
    return instance


async def instance_for_script(request: Request) -> Instance:
    """Where a new page would open, with a seat for the session."""
    afresh = browser.Navigate(url="")
    notices = check_not_stopped(request, afresh)
    await request.admitted()
    instance = await instance_for(request, afresh, notices)
    if not instance.kind.owns_browser:
        problem = f"This session works in a browser that browserfleet has not started (instance {instance.id})."
        raise FleetError(Code.FORBIDDEN, f"{problem} It gives a CDP address only for its own. Use another session.")
    request.take_seat(instance)
    for notice in notices:
        instance.seats.tell(request.session, notice)
    return instance


def _check_in_time(request: Request, instance: Instance, new_flags: set[str]) -> None:
    """A newcomer is told which of its flags a running browser lacks. A session that is there already is refused."""
    if late := new_flags.intersection(_AT_FIRST_USE):
        problem = f"This session has begun in instance {instance.id} without this {as_flags(late)}."
        raise FleetError(Code.CONFLICT, f"{problem} Nothing was done. Use another --session.")
    asks_for_a_launch = instance.alias and new_flags.intersection(LAUNCH_ONLY)
    if asks_for_a_launch and (unmet := request.fleet.flags_not_applied(instance, request.caller.client)):
        problem = f"The profile {instance.alias} is running without your {', '.join(unmet)}."
        raise FleetError(Code.CONFLICT, f"{problem} Nothing was done. Stop it first with stop_browser_instance.")


async def _by_flags(request: Request) -> Instance:
    fleet, session, client = request.fleet, request.session, request.caller.client
    if alias := _default_profile(request):
        request.caller.grants.check_profile(alias)
        return await fleet.for_profile(session, alias, client, {}, None)
    if client.settings.extension:
        request.caller.grants.check_extension()
        return fleet.paired_chrome()
    if endpoint := client.settings.cdp_endpoint:
        return fleet.attached(attach_spec(client, endpoint))
    return fleet.scratch(session, client)
