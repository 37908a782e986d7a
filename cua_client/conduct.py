"""What one agent may do next: the path ladder, the hand-off, and looking before acting. Pure."""

from dataclasses import dataclass

from cua_client.errors import Refused

FORCE_HINT = "If the browser tools cannot do this, use the desktop tools with force=true."


@dataclass
class Conduct:
    used_browser: bool = False
    browser_failed: bool = False
    handed_off: bool = False
    # Why what the agent last saw no longer counts.
    outdated: str | None = None

    def begin_turn(self) -> None:
        self.used_browser = self.browser_failed = False

    def note_browser_call(self, *, succeeded: bool) -> None:
        self.used_browser |= succeeded
        self.browser_failed = not succeeded

    def note_look(self) -> None:
        self.outdated = None

    def hand_off(self) -> None:
        self.handed_off = True

    def take_back(self) -> None:
        self.handed_off = False
        self.outdated = "the user has had the desktop"

    def check_look(self) -> None:
        """Not even a screenshot during a hand-off: the user may be typing a password."""
        if self.handed_off:
            message = "your desktop use is paused until the user says done. Call request_help again to wait"
            raise Refused("handed_off", message)

    def check_action(self, *, native: bool = False, force: bool = False) -> None:
        self.check_look()
        if self.outdated:
            advice = "observe again before you act, with screenshot, browser_read or desktop_read"
            raise Refused("observe_first", f"{self.outdated}: {advice}")
        if not native or force or self.used_browser:
            return
        if self.browser_failed:
            raise Refused("browser_first", f"no browser call has succeeded in this turn. {FORCE_HINT}")
        raise Refused(
            "browser_first",
            "a desktop action needs a successful browser call earlier in this turn. For a web page, use"
            " browser_navigate or browser_read first. For a native app, call again with force=true.",
        )
