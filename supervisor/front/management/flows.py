"""Saving a session as a flow or a script."""

import asyncio

from ....shared.tools import management as tools
from ....shared.wire import SaveFile
from ...access.partial_files import own_file_id
from ...history.exporting import export, kind_of
from ...history.reading import reading
from ..request import Request
from .handlers import Json, handler


@handler
async def save_flow(request: Request, tool: tools.SaveFlow) -> Json:
    kind = kind_of(tool.filename)
    name = request.files.to_write(tool.filename)

    def save() -> Json:
        with reading(request.home.history, request.caller.owner) as history:
            made = export(history, history.session(request.session.id), kind, last_actions=tool.last)
        saved = request.files.save(SaveFile(session=request.session.id, name=name, data=made.content, id=own_file_id()))
        assert saved
        return {"file": saved.shown, **made.summary}

    return await asyncio.to_thread(save)
