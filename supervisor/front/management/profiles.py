"""The tools for profiles."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec

from ....shared.errors import Code, FleetError
from ....shared.policy import Policy, split_origins
from ....shared.proxies import proxy_settings
from ....shared.replies.capping import Listed
from ....shared.replies.masking import MASK
from ....shared.tools import management as tools
from ...browsers import check_executable
from ...fleet import storage_state
from ...fleet.options import normalise
from ...fleet.plan import with_passwords
from ...fleet.profile_options import kept_options, own_options
from ...store.profiles import Fields, Profile
from ..request import Request
from .handlers import Json, given_fields, handler


def _shown_profile(request: Request, profile: Profile) -> Json:
    instance = request.fleet.of_profile(profile.alias)
    shown = {"alias": profile.alias, "description": profile.description, "instance_id": instance and instance.id}
    if not request.caller.grants.admin:
        return shown
    fields = msgspec.structs.asdict(profile)
    del fields["storage_state_digest"], fields["kept_options"]
    options = {**kept_options(profile), **own_options(profile)}
    fields["launch_options"] = with_passwords(options, lambda _: MASK)
    has_password = bool(fields.pop("proxy_password"))
    return {
        **fields,
        **shown,
        "has_proxy_login": has_password,
        "user_data_dir": profile.directory(request.home),
    }


def _profile_fields(request: Request, tool: tools.ProfileFields, before: Profile | None) -> Fields:
    """Checked now, so that a mistake shows when it is made and not at the next launch."""
    client, home = request.caller.client, request.home
    fields: dict[str, Any] = {name: value or None for name, value in given_fields(tool, "alias").items()}
    if tool.launch_options is not None:
        options = with_passwords(normalise(tool.launch_options), request.store.vault.seal)
        fields |= {"launch_options": json.dumps(options) if options else None, "kept_options": None}
    if tool.executable_path:
        fields["executable_path"] = check_executable(tool.executable_path, client.search_path, client.cwd)
    for name in ("storage_state_path", "fingerprint_path"):
        if "\0" in (fields.get(name) or ""):
            raise FleetError(Code.INVALID_ARGUMENT, f"{name} has a NUL character in it. Check the path.")
        if fields.get(name):
            fields[name] = os.path.abspath(os.path.join(client.cwd or home.root, os.path.expanduser(fields[name])))
    if tool.storage_state_path:
        path = Path(fields["storage_state_path"]).resolve()
        if path == home.config or str(path).startswith((str(home.registry), f"{home.run}{os.sep}")):
            raise FleetError(Code.FORBIDDEN, f"{path} is browserfleet's own state. Name another file.")
        storage_state.read(path)
    if "storage_state_path" in fields and before and fields["storage_state_path"] != before.storage_state_path:
        fields["storage_state_digest"] = None
    Policy().plus(split_origins(tool.allowed_origins), split_origins(tool.blocked_origins))
    merged = {**(msgspec.structs.asdict(before) if before else {}), **fields}
    if tool.proxy_server:
        proxy = proxy_settings(tool.proxy_server, tool.proxy_username, tool.proxy_password)
        fields |= {f"proxy_{key}": value for key, value in proxy.items()}
        merged |= fields
    if (
        before
        and before.proxy_password
        and merged["proxy_server"] != before.proxy_server
        and "proxy_password" not in fields
    ):
        if merged["proxy_server"]:
            raise FleetError(
                Code.FORBIDDEN, "Another proxy server needs `proxy_password` again. Give it, or an empty one."
            )
        fields["proxy_password"] = None
    if merged.get("proxy_server"):
        proxy_settings(merged["proxy_server"], merged.get("proxy_username"), merged.get("proxy_password"))
    return fields


@handler
async def list_profiles(request: Request, tool: tools.ListProfiles) -> Json:
    granted = [each for each in request.store.profiles.all() if request.caller.grants.allows_profile(each.alias)]
    return {"profiles": Listed(granted, lambda each: _shown_profile(request, each))}


@handler
async def create_profile(request: Request, tool: tools.CreateProfile) -> Json:
    return _shown_profile(request, request.store.profiles.create(tool.alias, _profile_fields(request, tool, None)))


@handler
async def update_profile(request: Request, tool: tools.UpdateProfile) -> Json:
    profiles = request.store.profiles
    before = profiles.get(tool.alias)
    after = profiles.update(before.alias, _profile_fields(request, tool, before))
    shown = _shown_profile(request, after)
    running = [str(each.id) for each in request.fleet if each.alias == after.alias and not each.is_ending]
    if running and msgspec.structs.replace(after, description=before.description) != before:
        problem = f"This change does not hold in the instances that run the profile now: {', '.join(running)}."
        shown["warning"] = f"{problem} Stop them with stop_browser_instance."
    return shown


@handler
async def delete_profile(request: Request, tool: tools.DeleteProfile) -> Json:
    profile = request.store.profiles.get(tool.alias)
    alias = profile.alias
    if instance := request.fleet.of_profile(alias):
        advice = "Stop it first with stop_browser_instance."
        raise FleetError(Code.CONFLICT, f"The profile {alias} is running as instance {instance.id}. {advice}")
    request.fleet.leases.check_open_to(None, alias)
    if forks := next(
        (each for each in request.fleet if each.alias == alias and each.seats and not each.kind.shares_context), None
    ):
        raise FleetError(
            Code.CONFLICT, f"Forks of the profile {alias} are running in instance {forks.id}. End them first."
        )
    accounts = request.store.accounts.matching({"profile_alias": alias})
    request.store.profiles.delete(alias)
    return {
        "deleted": alias,
        "accounts_deleted": len(accounts),
        "user_data_dir_kept": profile.directory(request.home),
    }
