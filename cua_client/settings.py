"""How to start the driver."""

from typing import Annotated

from msgspec import Meta, Struct

Word = Annotated[str, Meta(pattern=r"^[^\x00]*\Z", max_length=4096)]
VariableName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]


class DriverSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Speaks MCP on its standard input and output. Empty: the driver of the `cua` extra, on this machine.
    command: tuple[Word, ...] = ()
    env: dict[VariableName, Word] = {}
    profile: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")] = "murmux"
    # Over the 40 s that the driver waits for a page that has opened a dialog.
    call_seconds: Annotated[float, Meta(gt=0, le=600)] = 50
