"""The limits of fields that requests and frames share."""

from typing import Annotated

from msgspec import Meta

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:+=@~-]{0,127}\Z"

TurnId = Annotated[str, Meta(pattern=ID_PATTERN)]
DeviceName = Annotated[str, Meta(pattern=r"^[ -~]{1,64}\Z")]
SawCard = Annotated[str, Meta(max_length=2000)]
SawPrompt = Annotated[str, Meta(max_length=200)]
Age = Annotated[float, Meta(ge=0, le=1e10)]
