"""The stock Even app's Terminal Mode, as third parties describe it. Not tried on hardware.

Its routes are an application of their own: they share `/api` with murmux's, and little else.
"""

import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs

import msgspec
from litestar import Litestar, MediaType, Response, get, post
from litestar.datastructures import State
from litestar.di import NamedDependency, Provide
from litestar.enums import ScopeType
from litestar.handlers import BaseRouteHandler
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from litestar.response import Stream
from litestar.types import ASGIApp, Receive, Scope, Send
from msgspec import Meta, Struct

from gateway.api.auth import PEOPLE, Connection, admit, bearer, device_name, holder_of
from gateway.api.bodies import MAX_JSON_BYTES, AnyRequest, CheckedRequest
from gateway.api.errors import describe
from gateway.api.events import HEADERS
from gateway.base.errors import NotFound
from gateway.channels.terminal import EVERYONE, TerminalSession, session_id, state_of
from gateway.journal.store import Store
from gateway.lens.dialogs import drawable
from gateway.lens.wording import Wording
from gateway.protocol.events import Event
from gateway.protocol.records import SEND, TokenRole, Turn
from gateway.service import Gateway
from gateway.turns.runner import MAX_TEXT_CHARS, NewTurn
from relay import State as AgentState

DEVICE = "terminal mode"
HEARTBEAT_SECONDS = 15
TICK_SECONDS = 0.1
MAX_SESSIONS = 500

Json = dict[str, Any]
Provider = Literal["claude", "codex"]
SessionId = Annotated[str, QueryParameter(name="sessionId")]


class Addressed(Struct, rename="camel"):
    session_id: str


class Words(Struct, rename="camel"):
    text: str
    session_id: str | None = None
    provider: Provider | None = None


class Decision(Addressed):
    decision: Literal["allow", "allowAlways", "deny"]


class QuestionReply(Addressed):
    answer: Annotated[str, Meta(min_length=1, max_length=MAX_TEXT_CHARS)]


class Sessions:
    def __init__(self, gateway: Gateway) -> None:
        self.gateway = gateway
        # The app lists one provider at a time, so every agent goes by the one that it last asked for.
        self.provider: Provider = "claude"
        self._open: OrderedDict[tuple[str | None, str], TerminalSession] = OrderedDict()
        gateway.journal.listen(self._hear)

    def get(self, request: AnyRequest, wanted: str) -> TerminalSession:
        if wanted != EVERYONE and wanted not in map(session_id, self.gateway.fleet.agents()):
            raise NotFound("unknown_session", "that agent is no longer running: go back to the list")
        key = (_device(request), wanted)
        if key not in self._open:
            self._open[key] = TerminalSession(self.gateway, *key, self.provider)
        self._open.move_to_end(key)
        if len(self._open) > MAX_SESSIONS:
            self._open.popitem(last=False)
        return self._open[key]

    def _hear(self, event: Event, turn: Turn | None) -> None:
        for session in self._open.values():
            session.hear(event, turn)


Open = NamedDependency[Sessions]


def _device(request: AnyRequest) -> str | None:
    return device_name(holder_of(request), DEVICE)


def _token(connection: Connection) -> str:
    return bearer(connection) or str(connection.query_params.get("token", ""))


async def _guard(connection: Connection, _handler: BaseRouteHandler) -> None:
    # Addresses end up in other programs' logs, so the owner's token is not taken from one.
    roles = PEOPLE if bearer(connection) else {TokenRole.DEVICE}
    connection.state.holder = admit(connection, _token(connection), roles)


@get("/api/info")
async def info(sessions: Open, provider: FromQuery[Provider | None] = None) -> Json:
    return {
        "account": {},
        "model": "murmux",
        "version": version("murmux"),
        "provider": provider or sessions.provider,
    }


@get("/api/update-check")
async def update_check() -> Json:
    return {"newestVersion": version("murmux"), "updateAvailable": False}


@get("/api/sessions")
async def list_sessions(
    sessions: Open,
    provider: FromQuery[Provider | None] = None,
    limit: Annotated[int, QueryParameter(ge=1)] = 10,
) -> Json:
    sessions.provider = provider or sessions.provider
    agents = sorted(sessions.gateway.fleet.agents(), key=lambda agent: agent.state is not AgentState.WAITING)
    # The app knows three states. The title tells the others, so that unknown does not pass for idle.
    odd = (AgentState.UNKNOWN, AgentState.ERROR)
    rows = [
        (session_id(agent), agent.name + f" ({agent.state})" * (agent.state in odd), state_of(agent))
        for agent in agents
    ]
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    common = {"timestamp": now, "cwd": "", "provider": sessions.provider}
    return {
        "sessions": [
            {"id": key, "title": drawable(title)[:64], "status": status, **common}
            for key, title, status in [*rows[: max(1, limit - 1)], (EVERYONE, "Any agent", "idle")][:limit]
        ]
    }


@get("/api/sessions/{id:str}/history")
async def history(
    request: AnyRequest, sessions: Open, id: FromPath[str], limit: Annotated[int, QueryParameter(ge=1)] = 10
) -> Json:
    gateway, agent, limit = sessions.gateway, sessions.get(request, id).agent, min(limit, 10)
    name = agent.name if agent else None
    turns = await gateway.journal.use(partial(Store.turns, limit=limit, agent=name, intent=SEND))
    said = [
        (role, text)
        for turn in reversed(turns)
        for role, text in (("user", turn.transcript), ("assistant", None if turn.prompt else turn.summary))
    ]
    wording = Wording(gateway.settings.hud.max_chars)
    if agent is None:
        said.append(("assistant", wording.fleet(gateway.fleet.agents())))
    elif not agent.prompt and not (turns and agent.reply and turns[0].reply == agent.reply):
        said.append(("assistant", wording.status(agent)))
    return {"history": [{"role": role, "text": drawable(text)} for role, text in said if text][-limit:]}


