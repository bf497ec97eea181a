"""Giving out a session's CDP address."""

from urllib.parse import urlencode

import msgspec

from ....shared.tools import management as tools
from ...store.cdp_addresses import CdpAddress
from ..choosing import instance_for_script
from ..request import Request
from .handlers import Json, handler


@handler
async def get_cdp_url(request: Request, tool: tools.GetCdpUrl) -> Json:
    """The browser is started now, so that a mistake shows here, and not in a script."""
    instance = await instance_for_script(request)
    await instance.ready()
    caller, row = request.caller, request.session.row
    settings = caller.client.settings
    # The address outlives an idle session, and must not then lead to a browser without the logins.
    if instance.row.profile_alias and not settings.names_a_place:
        caller = caller.with_settings(profile=instance.row.profile_alias)
    server = caller.files_url.removesuffix("files/") if caller.files_url else request.http_address()
    client = msgspec.structs.replace(caller.client, fleet_settings={})
    address = CdpAddress(owner=row.owner, name=row.name, connection=row.connection, client=client)
    token = request.store.cdp_addresses.create(address, row.id)
    return {
        "url": f"ws{server.removeprefix('http')}cdp?{urlencode({'token': token})}",
        "session": request.session.label,
    }
