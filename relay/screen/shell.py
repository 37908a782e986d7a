"""Recognises a shell, which would run whatever is typed into it."""

import re
from collections.abc import Sequence

_SHELL = re.compile(
    r"-?(?:(?:r?ba|da|a|z|k|mk|ok|pdk|c|tc|fi|ya|o|y|xon|elvi|pw)?sh|nu|ion|powershell|cmd|busybox|login)"
    r"(?:[-.]?\d[\d.]*)?(?:\.exe)?"
)
_NAMED_PROMPT = re.compile(
    r"(?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#%]{0,120}|\w{0,3}sh-[\d.]+)[$#%](?: |$)"
)
_BARE_PROMPT = re.compile(r"(?:[~/]\S* ?)?[$#%]$|➜ ")


def is_shell(command: str) -> bool:
    """Whether a program's name or path is that of a shell."""
    return _SHELL.fullmatch(command.strip().rpartition("/")[2].lower()) is not None


def ends_in_shell_prompt(tail: Sequence[str]) -> bool:
    """Whether the last lines hold a shell's prompt. A killed agent leaves its own lines around it."""
    return any(map(_NAMED_PROMPT.match, tail)) or any(map(_BARE_PROMPT.match, tail[-1:]))
