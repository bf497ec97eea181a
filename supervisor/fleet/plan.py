"""How an instance is to be launched: launch options first, then its profile, then its client's flags."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...shared import system
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.kinds import Kind
from ...shared.policy import Policy, split_origins
from ...shared.proxies import proxy_settings
from ...shared.settings import ClientSettings
from ...shared.wire import Entries, LaunchSpec
from ..browsers import check_executable, deferred, find_browser
from ..link import Client
from ..store.profiles import Profile
from . import storage_state
from .options import BROWSER_OPTIONS, CONTEXT_OPTIONS, normalise
from .own_chrome import check_not_own_chrome

PLAN_VERSION = 2
"""Raised with each migration that rewrites the stored plans."""


class Plan(msgspec.Struct, kw_only=True):
    version: int = PLAN_VERSION
    spec: LaunchSpec
    options: dict[str, Any] = {}
    """The launch options as they were asked for."""
    owner: int = 0
    """The token that launched it."""
    storage_state_path: str | None = None
    copy_of: str | None = None
    """The profile whose logins it started with."""
    requester: str = ""
    """The session that asked for it."""


class _Versioned(msgspec.Struct):
    version: int = 1


def decode_plan(stored: str) -> Plan:
    version = msgspec.json.decode(stored, type=_Versioned).version
    if version != PLAN_VERSION:
        problem = f"The registry has a launch plan of version {version}, and this browserfleet reads {PLAN_VERSION}."
        raise FleetError(Code.VERSION_MISMATCH, f"{problem} Upgrade, or use another BROWSERFLEET_HOME.")
    return msgspec.json.decode(stored, type=Plan)


def with_passwords(options: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """A plan is kept in the registry, so its passwords are sealed."""
    changed = dict(options)
    if "proxy" in changed:
        changed["proxy"] = proxy_settings(**changed["proxy"])
    for name in ("proxy", "http_credentials"):
        if password := changed.get(name, {}).get("password"):
            changed[name] = {**changed[name], "password": change(password)}
    return changed


def spec_with_passwords(spec: LaunchSpec, change: Callable[[str], str]) -> LaunchSpec:
    browser, context = with_passwords(spec.browser_options, change), with_passwords(spec.context_options, change)
    headers = {name: change(value) for name, value in spec.cdp_headers.items()}
    return replace(spec, browser_options=browser, context_options=context, cdp_headers=headers)


@functools.lru_cache(maxsize=100)
def _policy(allowed: str | None, blocked: str | None, public_only: bool) -> Policy:
    return Policy(public_only=public_only).plus(split_origins(allowed), split_origins(blocked))


def policy_of(client: Client) -> Policy:
    return _policy(client.settings.allowed_origins, client.settings.blocked_origins, client.public_only)


def viewport_of(settings: ClientSettings) -> tuple[int, int] | None:
    if not settings.viewport_size:
        return None
    width, height = re.findall(r"\d+", settings.viewport_size)
    return int(width), int(height)


def _flag_file(client: Client, flag: str, written: str) -> Path:
    if not (path := client.absolute(written)).is_file():
        raise FleetError(Code.NOT_FOUND, f"{flag} names {path}, which is no file. Check the path.")
    return path


def starting_logins(client: Client) -> Entries:
    written = client.settings.storage_state
    return storage_state.read(_flag_file(client, "--storage-state", written)) if written else {}


def _init_scripts(client: Client) -> list[str]:
    try:
        return [
            _flag_file(client, "--init-script", each).read_text("utf-8-sig") for each in client.settings.init_script
        ]
    except OSError as error:
        raise file_error(error, f"read {error.filename}") from error
    except UnicodeError:
        raise FleetError(Code.INVALID_ARGUMENT, "An --init-script file is not UTF-8. Save it as UTF-8.") from None


def flag_options(settings: ClientSettings) -> dict[str, Any]:
    try:
        written = normalise(msgspec.json.decode(settings.launch_options or "{}", type=dict[str, Any]))
    except msgspec.DecodeError as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"--launch-options is no JSON object: {error}.") from None
    overruled = {
        "viewport": settings.viewport_size,
        "proxy": settings.proxy_server,
        "headless": settings.headless is not None,
    }
    written = {name: value for name, value in written.items() if not overruled.get(name)}
    options = {
        "args": [*written.get("args", []), *settings.chrome_arg],
        "channel": not settings.executable_path and settings.browser,
        "ignore_https_errors": settings.ignore_https_errors,
        "permissions": list(settings.grant_permissions),
        "service_workers": settings.block_service_workers and "block",
        "user_agent": settings.user_agent,
    }
    return written | {name: value for name, value in options.items() if value}


def attach_spec(client: Client, endpoint: str) -> LaunchSpec:
    headers = (each.partition(":") for each in client.settings.cdp_header)
    return LaunchSpec(
        kind=Kind.ATTACHED,
        executable="",
        headless=False,
        cdp_endpoint=endpoint,
        cdp_headers={name.strip(): value.strip() for name, _, value in headers},
        init_scripts=_init_scripts(client),
        test_id_attribute=client.settings.test_id_attribute,
    )


def traits_of(spec: LaunchSpec) -> dict[str, Any]:
    """What a page can tell about its browser, and a client that joins it cannot change."""
    traits = {**spec.browser_options, **spec.context_options, "device": spec.device, "init_script": spec.init_scripts}
    traits |= {"block_resources": spec.blocked_resources, "test_id_attribute": spec.test_id_attribute}
    return {name: value for name, value in traits.items() if value}


def check_directory(profile: Profile, spec: LaunchSpec) -> None:
    """With Playwright's stand-in for the keychain turned off, the browser can read its cookies."""
    ignored = spec.browser_options.get("ignore_default_args", [])
    if profile.user_data_dir and not {"--use-mock-keychain", "--password-store=basic"} <= {*ignored}:
        check_not_own_chrome(Path(profile.user_data_dir), was_used=bool(profile.last_used))


