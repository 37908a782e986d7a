"""What can go wrong in `relay`."""


class RelayError(Exception):
    """Base of every error that `relay` raises. The message names the cause and the next step."""


class ProfileError(RelayError):
    """A profile file cannot be used."""


class ChoiceError(RelayError):
    """An answer names no option of the prompt, or more than one."""
