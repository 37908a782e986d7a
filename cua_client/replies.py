"""The driver's replies, and the several shapes in which it says no. Pure."""

from typing import Any

from msgspec import Struct

from cua_client.errors import Refused

Data = dict[str, Any]


class ReplyBlock(Struct, frozen=True):
    type: str
    text: str = ""
    # An image, in base64.
    data: str = ""


class Reply(Struct, frozen=True, rename={"data": "structuredContent", "is_error": "isError"}):
    content: tuple[ReplyBlock, ...] = ()
    data: Data | None = None
    is_error: bool | None = None


def refusal(reply: Reply) -> Refused | None:
    """`isError` is false or absent on many refusals."""
    data = reply.data or {}
    if not (reply.is_error or "refused" in (data.get("status"), data.get("effect"))):
        return None
    places = [place for place in (data.get("refusal"), data.get("error"), data) if isinstance(place, dict)]
    code = next((place["code"] for place in places if place.get("code")), "driver_refused")
    said = [block.text for block in reply.content]
    reasons = [*(place.get("message") for place in places), *said, *(place.get("hint") for place in places)]
    return Refused(str(code), str(next(filter(None, reasons), "the driver gave no reason")))
