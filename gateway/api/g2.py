"""The G2 app's files. They hold no secret and need no token."""

from pathlib import PurePath

from litestar import Response, get
from litestar.params import FromPath
from litestar.response import Redirect

from gateway import g2_app
from gateway.api.web import STATIC
from gateway.base.errors import NotFound
from gateway.base.page_files import MEDIA_TYPES, page_files

# No content security policy: the Even app injects its bridge into the page, and how is not published.
HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


@get("/g2", **STATIC)
async def g2_page() -> Redirect:
    """The page names its files by relative paths, as a packed copy must."""
    return Redirect("/g2/index.html")


@get("/g2/{name:str}", sync_to_thread=True, **STATIC)
def g2_file(name: FromPath[str]) -> Response[bytes]:
    if name == g2_app.SDK_FILE:
        if (content := g2_app.cached_sdk()) is None:
            raise NotFound("no_sdk", "the Even Hub SDK has not been fetched: run `murmux g2 fetch`")
    elif (content := page_files("g2").get(name)) is None:
        raise NotFound("not_found", f"the G2 app has no file {name!r}")
    return Response(content, media_type=MEDIA_TYPES[PurePath(name).suffix], headers=HEADERS)


ROUTES = [g2_page, g2_file]
