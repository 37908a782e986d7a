"""Whether the gateway can do its job, and if not, why."""

from contextlib import suppress

from litestar import Response, get
from litestar.di import NamedDependency
from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST

from gateway.api.auth import NO_HEADER_NEEDED, PEOPLE, admit, bearer
from gateway.api.bodies import AnyRequest
from gateway.base.errors import GatewayError
from gateway.desktop.service import DesktopState
from gateway.service import Gateway


class Health(Struct, kw_only=True):
    """`problems` names hosts and paths, so it is filled only for a request with a token."""

    ready: bool
    speech: bool
    tmux: bool
    desktop: DesktopState
    failing: list[str]
    restarts: dict[str, int]
    problems: dict[str, str]


@get("/health", opt=NO_HEADER_NEEDED, security=[{}])
async def health(request: AnyRequest, gateway: NamedDependency[Gateway]) -> Health:
    """`ready` is true once speech is loaded and tmux has been read, or found not to run."""
    scanned, unread = gateway.relay.scanned.is_set(), gateway.relay.problems()
    trusted = False
    with suppress(GatewayError):
        trusted = bool(admit(request, bearer(request), PEOPLE))
    desktop = gateway.desktop.status()
    trouble = {"desktop": desktop.problem or ""} if desktop.state == "failed" else {}
    if gateway.speech.stuck:
        trouble["speech"] = "Whisper has stopped answering: restart murmux"
    hears = gateway.speech.ready and not gateway.speech.stuck
    return Health(
        ready=hears and scanned,
        speech=hears,
        tmux=scanned and not unread,
        desktop=desktop.state,
        failing=sorted(gateway.supervisor.failing),
        restarts=gateway.supervisor.restarts,
        problems=unread | trouble | gateway.supervisor.failing if trusted else {},
    )


@get("/metrics", media_type="text/plain", sync_to_thread=False)
def metrics(gateway: NamedDependency[Gateway]) -> Response[bytes]:
    """Stage timings, outcomes and agents' states, for Prometheus."""
    return Response(gateway.telemetry.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})


ROUTES = [health, metrics]
