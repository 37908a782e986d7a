"""What each kind of display can draw."""

import tomllib
from importlib.resources import files
from typing import Annotated

from msgspec import Meta, Struct

from hud.errors import HudError

Glyph = Annotated[str, Meta(pattern=r"^[!-~]\Z")]
StandIn = Annotated[str, Meta(pattern=r"^[ -~]{1,8}\Z")]
Glyphs = Annotated[str, Meta(pattern=r"^[ -~]+\Z")]
Pixels = Annotated[int, Meta(ge=1, le=1000)]

_MIN_GLYPHS_PER_LINE = 8


class DeviceProfile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`width` counts characters, or pixels when there are `glyph_widths`."""

    width: Annotated[int, Meta(ge=_MIN_GLYPHS_PER_LINE, le=100_000)]
    lines: Annotated[int, Meta(ge=1, le=1000)]
    # For a whole page, with a newline between its lines.
    max_bytes: Annotated[int, Meta(ge=16)] | None = None
    # Each key lists the glyphs of one width. A glyph that is left out counts as the widest.
    glyph_widths: dict[Glyphs, Pixels] = {}
    # Glyphs that the device cannot draw, and what to draw instead.
    stand_ins: dict[Glyph, StandIn] = {}

    def __post_init__(self) -> None:
        widest = max(self.glyph_widths.values(), default=1)
        if self.width < widest * _MIN_GLYPHS_PER_LINE:
            raise HudError(
                f"a width of {self.width} holds fewer than {_MIN_GLYPHS_PER_LINE} glyphs of width {widest}: "
                "with glyph_widths, give the width in pixels"
            )
        if undrawable := sorted(set("".join(self.stand_ins.values())) & self.stand_ins.keys()):
            raise HudError(f"{undrawable[0]!r} has a stand-in, so it cannot be part of one: choose another")

    def measure(self, line: str) -> int:
        """How much of `width` a folded line takes."""
        if not self.glyph_widths:
            return len(line)
        widths = self.widths()
        return sum(widths[glyph] for glyph in line)

    def widths(self) -> dict[str, int]:
        """The width of every printable ASCII glyph."""
        listed = {glyph: width for glyphs, width in self.glyph_widths.items() for glyph in glyphs}
        widest = max(listed.values(), default=1)
        return {chr(code): listed.get(chr(code), widest) for code in range(32, 127)}


class HudSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max_chars: Annotated[int, Meta(ge=40, le=10_000)] = 300
    profiles: dict[str, DeviceProfile] = {}

    def profile(self, name: str) -> DeviceProfile:
        """The user's profile of that name, or else the built-in one."""
        known = PROFILES | {own.casefold(): profile for own, profile in self.profiles.items()}
        if name.casefold() not in known:
            raise HudError(f"there is no device profile {name!r}: use one of {', '.join(known)}")
        return known[name.casefold()]


def _g2_widths() -> dict[str, int]:
    table = tomllib.loads(files("hud").joinpath("g2-widths.toml").read_text(encoding="utf-8"))
    return {glyphs: int(width) for width, glyphs in table.items()}


PROFILES = {
    "plain": DeviceProfile(width=80, lines=24),
    # Of 576 pixels, 16 are kept for padding.
    "g2": DeviceProfile(width=560, lines=10, max_bytes=999, glyph_widths=_g2_widths(), stand_ins={"`": "'"}),
    # 488 pixels at 8.8 a character of prose are 55; the rest is slack for capitals and digits.
    "g1": DeviceProfile(width=48, lines=5, max_bytes=390),
    "halo": DeviceProfile(width=22, lines=14),
    "phone": DeviceProfile(width=40, lines=16),
}
