"""All instances: which one a session gets, and when one is no longer needed."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.kinds import Kind
from ...shared.policy import Policy
from ...shared.settings import RECONNECT_SECONDS, SupervisorSettings
from ...shared.tasks import Tasks
from ...shared.wire import Entries, LaunchSpec
from ..link import Client
from ..sessions import Session, Sessions
from ..store import Store
from ..store.checkpoints import CheckpointOwner
from ..store.profiles import Profile
from . import storage_state
from .admission import Admission
from .instance import Instance, InstanceRow
from .launcher import Launcher, WorkerRecord
from .leases import Leases
from .lifecycle import State
from .plan import (
    Plan,
    check_directory,
    decode_plan,
    launch_spec,
    policy_of,
    spec_with_passwords,
    starting_logins,
    traits_of,
    viewport_of,
    with_passwords,
)
from .profile_options import options_of, own_options
from .seats import Seat
from .slots import SessionSlots

if TYPE_CHECKING:
    from ..bridge.server import Bridge, Guest


class Fleet:
    def __init__(self, home: Home, store: Store, launcher: Launcher, settings: SupervisorSettings) -> None:
        self._home = home
        self._store = store
        self._launcher = launcher
        self._settings = settings
        self.max_tabs = settings.max_tabs
        self.sessions = Sessions(store)
        self.admission = Admission(settings)
        self._instances: dict[int, Instance] = {}
        self._lives: dict[int, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self.slots = SessionSlots(self.admission.sessions, self._tasks, self._instances_of)
        self.leases = Leases(store, settings, self._users_of)
        self.is_closing = False
        self.bridge: Bridge | None = None
        self._bridge_token = secrets.token_hex(16)

    def __iter__(self) -> Iterator[Instance]:
        return iter(list(self._instances.values()))

    def __len__(self) -> int:
        return len(self._instances)

    def find(self, instance_id: int | None) -> Instance | None:
        return self._instances.get(instance_id or 0)

    def shown_to(self, session: Session) -> Instance | None:
        """The instance in which a person sees the session."""
        return self.find(session.last_instance_id) or self.find(session.row.active_instance_id)

    def of_profile(self, alias: str) -> Instance | None:
        return next((instance for instance in self if instance.row.profile_alias == alias), None)

    def _users_of(self, alias: str) -> set[str]:
        """Also those in its forks and copies, which use the same logins."""
        running = (instance for instance in self if instance.alias == alias and not instance.is_ending)
        return {seat.session.id for instance in running for seat in instance.seats}

    def instance_has_tabs(self, session: Session) -> bool:
        active = self.find(session.row.active_instance_id)
        return bool(active and active.seats.has_tabs(session))

    def _instances_of(self, session: Session) -> list[Instance]:
        return [self._instances[instance_id] for instance_id in session.instance_ids]

    def resume(self) -> None:
        """Takes over what an earlier supervisor left in the registry."""
        sessions = {session.id: session for session in self.sessions}
        for columns in self._store.registry.execute("SELECT * FROM browser_instances").fetchall():
            plan = decode_plan(columns["plan"])
            instance = self._admit(msgspec.convert(dict(columns), InstanceRow, strict=False), plan)
            instance.seats.load(sessions)
            instance.inherit(msgspec.json.decode(columns["worker"], type=WorkerRecord) if columns["worker"] else None)
        for session in self.sessions:
            self.slots.inherit(session)

    def _admit(self, row: InstanceRow, plan: Plan) -> Instance:
        instance = self._instances[row.id] = Instance(
            row, plan, self._store, self._launcher, self._settings, self.admission
        )
        self._lives[row.id] = self._tasks.spawn(instance.live(self._stopped))
        return instance

    def _create(
        self, plan: Plan, alias: str | None = None, account_id: int | None = None, state: State = State.STARTING
    ) -> Instance:
        if self.is_closing:
            raise FleetError(Code.UNAVAILABLE, "The supervisor is shutting down. Try again.")
        registry = self._store.registry
        registry.catch_up()
        columns = {"profile_alias": alias, "account_id": account_id, "state": state, "keep_alive": False}
        number = registry.insert("browser_instances", {**columns, "plan": msgspec.json.encode(plan).decode()})
        return self._admit(registry.rows(InstanceRow, "SELECT * FROM browser_instances WHERE id = ?", number)[0], plan)

    def _stopped(self, instance: Instance) -> None:
        del self._instances[instance.id], self._lives[instance.id]
        for seat in instance.seats:
            instance.seats.leave(seat.session)
        if instance.state is not State.STOPPED:
            return
        for session in self.sessions:
            if session.row.active_instance_id == instance.id:
                alias = instance.row.profile_alias
                label = f"profile {alias}" if alias else instance.kind_label
                notice = f"Your instance {instance.id} ({label}) was stopped: {instance.stop_reason}."
                session.activate(None, None if instance.start_error else notice, label)

    def seat(self, instance: Instance, session: Session, client: Client) -> Seat:
        # A grant for the extension is one for whatever the person has shared, on any network.
        given = instance.plan.spec.policy if instance.kind.has_full_access else Policy(public_only=True)
        if not given.covers(policy_of(client)):
            advice = "Stop it first, or launch an ephemeral copy."
            raise FleetError(
                Code.CONFLICT, f"Instance {instance.id} runs without your limits on origins or addresses. {advice}"
            )
        if seat := instance.seats.of(session):
            return seat
        if instance.alias:
            self.leases.check_open_to(session, instance.alias)
        logins = {} if instance.kind.shares_context else starting_logins(client)
        joins_profile = instance.alias and instance.plan.requester != session.id
        unmet = self.flags_not_applied(instance, client) if joins_profile else []
        seat = instance.seats.join(
            session, None if "viewport" in instance.plan.options else viewport_of(client.settings)
        )
        instance.seats.start_with(session, logins)
        if unmet:
            fact = f"The profile {instance.alias} was already running, without your {', '.join(unmet)}."
            instance.seats.tell(session, f"{fact} To apply that, stop it first with stop_browser_instance.")
        return seat

    def attached(self, spec: LaunchSpec) -> Instance:
        spec = spec_with_passwords(spec, self._store.vault.seal)
        running = [each for each in self if each.plan.spec.cdp_endpoint == spec.cdp_endpoint and not each.is_ending]
        if running and spec.cdp_headers and spec.cdp_headers != running[0].plan.spec.cdp_headers:
            problem = f"That browser is attached as instance {running[0].id}, without this --cdp-header."
            raise FleetError(Code.CONFLICT, f"{problem} Stop it first with stop_browser_instance.")
        return running[0] if running else self._create(Plan(spec=spec))

    def serve_bridge(self, bridge: "Bridge", relay: "Guest") -> None:
        self.bridge = bridge
        bridge.guests[self._bridge_token] = relay

    def paired_chrome(self) -> Instance:
        """It has no worker until a session wants it."""
        if not self.bridge:
            raise FleetError(
                Code.UNAVAILABLE, "No extension is paired, or its port is taken. Run `browserfleet extension`."
            )
        spec = LaunchSpec(
            kind=Kind.EXTENSION,
            executable="",
            headless=False,
            cdp_endpoint=f"ws://127.0.0.1:{self.bridge.port}",
            bridge_token=self._bridge_token,
        )
        instance = next((each for each in self if each.kind.uses_bridge and not each.is_ending), None)
        instance = instance or self._create(Plan(spec=spec), state=State.SLEEPING)
        instance.plan.spec = spec  # An earlier supervisor had another token.
        return instance

    async def await_browser(self, instance: Instance) -> None:
        """We cannot start a person's Chrome, only wait a little for it."""
        if instance.kind.uses_bridge:
            self.paired_chrome()
            assert self.bridge
            await self.bridge.connect(RECONNECT_SECONDS)
            instance.wake()

    def _spec(
        self, client: Client, profile: Profile | None, options: dict[str, Any], kind: Kind, *, copy: bool = False
    ) -> LaunchSpec:
        if profile:
            options = {**with_passwords(options_of(profile, client), self._store.vault.open), **options}
        spec = launch_spec(
            self._home,
            client,
            profile and self._store.profiles.opened(profile),
            options,
            on_cluster=bool(self._settings.ray_address),
            kind=kind,
            copy=copy,
        )
        return spec_with_passwords(spec, self._store.vault.seal)

    def _sealed(self, options: dict[str, Any]) -> dict[str, Any]:
        return with_passwords(options, self._store.vault.seal)

    def scratch(
        self,
        session: Session,
        client: Client,
        alias: str | None = None,
        sealed_options: dict[str, Any] | None = None,
        account_id: int | None = None,
    ) -> Instance:
        """With an `alias`, it is for forks of that profile, and has its proxy, policy and options."""

        def load(instance: Instance) -> int:
            return sum(self.slots.is_held(seat.session) for seat in instance.seats)

        profile = self._store.profiles.get(alias) if alias else None
        if profile:
            self.leases.check_open_to(session, profile.alias)
        if account_id and not self._store.accounts.matching({"id": str(account_id)}):
            account_id = None
        options = sealed_options or {}
        spec = self._spec(client, profile, with_passwords(options, self._store.vault.open), Kind.SCRATCH, copy=True)
        owner = session.row.owner  # Contexts share a clipboard and processes, so tokens do not share a browser.
        wanted = (spec, owner, alias, account_id)
        fitting = [
            each
            for each in self
            if (each.plan.spec, each.plan.owner, each.plan.copy_of, each.row.account_id) == wanted
            and not each.is_ending
        ]
        own = [each for each in fitting if each.seats.of(session)]
        roomy = [
            each
            for each in fitting
            if load(each) < self._settings.sessions_per_browser and each.state is not State.FAILED
        ]
        plan = Plan(spec=spec, options=options, owner=owner, copy_of=alias, requester=session.id)
        return next(iter(own or roomy), None) or self._create(plan, None, account_id)

    def logins_of(self, profile: Profile) -> Entries:
        if not self.of_profile(profile.alias):
            storage_state.load_if_changed(self._store, profile)
        return self._store.checkpoints.load(CheckpointOwner(profile.alias)).entries

    def throwaway(
        self, session: Session, client: Client, options: dict[str, Any], alias: str | None, account_id: int | None
    ) -> Instance:
        """With an `alias`, it starts from that profile's logins."""
        profile = self._store.profiles.get(alias) if alias else None
        spec = self._spec(client, profile, options, Kind.PROFILE, copy=True)
        plan = Plan(spec=spec, options=self._sealed(options), owner=session.row.owner, requester=session.id)
        if not profile:
            return self._create(plan)
        self.leases.check_open_to(session, profile.alias)
        plan.copy_of = profile.alias
        logins = self.logins_of(profile)
        instance = self._create(plan, None, account_id)
        self._store.checkpoints.store(
            CheckpointOwner(instance_id=instance.id), {origin: {**items} for origin, items in logins.items()}
        )
        return instance

    async def for_profile(
        self, session: Session, alias: str, client: Client, options: dict[str, Any], account_id: int | None
    ) -> Instance:
        """The instance that runs a profile, which is launched if there is none."""
        profile = self._store.profiles.get(alias)
        while (instance := self.of_profile(profile.alias)) and instance.is_ending:
            await self.stopped(instance)
            profile = self._store.profiles.get(alias)
        self.leases.check_open_to(session, profile.alias)
        if instance:
            _check_joinable(instance, profile, self._sealed(options), account_id)
            return instance
        spec = self._spec(client, profile, options, Kind.PROFILE)
        check_directory(profile, spec)
        storage_state.load_if_changed(self._store, profile)
        self._store.profiles.mark_used(profile.alias)
        plan = Plan(
            spec=spec,
            options=self._sealed(options),
            storage_state_path=profile.storage_state_path,
            requester=session.id,
        )
        return self._create(plan, profile.alias, account_id)

    def flags_not_applied(self, instance: Instance, client: Client) -> list[str]:
        """What the profile or the launch itself has set wins over a flag, as it would at a launch."""
        running = instance.plan.spec
        program = {"headless": True, "executable_path": running.executable}
        asked = traits_of(self._spec(client, None, program, Kind.PROFILE))
        held = traits_of(running)
        held["args"] = [each for each in asked.get("args", []) if each in held.get("args", [])]
        overruled = set(instance.plan.options)
        if profile := instance.alias and self._store.profiles.get(instance.alias):
            overruled |= {*own_options(profile), *["proxy"] * bool(profile.proxy_server)}
        return [name for name, value in asked.items() if name not in overruled and held.get(name) != value]

    async def stopped(self, instance: Instance) -> None:
        if life := self._lives.get(instance.id):
            await asyncio.wait([life])

    def end_session(self, session: Session, cause: str = "The session was ended") -> asyncio.Task[None]:
        """Its running calls fail at once, with the cause. The task ends when its tabs are closed."""
        instances = self._instances_of(session)
        for instance in instances:
            instance.seats.leave(session)
        self.sessions.remove(session, cause)
        closing = self.slots.end(session, instances)
        if self.leases.accounts_of(session):  # The next holder is not to meet its tabs.
            closing.add_done_callback(lambda _: self._release_all(session))
        return closing

    def _release_all(self, session: Session) -> None:
        for account_id in self.leases.accounts_of(session):
            for instance in self:
                if instance.row.account_id == account_id and instance.row.profile_alias:
                    instance.use_account(None)
            self.leases.release(session, account_id)

    async def leave(self, instance: Instance, session: Session) -> None:
        """Closes its tabs there. The session goes on."""
        await asyncio.shield(self.leave_soon(instance, session))

    def leave_soon(self, instance: Instance, session: Session) -> asyncio.Task[None]:
        async def close_tabs() -> None:
            if instance.incarnation:
                await instance.incarnation.end_seat(session.id)

        if instance.seats.of(session):
            instance.seats.forget(session)
        if session.row.active_instance_id == instance.id:
            session.activate(None)
        if session.last_instance_id == instance.id:
            session.last_instance_id = None
        return self._tasks.spawn(close_tabs())

    def end_sessions(self, condition: Callable[[Session], object]) -> None:
        for session in filter(condition, self.sessions):
            self.end_session(session)

    def end_sessions_of_token(self, token_id: int) -> None:
        for session in self.sessions:
            if session.row.owner == token_id:
                self.end_session(session, "The session's token was revoked")

    def release_if_idle(self, session: Session) -> None:
        self.slots.release_if_idle(session)

    def stop_unused(self) -> None:
        for instance in self:
            if instance.seats or instance.row.keep_alive or instance.calls:
                continue
            unused = not (instance.kind.uses_bridge and self.bridge and self.bridge.connected)
            linger = 0 if self.admission.instances.waiting else self._settings.instance_linger
            if unused and time.monotonic() - instance.seats.empty_since >= linger:
                instance.stop("no session used it")

    async def reap(self, *, thorough: bool = True) -> int:
        return await self._launcher.reap(
            lambda: [each.incarnation.worker.record.name for each in self if each.incarnation], thorough=thorough
        )

    async def close(self, *, for_good: bool) -> None:
        """Unless `for_good`, the next supervisor brings the instances back."""
        self.is_closing = True
        for instance in self:
            if for_good:
                instance.stop("`browserfleet stop` was run")
            else:
                instance.suspend()
        await asyncio.gather(*map(self.stopped, self), self._launcher.dismiss_spare())
        await self.reap(thorough=False)
        await self._tasks.close()


def _check_joinable(instance: Instance, profile: Profile, options: dict[str, Any], account_id: int | None) -> None:
    running = {**instance.plan.spec.context_options, **instance.plan.options, "headless": instance.plan.spec.headless}
    differences = [f"another `{name}`" for name, value in options.items() if running.get(name) != value]
    if account_id not in (None, instance.row.account_id):
        differences.append(f"account {instance.row.account_id}" if instance.row.account_id else "no account")
    if differences:
        problem = f"The profile {profile.alias} is running as instance {instance.id}, with {' and '.join(differences)}."
        raise FleetError(Code.CONFLICT, f"{problem} Join it as it is, or stop it first with stop_browser_instance.")
