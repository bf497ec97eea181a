"""Tools for profiles, accounts and instances. The supervisor runs them."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from .base import Id, Key, SessionTool, Spec, Tool, about, declare, unlisted

GROUP = "management"
Offset = Annotated[int, Meta(ge=0), about("The `next_offset` of a cut list")]


class Listing(Tool, kw_only=True):
    offset: Offset = 0


class ProfileFields(Tool, kw_only=True):
    alias: str
    executable_path: Annotated[str | None, about("Default: an installed browser")] = None
    storage_state_path: Annotated[str | None, about("Playwright storage state: read at launch, written at stop")] = None
    description: str | None = None
    fingerprint_path: Annotated[str | None, about("Passed as --bot-profile")] = None
    proxy_server: str | None = None
    proxy_username: str | None = None
    proxy_password: str | None = None
    proxy_bypass: str | None = None
    allowed_origins: Annotated[str | None, about("Separated by ;")] = None
    blocked_origins: str | None = None
    launch_options: Annotated[dict[str, Any] | None, unlisted("For each launch, in place of those that it has")] = None


class NamedSecret(Struct):
    name: str
    value: str


class SecretFields(Tool, kw_only=True):
    secrets: Annotated[list[NamedSecret] | None, about("Write-only; an empty value deletes one")] = None
    totp_seed: str | None = None
    origins: Annotated[list[str] | None, about("Where its secrets may be typed")] = None


@declare(Spec(name="list_browser_profiles", group=GROUP, read_only=True))
class ListProfiles(Listing, kw_only=True):
    """List profiles."""


@declare(Spec(name="create_browser_profile", group=GROUP, harmless=True, admin=True))
class CreateProfile(ProfileFields, kw_only=True):
    """Create a profile: a browser identity that keeps its logins."""


@declare(Spec(name="update_browser_profile", group=GROUP, admin=True))
class UpdateProfile(ProfileFields, kw_only=True):
    """Change the given fields of a profile, from its next launch. "" clears a field."""


@declare(Spec(name="delete_browser_profile", group=GROUP, admin=True))
class DeleteProfile(Tool, kw_only=True):
    """Delete a profile and its accounts. Its user-data directory is kept."""

    alias: str


@declare(Spec(name="add_account", group=GROUP, harmless=True, admin=True))
class AddAccount(SecretFields, kw_only=True):
    """Record an account that a profile holds."""

    profile_alias: str
    username: str
    platform: str | None = None
    identifier: str | None = None
    metadata: Annotated[str | None, about("Any text; returned unchanged")] = None


@declare(Spec(name="list_accounts", group=GROUP, read_only=True))
class ListAccounts(Listing, kw_only=True):
    """List accounts."""

    profile_alias: str | None = None
    platform: str | None = None


@declare(Spec(name="find_account", group=GROUP, read_only=True))
class FindAccount(Listing, kw_only=True):
    """Find the accounts that match all given fields."""

    profile_alias: str | None = None
    username: str | None = None
    platform: str | None = None
    identifier: str | None = None


@declare(Spec(name="update_account", group=GROUP, admin=True))
class UpdateAccount(SecretFields, kw_only=True):
    """Change the given fields of an account."""

    id: Id
    username: str | None = None
    platform: str | None = None
    identifier: str | None = None
    metadata: str | None = None
    needs_sign_in: Annotated[bool | None, unlisted("Whether lease_account passes it over")] = None


@declare(Spec(name="lease_account", moves_session=True, shell="lease-account platform?", group=GROUP, harmless=True))
class LeaseAccount(SessionTool, kw_only=True):
    """Get a free account for yourself alone, and browse in its profile."""

    platform: str | None = None
    profile_alias: Annotated[str | None, unlisted("Only one of this profile")] = None
    username: str | None = None
    identifier: Annotated[str | None, unlisted("Only one with this identifier")] = None
    needs_sign_in: Annotated[bool, unlisted("Only one that is marked so, to sign it in")] = False
    wait: Annotated[Annotated[float, Meta(ge=0, le=86_400)] | None, about("Seconds")] = None


@declare(Spec(name="release_account", moves_session=True, group=GROUP))
class ReleaseAccount(SessionTool, kw_only=True):
    """Give your account back, and close your tabs in its profile."""

    id: Annotated[Id | None, unlisted("If you have several")] = None
    rest: Annotated[Annotated[float, Meta(ge=0, le=1e9)], about("Seconds until its next lease")] = 0
    needs_sign_in: bool | None = None


@declare(Spec(name="delete_account", group=GROUP, admin=True))
class DeleteAccount(Tool, kw_only=True):
    """Delete an account."""

    id: Id


@declare(
    Spec(name="launch_browser", moves_session=True, shell="launch-browser profile_alias?", group=GROUP, harmless=True)
)
class LaunchBrowser(SessionTool, kw_only=True):
    """Start or join a profile's browser and make it active. With no profile: a throwaway browser."""

    profile_alias: str | None = None
    account_id: Id | None = None
    launch_options: Annotated[dict[str, Any] | None, about("Playwright launch and context options")] = None
    ephemeral: Annotated[bool, about("A throwaway copy of the profile's logins")] = False
    keep_alive: Annotated[bool, about("Keep running with no session")] = False


@declare(Spec(name="list_browser_instances", group=GROUP, read_only=True))
class ListInstances(SessionTool, kw_only=True):
    """List browser instances."""

    offset: Offset = 0


@declare(Spec(name="switch_browser_instance", moves_session=True, group=GROUP, harmless=True))
class SwitchInstance(SessionTool, kw_only=True):
    """Make an instance the default for browser tools."""

    instance_id: Id


@declare(Spec(name="stop_browser_instance", moves_session=True, group=GROUP))
class StopInstance(SessionTool, kw_only=True):
    """Save an instance's logins and stop it."""

    instance_id: Id
    force: Annotated[bool, about("Even if other sessions use it")] = False


@declare(Spec(name="cleanup_orphaned_instances", group=GROUP, admin=True))
class CleanupOrphans(Tool, kw_only=True):
    """Remove instances whose processes are gone, and our processes that have no instance."""


@declare(Spec(name="get_cdp_url", shell="cdp-url", group=GROUP, is_listed=False, read_only=True, reveals=True))
class GetCdpUrl(SessionTool, kw_only=True):
    """Give a ws:// address at which a Playwright or Puppeteer script drives this session. It holds a token."""


@declare(Spec(name="save_flow", group=GROUP))
class SaveFlow(SessionTool, kw_only=True):
    """Save what this session did, to run again with no model: .json for run_flow, or a .py or .ts script."""

    filename: str
    last: Annotated[Annotated[int, Meta(ge=1)] | None, about("Only so many of the latest actions")] = None


@declare(Spec(name="run_flow", shell="run-flow filename?", group=GROUP))
class RunFlow(SessionTool, kw_only=True):
    """Run a saved flow, checking each step. If one differs, it stops and shows the page for you to go on."""

    filename: str | None = None
    values: Annotated[dict[str, Any] | None, about("By parameter; default: as recorded")] = None
    once: Key = None
    origin: Annotated[str | None, unlisted("In place of the origin at which the flow starts")] = None
    definition: Annotated[dict[str, Any] | None, unlisted("The flow itself, in place of `filename`")] = None
