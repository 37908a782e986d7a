"""OpenAI's chat protocol, which the Even app's "Add Agent" speaks. The last user message is the utterance."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import msgspec
from litestar import MediaType, Response, get, post
from litestar.di import NamedDependency
from litestar.params import JSONBody
from litestar.response import Stream
from msgspec import Struct

import hud
from gateway.api.auth import device_name, holder_of
from gateway.api.bodies import AnyRequest
from gateway.api.errors import describe
from gateway.api.events import HEADERS
from gateway.errors import BadInput
from gateway.journal.records import Outcome, Turn, TurnState
from gateway.lens.cards import turn_card
from gateway.routing import Kind
from gateway.service import Gateway
from gateway.turns.machine import SEND
from gateway.turns.runner import Utterance

MODEL = "murmux"
EVEN_MODEL = "openclaw"
DEVICE = "chat"
# One build of the Even app posts everything twice. Nobody says a thing twice this quickly.
TWIN_SECONDS = 1.0
KEEP_ALIVE_SECONDS = 5.0
# The Even app stops drawing not far beyond this.
MAX_CHARS = 350


class Part(Struct):
    type: str
    text: str = ""


class Message(Struct):
    role: str
    content: str | list[Part] | None = None


class ChatRequest(Struct):
    messages: list[Message]
    model: str | None = None
    stream: bool | None = None

    def words(self) -> str:
        content = next((m.content for m in reversed(self.messages) if m.role == "user"), None)
        if isinstance(content, list):
            if other := next((part.type for part in content if part.type != "text"), None):
                raise BadInput("bad_request", f"only text can be relayed: remove the {other[:40]!r} part")
            content = "\n".join(part.text for part in content)
        if not content:
            raise BadInput("bad_request", "`messages` needs a user message with text in it")
        return content


@dataclass(frozen=True)
class _Exchange:
    turn_id: str
    began: float
    created: int
    stored: asyncio.Task[Turn]
    reply: asyncio.Task[tuple[Turn, str]]

    def mark_shown(self, gateway: Gateway) -> None:
        """The reply has gone to a client that was still there."""
        turn, _ = self.reply.result()
        device = gateway.devices.get(turn.device)
        if device.latest_turn == self.turn_id or not turn.prompt:
            gateway.devices.fetched(turn)
        elif card := turn_card(turn):
            # The wearer has spoken since, and the app may show either reply. A "yes" is then for neither.
            device.lens.show(card, time.monotonic())


class _Exchanges:
    """The same words from the same device, at once or while the first still waits, are one exchange."""

    def __init__(self) -> None:
        self._recent: dict[tuple[str | None, str], _Exchange] = {}

    def join(self, gateway: Gateway, device: str | None, words: str) -> _Exchange:
        now = time.monotonic()
        self._recent = {
            key: exchange
            for key, exchange in self._recent.items()
            if not exchange.reply.done() or now - exchange.began < TWIN_SECONDS
        }
        if (device, words) not in self._recent:
            said = Utterance(id=uuid.uuid4().hex, text=words, device=device)
            earlier = [entry.turn for entry in gateway.ledger.open.values() if entry.turn.device == device]
            stored = asyncio.create_task(gateway.runner.submit(said))
            reply = asyncio.create_task(_reply(gateway, stored, earlier))
            reply.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._recent[device, words] = _Exchange(said.id or "", now, int(time.time()), stored, reply)
        return self._recent[device, words]


async def _reply(gateway: Gateway, stored: asyncio.Task[Turn], earlier: list[Turn]) -> tuple[Turn, str]:
    """The turn that the reply is about, and its text."""
    deadline = time.monotonic() + gateway.settings.glasses.chat_seconds
    turn = await _news(gateway, await stored, deadline)
    # This client hears nothing unasked, so an answer to a question is followed by what came of it.
    resumed = [note for note in earlier if _unblocks(turn, note)]
    if not resumed:
        return turn, _line(turn)
    note = await _news(gateway, resumed[-1], deadline)
    both = f"{turn.summary}\n{_line(note)}"
    return note, both if len(both) <= MAX_CHARS else _line(note)


def _unblocks(answer: Turn, note: Turn) -> bool:
    if answer.outcome is not Outcome.ANSWERED:
        return False
    if answer.intent == Kind.PICK:
        return note.candidates is not None
    return answer.intent == Kind.ANSWER and note.agent == answer.agent and note.intent == SEND


async def _news(gateway: Gateway, known: Turn, deadline: float) -> Turn:
    """The turn once it ends, asks something new or runs out of time."""

    def asks(turn: Turn) -> bool:
        return (turn.prompt, turn.candidates) not in ((None, None), (known.prompt, known.candidates))

    turn = await gateway.ledger.until(known.id, asks, deadline - time.monotonic())
    await gateway.latest.catch_up()
    return turn


def _line(turn: Turn) -> str:
    if turn.summary and (turn.state is TurnState.ENDED or turn.prompt or turn.candidates is not None):
        return turn.summary
    if turn.intent != SEND or turn.agent is None:
        return 'Still working on that. Ask "who needs me?" in a moment.'
    name = hud.cap(turn.agent, 60)
    later = f'Ask "what is {name} doing?" later.'
    if not turn.delivered:
        return f"{hud.cap(turn.summary or f'{name}: not sent yet', 200)}\nStill working on it. {later}"
    aside = " Your draft was set aside." if turn.draft else ""
    return f"{name}: still working.{aside} {later}"


def _drawable(text: str, model: str | None) -> str:
    """The G2 draws nothing for a backtick, which would hide part of a command."""
    return text.translate(str.maketrans(dict(hud.PROFILES["g2"].stand_ins))) if model == EVEN_MODEL else text


def _envelope(exchange: _Exchange, request: ChatRequest, kind: str, **choice: Any) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{exchange.turn_id}",
        "object": kind,
        "created": exchange.created,
        "model": request.model or MODEL,
        "choices": [{"index": 0, "finish_reason": None, **choice}],
    }


async def _chunks(gateway: Gateway, exchange: _Exchange, request: ChatRequest) -> AsyncIterator[bytes]:
    def chunk(**choice: Any) -> bytes:
        body = _envelope(exchange, request, "chat.completion.chunk", **choice)
        return b"data: %s\n\n" % msgspec.json.encode(body)

    yield chunk(delta={"role": "assistant", "content": ""})
    while not (await asyncio.wait([exchange.reply], timeout=KEEP_ALIVE_SECONDS))[0]:
        yield b": keep-alive\n\n"
    yield chunk(delta={"content": _drawable(exchange.reply.result()[1], request.model)})
    exchange.mark_shown(gateway)
    yield chunk(delta={}, finish_reason="stop")
    yield b"data: [DONE]\n\n"


def _refuse(_request: AnyRequest, error: Exception) -> Response[dict[str, Any]]:
    status, problem = describe(error)
    kind = "server_error" if status >= 500 else "invalid_request_error"
    body = {"error": {"message": problem.message, "type": kind, "param": None, "code": problem.code}}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(body, status_code=status, headers=headers, media_type=MediaType.JSON)


@post(["/v1/chat/completions", "/"], status_code=200, exception_handlers={Exception: _refuse})
async def chat(
    request: AnyRequest, gateway: NamedDependency[Gateway], data: JSONBody[ChatRequest]
) -> Response[Any]:
    """Route the last user message. The reply is the HUD line, or "still working" if that takes too long."""
    exchanges: _Exchanges = request.app.state.setdefault("chat", _Exchanges())
    exchange = exchanges.join(gateway, device_name(holder_of(request), DEVICE), data.words())
    await asyncio.shield(exchange.stored)
    if data.stream:
        return Stream(_chunks(gateway, exchange, data), media_type="text/event-stream", headers=HEADERS)
    # The body has been read, so all that can still be received is the client's leaving.
    left = asyncio.ensure_future(request.receive())
    try:
        _, text = await asyncio.shield(exchange.reply)
        if not left.done():
            exchange.mark_shown(gateway)
    finally:
        left.cancel()
    message = {"role": "assistant", "content": _drawable(text, data.model)}
    completion = _envelope(exchange, data, "chat.completion", message=message, finish_reason="stop")
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    return Response(completion | {"usage": usage}, media_type=MediaType.JSON)


@get(["/v1/models", "/v1/chat/completions"], exception_handlers={Exception: _refuse})
async def models() -> dict[str, Any]:
    """For clients that ask for a model's name, or try the address when it is saved."""
    return {"object": "list", "data": [{"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}]}


ROUTES = [chat, models]
