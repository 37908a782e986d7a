"""Reading a pane's screen: values in, values out."""

from relay.screen.answers import choose
from relay.screen.echo import exchange_for, is_queued, same_message
from relay.screen.read import guess_profile, read_screen
from relay.screen.shell import is_shell

__all__ = ["choose", "exchange_for", "guess_profile", "is_queued", "is_shell", "read_screen", "same_message"]
