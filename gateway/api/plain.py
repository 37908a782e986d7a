"""One request in, one line of plain text out: for Shortcuts, Tasker and curl."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qs

from litestar import MediaType, Response, post
from litestar.di import NamedDependency
from litestar.openapi.spec import OpenAPIMediaType, OpenAPIType, Operation, RequestBody, Schema
from litestar.params import QueryParameter

from gateway.api.bodies import MAX_JSON_BYTES, AnyRequest, TextOrAudio, read_body, read_note
from gateway.api.errors import describe
from gateway.api.turns import Wait, new_turn, settled
from gateway.base.errors import BadInput
from gateway.channels.polling import Polling
from gateway.lens.in_view import InViewFinder
from gateway.protocol.fields import ID_PATTERN
from gateway.protocol.records import Turn, TurnState
from gateway.settings.speech import SpeechSettings
from gateway.turns.runner import Runner

# Shortcuts gives up on a request after about 25 s.
WAIT_SECONDS = 20


@dataclass
class TakesAnything(Operation):
    def __post_init__(self) -> None:
        body = OpenAPIMediaType(schema=Schema(type=OpenAPIType.STRING))
        self.request_body = RequestBody(content={"text/plain": body, "audio/*": body}, required=True)


def _complain(_request: AnyRequest, error: Exception) -> Response[str]:
    """A shortcut shows or speaks whatever comes back, so an error is a sentence too."""
    status, problem = describe(error)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(
        f"Error: {problem.message}", status_code=status, media_type=MediaType.TEXT, headers=headers
    )


@post(
    "/api/voice/plain",
    status_code=200,
    media_type=MediaType.TEXT,
    operation_class=TakesAnything,
    request_max_body_size=None,
    exception_handlers={Exception: _complain},
)
async def ask_plainly(
    request: AnyRequest,
    speech_settings: NamedDependency[SpeechSettings],
    runner: NamedDependency[Runner],
    in_view_finder: NamedDependency[InViewFinder],
    polling: NamedDependency[Polling],
    wait: Wait = WAIT_SECONDS,
    id: Annotated[str | None, QueryParameter(pattern=ID_PATTERN)] = None,
) -> Response[str]:
    """Text or a recording, as the whole body or as for `/api/voice/ask`. Answers with the HUD line."""
    note = await _read(request, speech_settings.max_bytes)
    note.id = note.id or id
    turn = await runner.submit(new_turn(request, note, in_view_finder))
    turn = await settled(request, polling, turn.id, wait, _needs_user)
    return Response(_line(turn), media_type=MediaType.TEXT, headers={"Murmux-Turn": turn.id})


def _needs_user(turn: Turn) -> bool:
    return turn.state is TurnState.NEEDS_INPUT or turn.prompt is not None


def _line(turn: Turn) -> str:
    if turn.summary and turn.state is not TurnState.WATCHING:
        return turn.summary
    if turn.delivered:
        return f"{turn.agent}: has your note and is still working. Ask for its status later."
    return "Your note is stored, and still on its way."


async def _read(request: AnyRequest, max_audio_bytes: int) -> TextOrAudio:
    media_type, _ = request.content_type
    if media_type in ("application/json", "multipart/form-data"):
        return await read_note(request, max_audio_bytes)
    body = await read_body(request, MAX_JSON_BYTES if media_type.startswith("text/") else max_audio_bytes)
    # These apps label a body as they please, so its content decides. No recording is clean UTF-8.
    text = None if media_type.startswith(("audio/", "video/")) or len(body) > MAX_JSON_BYTES else _text(body)
    if text is None:
        if media_type.startswith("text/"):
            raise BadInput(
                "bad_request", "the text is not UTF-8: send it as UTF-8, or a recording as audio/*"
            )
        return TextOrAudio(audio=body)
    if media_type == "application/x-www-form-urlencoded" and text.startswith("text="):
        text = parse_qs(text, keep_blank_values=True)["text"][0]
    # A line ending comes from the file or the shell, not from the speaker.
    return TextOrAudio(text=text.replace("\r\n", "\n").rstrip("\n"))


def _text(body: bytes) -> str | None:
    try:
        return None if b"\0" in body else body.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


ROUTES = [ask_plainly]
