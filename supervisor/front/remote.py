"""Who a request over HTTP comes from."""

import re

import msgspec
from starlette.requests import HTTPConnection

from ...shared.errors import Code, FleetError
from ...shared.settings import OWN_SETTINGS, SESSION_NAME
from ..link import Client
from ..sessions import LOCAL
from ..store import Store
from ..store.tokens import Token
from .caller import Caller
from .default_sessions import DEFAULT


class Unauthenticated(FleetError):
    def __init__(self, advice: str) -> None:
        super().__init__(Code.FORBIDDEN, advice)


def bearer_of(request: HTTPConnection) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def token_of(request: HTTPConnection) -> Token:
    return request.scope["token"]


def files_url_of(request: HTTPConnection) -> str:
    return re.sub("^ws", "http", f"{request.base_url}files/")


def remote_caller(flags: Client, token: Token, request: HTTPConnection, session: str | None = None) -> Caller:
    """`flags` are the server's, which hold for every token."""
    name = session or request.query_params.get("session") or DEFAULT
    if not re.search(SESSION_NAME, name):
        raise FleetError(Code.INVALID_ARGUMENT, "A session's name is up to 100 printable characters.")
    client = msgspec.structs.replace(
        flags,
        settings=msgspec.structs.replace(flags.settings, session=name),
        public_only=not (token.grants.admin or token.grants.private_network),
    )
    return Caller(
        client=client, name=f"token {token.name}", owner=token.id, grants=token.grants, files_url=files_url_of(request)
    )


def script_caller(flags: Client, store: Store, request: HTTPConnection) -> Caller:
    """Its token is in the address, since that is all that most libraries take."""
    query = dict(request.query_params)
    secret = query.pop("token", "") or bearer_of(request)
    if token := store.tokens.find(secret):
        query.pop("session", None)
        return remote_caller(flags, token, request).with_own_settings(query)
    address = store.cdp_addresses.use(secret)
    token = address and store.tokens.get(address.owner)
    if not (address and (token or address.owner == LOCAL)):
        advice = "Get an address with `browserfleet cdp-url`, or add ?token=… from `browserfleet token create`."
        raise Unauthenticated(f"This address has no valid token. {advice}")
    if query:
        problem = f"The token of this address stands for one session, so it takes no {', '.join(sorted(query))[:100]}."
        raise FleetError(Code.FORBIDDEN, f"{problem} Use the address as it was given.")
    if token:
        caller = remote_caller(flags, token, request, address.name)
        return caller.with_settings(**{name: getattr(address.client.settings, name) for name in OWN_SETTINGS})
    caller = Caller(client=address.client, name="script", connection=address.connection)
    return caller.with_settings(session=address.name)
