"""The files of a page in `gateway/web`, as they are served."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Literal

MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


@cache
def page_files(page: Literal["phone", "g2"]) -> dict[str, bytes]:
    """By name, with those that the pages share."""
    web = files("gateway").joinpath("web")
    return {
        file.name: file.read_bytes()
        for folder in ("shared", page)
        for file in web.joinpath(folder).iterdir()
        if PurePath(file.name).suffix in MEDIA_TYPES
    }