@get("/api/status")
async def status(request: AnyRequest, sessions: Open, wanted: SessionId) -> Json:
    return {"state": sessions.get(request, wanted).state, "sessionId": wanted, "provider": sessions.provider}


@get("/api/messages")
async def messages(request: AnyRequest, sessions: Open, wanted: SessionId, after: FromQuery[int] = 0) -> Json:
    session = sessions.get(request, wanted)
    found = [{"id": number, **message} for number, message in session.take(after)]
    return {"messages": found, "state": session.state, "sessionId": wanted, "provider": sessions.provider}


@get("/api/events", media_type="text/event-stream")
async def events(
    request: AnyRequest,
    sessions: Open,
    wanted: SessionId,
    replay: Annotated[bool, QueryParameter(name="needReplay")] = False,
) -> Stream:
    gateway, session, token = sessions.gateway, sessions.get(request, wanted), _token(request)

    async def stream() -> AsyncIterator[bytes]:
        cursor = session.arrive() * (not replay)
        session.streams += 1
        try:
            yield b":ok\n\n"
            written_at = time.monotonic()
            # Following the journal gives the ticks, and ends the stream at shutdown.
            async for _ in gateway.journal.follow(gateway.journal.last_seq, TICK_SECONDS):
                if gateway.tokens.holder(token) is None:
                    return
                batch, cursor = session.take(cursor), session.last_id
                if batch or time.monotonic() - written_at >= HEARTBEAT_SECONDS:
                    written_at = time.monotonic()
                    # Bare line feeds, as the vendor's server writes them.
                    framed = (b"id: %d\ndata: %s\n\n" % (n, msgspec.json.encode(m)) for n, m in batch)
                    yield b"".join(framed) or b":heartbeat\n\n"
        finally:
            session.streams -= 1

    return Stream(stream(), media_type="text/event-stream", headers=HEADERS)


@post("/api/prompt", status_code=202)
async def prompt(request: AnyRequest, sessions: Open, data: JSONBody[Words]) -> Json:
    session = sessions.get(request, data.session_id or EVERYONE)
    if data.session_id is None or not session.streams:
        session.resume_from = session.last_id
    agent = session.agent
    said = NewTurn(text=data.text, agent=agent.name if agent else None, device=_device(request))
    await sessions.gateway.runner.submit(said)
    return {"ok": True, "sessionId": session.id, "provider": data.provider or sessions.provider}


@post("/api/permission-response", status_code=200)
async def permission_response(request: AnyRequest, sessions: Open, data: JSONBody[Decision]) -> Json:
    await sessions.get(request, data.session_id).answer(data.decision, permission=True)
    return {"ok": True}


@post("/api/question-response", status_code=200)
async def question_response(request: AnyRequest, sessions: Open, data: JSONBody[QuestionReply]) -> Json:
    await sessions.get(request, data.session_id).answer(data.answer, permission=False)
    return {"ok": True}


@post("/api/interrupt", status_code=200)
async def interrupt(request: AnyRequest, sessions: Open, data: JSONBody[Addressed]) -> Json:
    gateway = sessions.gateway
    if agent := sessions.get(request, data.session_id).agent:
        await gateway.fleet.interrupt(agent)
    elif own := [key for key, entry in gateway.ledger.open.items() if entry.turn.device == _device(request)]:
        await gateway.runner.cancel(own[-1])
    return {"ok": True}


def _refuse(_request: AnyRequest, error: Exception) -> Response[Json]:
    code, problem = describe(error)
    if code in (401, 403):
        body: Json = {"error": {"code": "auth_failed", "message": problem.message}}
        return Response(body, status_code=401, media_type=MediaType.JSON)
    return Response({"error": problem.message}, status_code=code, media_type=MediaType.JSON)


_HANDLERS = (
    info,
    update_check,
    list_sessions,
    history,
    status,
    messages,
    events,
    prompt,
    permission_response,
    question_response,
    interrupt,
)
_PATHS = {path for handler in _HANDLERS for path in handler.paths}


def _is_vendors(scope: Scope) -> bool:
    path = scope["path"]
    if path == "/api/events":
        return "sessionId" in parse_qs(scope["query_string"].decode("latin-1"))
    return path in _PATHS or path.startswith("/api/sessions/")


def with_terminal_mode(app: ASGIApp, gateway: Gateway) -> ASGIApp:
    """The gateway's application, with the vendor's routes in front of it if they are switched on."""
    if not gateway.settings.glasses.terminal_mode:
        return app
    sessions = Sessions(gateway)
    vendors = Litestar(
        route_handlers=_HANDLERS,
        guards=[_guard],
        dependencies={"sessions": Provide(lambda: sessions, sync_to_thread=False)},
        state=State({"gateway": gateway}),
        exception_handlers={Exception: _refuse},
        request_class=CheckedRequest,
        request_max_body_size=MAX_JSON_BYTES,
        logging_config=None,
        openapi_config=None,
    )

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        await (vendors if scope["type"] == ScopeType.HTTP and _is_vendors(scope) else app)(
            scope, receive, send
        )

    return either
