"""What a long call is and how big, in a few words. Pure."""

import hud
from gateway.protocol.records import PromptInfo
from relay import Subject

MAX_TARGET_CHARS = 200


def overview(prompt: PromptInfo) -> str:
    """
    >>> overview(PromptInfo(id="", kind="", question="", detail="a\\nb", subject="new_file", target="a.py"))
    'write a.py, 2 new lines'
    """
    lines, target = prompt.detail.rstrip("\n").split("\n"), _shortened(prompt.target)
    match prompt.subject:
        case Subject.COMMAND:
            return f"run a command, {_count(len(lines), 'line')}"
        case Subject.NEW_FILE:
            return f"write {target or 'a file'}, {_count(len(lines), 'new line')}"
        case Subject.EDIT:
            added, removed = _changed(lines)
            return f"edit {target or 'files'}, {_count(added, 'line')} added, {removed} removed"
        case Subject.PLAN:
            return f"a plan, {_count(len(prompt.detail.split()), 'word')}"
        case Subject.TOOL:
            return f"call {target or 'a tool'}"
    return _count(len(lines), "line")


def _changed(diff: list[str]) -> tuple[int, int]:
    """A file's two header lines stand right before a hunk; elsewhere "---" is a removed "--"."""
    headers = sum(
        (old[:4], new[:4], hunk[:2]) == ("--- ", "+++ ", "@@")
        for old, new, hunk in zip(diff, diff[1:], diff[2:], strict=False)
    )
    signs = [line[:1] for line in diff]
    return signs.count("+") - headers, signs.count("-") - headers


def _shortened(target: str) -> str:
    """Both ends of a path matter, and it may be all that is read before an approval."""
    name, half = " ".join(hud.fold(target).split()), MAX_TARGET_CHARS // 2
    return name if len(name) <= MAX_TARGET_CHARS else f"{name[:half]}...{name[-half:]}"


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"