def _proxy(
    client: Client, profile: Profile | None, own: dict[str, Any], with_flags: dict[str, Any]
) -> dict[str, str] | None:
    if "proxy" in own:
        return proxy_settings(**own["proxy"])
    if profile and profile.proxy_server:
        return proxy_settings(
            profile.proxy_server, profile.proxy_username, profile.proxy_password, profile.proxy_bypass
        )
    if "proxy" in with_flags:
        return proxy_settings(**with_flags["proxy"])
    settings = client.settings
    return proxy_settings(settings.proxy_server, bypass=settings.proxy_bypass) if settings.proxy_server else None


def launch_spec(
    home: Home,
    client: Client,
    profile: Profile | None,
    options: dict[str, Any],
    *,
    kind: Kind,
    copy: bool = False,
    on_cluster: bool = False,
) -> LaunchSpec:
    own_options = options
    options = {**flag_options(client.settings), **options}
    settings, has_display = client.settings, system.has_display({**client.environment, **options.get("env", {})})
    headless = options.get(
        "headless", (on_cluster or not has_display) if settings.headless is None else settings.headless
    )
    if not (headless or has_display):
        raise FleetError(
            Code.LAUNCH_FAILED, "A window was asked for, but the client has no display. Set DISPLAY, or go headless."
        )
    browser = {name: value for name, value in options.items() if name in BROWSER_OPTIONS}
    channel = browser.pop("channel", None)
    named = browser.pop("executable_path", None) or (profile and profile.executable_path)
    if named := named or (not channel and settings.executable_path):
        executable = named if on_cluster and headless else check_executable(named, client.search_path, client.cwd)
    else:
        # A profile keeps to the full browser, whose directory the shell cannot read.
        light = headless and not ((profile and not copy) or "args" in options)
        executable = (
            deferred(channel, light)
            if on_cluster and headless
            else find_browser(client.search_path, channel=channel, prefer_shell=light)
        )
    if proxy := _proxy(client, profile, own_options, options):
        browser["proxy"] = proxy
    if profile and profile.fingerprint_path:
        if not os.path.isfile(profile.fingerprint_path):
            advice = "Restore it, or change it with update_browser_profile."
            raise FleetError(
                Code.NOT_FOUND, f"The fingerprint file {profile.fingerprint_path} does not exist. {advice}"
            )
        browser["args"] = [*browser.get("args", []), f"--bot-profile={profile.fingerprint_path}"]
    browser.pop("headless", None)
    policy = policy_of(client)
    return LaunchSpec(
        kind=kind,
        executable=executable,
        headless=headless,
        user_data_dir=profile.directory(home) if profile and not copy else None,
        notes_visits=copy or not profile or bool(profile.user_data_dir),
        policy=policy.plus(split_origins(profile.allowed_origins), split_origins(profile.blocked_origins))
        if profile
        else policy,
        blocked_resources=settings.block_resources,
        device=settings.device,
        test_id_attribute=settings.test_id_attribute,
        init_scripts=_init_scripts(client),
        sandbox=browser.pop("chromium_sandbox", settings.sandbox),
        environment={
            name: value
            for name, value in client.environment.items()
            if not (headless and name in system.DISPLAY_VARIABLES)
        },
        browser_options=browser,
        context_options={name: value for name, value in options.items() if name in CONTEXT_OPTIONS},
    )
