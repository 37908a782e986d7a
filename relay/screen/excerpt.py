"""Picks the command, diff, plan or arguments out of a dialog."""

import re
from itertools import pairwise
from textwrap import dedent

from msgspec.structs import replace

from relay.profile import CallRule, Profile
from relay.reading import Capture, Excerpt, PromptKind, Subject
from relay.screen.frame import blank, parse_frame
from relay.screen.wrap import joint, squash, unwrap


def find_excerpt(head: str, kind: PromptKind, profile: Profile, room: int, *, whole: bool) -> Excerpt | None:
    """`head` is all of the dialog over its options."""
    for rule in profile.calls:
        if rule.subject is Subject.PLAN and kind is not PromptKind.PLAN:
            continue
        if found := rule.match.fullmatch(head.rstrip()):
            return _excerpt(found, rule, profile, room, whole=whole and not rule.partial)
    return None


def opened_excerpt(capture: Capture, rule: CallRule, profile: Profile, closed: Excerpt) -> Excerpt | None:
    """The call on the screen that the rule's `open` keys bring."""
    frame = parse_frame(capture, profile)
    if not (found := rule.opened and rule.opened.search("\n".join(frame.lines))):
        return None
    excerpt = _excerpt(found, rule, profile, frame.width, whole=True)
    return replace(excerpt, question=closed.question, target=closed.target, notes=closed.notes)


def _excerpt(found: re.Match[str], rule: CallRule, profile: Profile, room: int, *, whole: bool) -> Excerpt:
    groups = {name: text or "" for name, text in found.groupdict().items()}
    body, lead = groups.get("body", ""), ""
    if body:
        lead = found.string[: found.start("body")].rpartition("\n")[2]
    # What stands before the body on its first line, such as "$ ", counts towards the width.
    lines = [line.rstrip() for line in (rule.chrome.sub(blank, body) if rule.chrome else body).split("\n")]
    rows = tuple(filter(None, lines))
    lines[0] = lead + lines[0]
    breaks, is_plan = profile.word_breaks, rule.subject is Subject.PLAN
    joined = unwrap(lines, room, breaks, prose=is_plan, wary=not is_plan)
    joined[0] = lead[: len(lead) - len(lead.lstrip())] + joined[0][len(lead) :]
    # A file's name says less than its path; a tool's goes with its server's.
    names = [re.sub(r"\s*\n\s*", "", groups.get(group, "").strip()) for group in ("target", "name")]
    target = " ".join(names).strip() if rule.subject is Subject.TOOL else names[0] or names[1]
    if rule.subject is Subject.EDIT and not "".join(target.split()).endswith("".join(names[1].split())):
        # The diff over the dialog is that of another call.
        rows = ()
    return Excerpt(
        rule=rule.name,
        subject=rule.subject,
        question=squash(groups.get("question", "")),
        target=target,
        notes=tuple(
            note
            for name, text in groups.items()
            if name.startswith("note") and (note := squash(text).strip("·() "))
        ),
        rows=rows,
        text=dedent("\n".join(joined)).strip("\n"),
        whole=whole and (bool(rows) or rule.subject is not Subject.EDIT),
        wrapped=any(joint(line, after, room) is not None for line, after in pairwise(lines)),
        room=room,
        sign_columns=rule.sign_columns,
    )
