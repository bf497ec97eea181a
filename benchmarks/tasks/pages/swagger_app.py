"""A small API under Swagger UI. Takes the port, and the folder of Swagger UI's files."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import uvicorn
from fastapi import Depends, FastAPI, UploadFile
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.security import APIKeyHeader
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

api = FastAPI(title="Library", docs_url=None)
api.mount("/ui", StaticFiles(directory=sys.argv[2]))
state = {}


def keep(**changes):
    state.update(changes)
    Path("state.new").write_text(json.dumps(state))
    Path("state.new").replace("state.json")


class Book(BaseModel):
    title: str
    year: int


@api.get("/", include_in_schema=False)
def page():
    return get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="Library",
        swagger_js_url="/ui/swagger-ui-bundle.js",
        swagger_css_url="/ui/swagger-ui.css",
        swagger_favicon_url="/ui/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


@api.get("/books")
async def search_books(author: str, shelf: Literal["fiction", "poetry", "travel"] = "fiction"):
    await asyncio.sleep(1.2)
    keep(search=[author, shelf])
    return ["Odes to Common Things"]


@api.post("/books")
async def add_book(book: Book, key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]):
    keep(added=[book.title, book.year, key])
    return "Shelved as number 77"


@api.post("/covers")
async def add_cover(cover: UploadFile):
    keep(cover=(await cover.read()).decode())
    return "The cover is stored"


uvicorn.run(api, port=int(sys.argv[1]))
