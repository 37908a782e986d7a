"""Routes that make, read and change turns."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from litestar import MediaType, Response, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from msgspec import Struct

from gateway.api.auth import device_name, gateway_of, holder_of
from gateway.api.bodies import AnyRequest, Note, TakesAudio, TakesTextOrAudio, read_said
from gateway.base.errors import BadInput, GatewayError, NotFound, Unavailable
from gateway.journal.store import Store
from gateway.protocol.records import Turn, TurnState
from gateway.service import Gateway
from gateway.turns.runner import NewTurn

Wait = Annotated[
    float,
    QueryParameter(ge=0, le=3600, description="Seconds to wait for the turn to end or need input."),
]
ROUTING_SECONDS = 15
_NO_SUCH_AGENT = {"unknown_agent": NotFound, "no_default_agent": NotFound, "no_tmux": Unavailable}


class Transcription(Struct):
    text: str
    seconds: float
    timings: dict[str, int]


class AgentChoice(Struct):
    agent: str


def _needs_input(turn: Turn) -> bool:
    return turn.state is TurnState.NEEDS_INPUT


async def settled(
    request: AnyRequest, turn_id: str, seconds: float, enough: Callable[[Turn], bool] = _needs_input
) -> Turn:
    """The turn once it has ended or needs input, counted as shown unless its client has hung up."""
    gateway = gateway_of(request)
    waiting = asyncio.create_task(gateway.ledger.until(turn_id, enough, seconds))
    leaving = asyncio.create_task(_hang_up(request))
    try:
        await asyncio.wait([waiting, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not waiting.done():
            return await gateway.ledger.get(turn_id)
        turn = waiting.result()
        if not leaving.done() and _is_callers(request, turn):
            gateway.devices.fetched(turn)
    finally:
        waiting.cancel()
        leaving.cancel()
    await gateway.latest.catch_up()
    return turn


def _is_callers(request: AnyRequest, turn: Turn) -> bool:
    """A paired device is shown nothing by what another client fetches, nor another client by what it does."""
    paired = {device_name(holder, None) for holder in gateway_of(request).tokens.holders()} - {None}
    return device_name(holder_of(request), None) == (turn.device if turn.device in paired else None)


async def _hang_up(request: AnyRequest) -> None:
    with suppress(GatewayError):
        while (await request.receive())["type"] != "http.disconnect":
            continue


@post("/api/transcribe", status_code=200, operation_class=TakesAudio, request_max_body_size=None)
async def transcribe(request: AnyRequest, gateway: NamedDependency[Gateway]) -> Transcription:
    """Turn a recording into text, and do nothing with it."""
    said = await read_said(request, gateway.settings.speech.max_bytes)
    if said.audio is None:
        raise BadInput("bad_request", "send multipart with `audio`")
    transcript = await gateway.speech.transcribe(said.audio)
    return Transcription(transcript.text, transcript.seconds, transcript.timings)


@post("/api/voice/ask", status_code=200, operation_class=TakesTextOrAudio, request_max_body_size=None)
async def ask(request: AnyRequest, gateway: NamedDependency[Gateway], wait: Wait = 0) -> Turn:
    """Route a spoken or typed utterance. Answers once the turn is stored."""
    said = await read_said(request, gateway.settings.speech.max_bytes)
    device = device_name(holder_of(request), said.device)
    in_view = gateway.in_view_finder.of(device, said.saw_card, said.saw_prompt, said.age)
    turn = await gateway.runner.submit(
        NewTurn(id=said.id, text=said.text, audio=said.audio, device=device, in_view=in_view)
    )
    return await settled(request, turn.id, wait)


@post("/api/agents/{name:str}/send", status_code=200)
async def send(
    request: AnyRequest,
    gateway: NamedDependency[Gateway],
    name: FromPath[str],
    data: JSONBody[Note],
    wait: Wait = 0,
) -> Turn:
    """Send a note to one agent, with no routing."""
    device = device_name(holder_of(request), data.device)
    turn = await gateway.runner.submit(NewTurn(id=data.id, text=data.text, agent=name, device=device))
    turn = await gateway.ledger.until(turn.id, lambda turn: turn.intent is not None, ROUTING_SECONDS)
    if turn.problem and (refusal := _NO_SUCH_AGENT.get(turn.problem.code)):
        raise refusal(turn.problem.code, f"{turn.problem.message}. The note is kept as turn {turn.id}")
    return await settled(request, turn.id, wait)


@get("/api/turns")
async def list_turns(
    gateway: NamedDependency[Gateway],
    limit: Annotated[int, QueryParameter(ge=1, le=500)] = 50,
    agent: FromQuery[str | None] = None,
    before: Annotated[str | None, QueryParameter(description="Only turns older than this one.")] = None,
) -> list[Turn]:
    """Turns, the newest first."""
    return await gateway.journal.use(lambda store: store.turns(limit, agent=agent, before=before))


@get("/api/turns/{id:str}")
async def get_turn(request: AnyRequest, id: FromPath[str], wait: Wait = 0) -> Turn:
    return await settled(request, id, wait)


@post("/api/turns/{id:str}/cancel", status_code=200)
async def cancel_turn(gateway: NamedDependency[Gateway], id: FromPath[str]) -> Turn:
    """Drop a held note, or stop the agent's work on a delivered one. An ended turn stays as it is."""
    return await gateway.runner.cancel(id)


@post("/api/turns/{id:str}/route", status_code=200)
async def route_turn(
    request: AnyRequest,
    gateway: NamedDependency[Gateway],
    id: FromPath[str],
    data: JSONBody[AgentChoice],
    wait: Wait = 0,
) -> Turn:
    """Name the agent for a note that is kept until one is named."""
    await gateway.kept_notes.choose_agent(id, data.agent, None)
    return await settled(request, id, wait)


@get("/api/turns/{id:str}/audio", media_type="application/octet-stream")
async def get_audio(gateway: NamedDependency[Gateway], id: FromPath[str]) -> Response[bytes]:
    """The recording of a turn that could not be transcribed. Any other is deleted."""
    audio = await gateway.journal.use(partial(Store.audio, turn_id=id))
    if audio is None:
        raise NotFound("no_audio", f"no recording is kept for turn {id!r}")
    return Response(audio, media_type="application/octet-stream")


@get("/api/answer", media_type=MediaType.TEXT)
async def latest_answer(gateway: NamedDependency[Gateway]) -> str:
    """The summary of the turn that ended last: one line, empty before the first."""
    return gateway.latest.line


ROUTES = [transcribe, ask, send, list_turns, get_turn, cancel_turn, route_turn, get_audio, latest_answer]
