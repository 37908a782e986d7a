"""Routes that show the shared desktop, and let the wearer step in."""

import base64
from itertools import islice
from typing import Annotated

from litestar import Response, delete, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, QueryParameter
from msgspec import Struct

from gateway.api.auth import OWNER_ONLY
from gateway.desktop.activity import MAX_ACTIONS, Action
from gateway.desktop.service import FrontWindow, SharedDesktop, Status


class Stopped(Struct):
    stopped: list[str]


@get("/api/cua/status")
async def status(desktop: NamedDependency[SharedDesktop]) -> Status:
    """The driver's health and who is acting. Never starts the driver."""
    return desktop.status()


@get("/api/cua/screen")
async def screen(desktop: NamedDependency[SharedDesktop]) -> FrontWindow:
    """The front app, its title and its main text. An agent at work keeps its references."""
    return await desktop.front_window()


@get("/api/cua/screenshot", media_type="image/png")
async def screenshot(
    desktop: NamedDependency[SharedDesktop],
    size: Annotated[int | None, QueryParameter(ge=16, le=16_384)] = None,
) -> Response[bytes]:
    """The whole desktop; `size` limits its longer side."""
    shot = await desktop.screenshot(size)
    return Response(
        base64.b64decode(shot.png_base64), media_type="image/png", headers={"Cache-Control": "no-store"}
    )


@get("/api/cua/actions")
async def actions(
    desktop: NamedDependency[SharedDesktop], limit: Annotated[int, QueryParameter(ge=1, le=MAX_ACTIONS)] = 30
) -> list[Action]:
    """Actions since the gateway started, newest first."""
    return list(islice(desktop.activity.recent, limit))


@post("/api/cua/stop", status_code=200)
async def stop(desktop: NamedDependency[SharedDesktop]) -> Stopped:
    """Abort every action, and let no agent act until it is allowed again. `stopped` were at work."""
    return Stopped(await desktop.stop_all())


@delete("/api/cua/stop")
async def allow_again(desktop: NamedDependency[SharedDesktop]) -> None:
    """End every stop. Agents in `desktop.allow` may act again, and the others may ask."""
    await desktop.allow_again()


@delete("/api/cua/permissions/{agent:str}")
async def revoke(desktop: NamedDependency[SharedDesktop], agent: FromPath[str]) -> None:
    """Stop one agent on the desktop, until it is allowed again."""
    await desktop.stop(agent)


@post("/api/cua/reset", status_code=204, opt=OWNER_ONLY)
async def reset(desktop: NamedDependency[SharedDesktop]) -> None:
    """End the driver and whatever browser holds the profile. Cookies are kept."""
    await desktop.reset()


ROUTES = [status, screen, screenshot, actions, stop, allow_again, revoke, reset]
