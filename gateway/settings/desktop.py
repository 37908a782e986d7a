"""The `[desktop]` table of the configuration file."""

from typing import Annotated

from msgspec import Meta, Struct

from cua_client import Colour, DriverSettings


class DesktopSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True
    # Agents that may act without asking; "*" is every agent.
    allow: tuple[str, ...] = ()
    colours: dict[str, Colour] = {}
    grant_seconds: Annotated[float, Meta(gt=0, le=7 * 86_400)] = 8 * 3600
    hold_seconds: Annotated[float, Meta(ge=0, le=600)] = 10
    wait_seconds: Annotated[float, Meta(ge=0, le=3600)] = 25
    driver: DriverSettings = DriverSettings()

    def allows(self, name: str) -> bool:
        return any(allowed.casefold() in ("*", name.casefold()) for allowed in self.allow)

    def colour_of(self, name: str) -> Colour | None:
        return next(
            (colour for key, colour in self.colours.items() if key.casefold() == name.casefold()), None
        )
