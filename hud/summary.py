"""The one line of a reply that a walker needs, made of the reply's own words."""

import re

from msgspec import Struct

from hud.capping import NEGATION, cap, check_limit
from hud.markup import Shape, blocks, plain
from hud.salience import Role, appraise
from hud.shortening import wordings
from hud.statements import Statement, statements

# A reply's outcome is at its start and its question at its end, so the middle of a huge one is not read.
_READ_AT_EACH_END = 12_000
_MOST_CANDIDATES = 40
_OPTION_NAME = re.compile(r"(?<=\w{3})(?: - |: |, | \()")


class _Wording(Struct, frozen=True):
    index: int
    text: str
    worth: float


def summarise(markdown: str, max_chars: int = 300) -> str:
    """One ASCII line: the outcome, what went wrong or is left, and the question to answer."""
    check_limit(max_chars)
    if len(markdown) > 2 * _READ_AT_EACH_END:
        markdown = _both_ends(markdown)
    reply = statements(blocks(markdown))
    if not reply:
        return cap(plain(markdown), max_chars)
    whole = " ".join(_shown(statement, statement.text) for statement in reply)
    if len(whole) <= max_chars:
        return whole
    appraisals = appraise(reply)
    ranked = sorted(range(len(reply)), key=lambda index: -appraisals[index][1])[:_MOST_CANDIDATES]
    groups = [_offers(index, reply[index], *appraisals[index], max_chars) for index in ranked]
    chosen = sorted(_best_fit(groups, max_chars + 1), key=lambda wording: wording.index)
    return " ".join(wording.text for wording in chosen) or cap(whole, max_chars)


def _both_ends(markdown: str) -> str:
    head, tail = markdown[:_READ_AT_EACH_END], markdown[-_READ_AT_EACH_END:]
    # Half a sentence could be the half without its "not".
    head = head[: max(head.rfind("\n"), head.rfind(". ") + 1)] or head + "..."
    start = re.search(r"\n|\. ", tail[:-1])
    tail = tail[start.end() :] if start else "..." + tail
    closing = "\n```" * (head.count("```") % 2)
    opening = "```\n" * (markdown[: -len(tail)].count("```") % 2)
    return f"{head}{closing}\n\n{opening}{tail}"


def _offers(index: int, statement: Statement, role: Role, worth: float, max_chars: int) -> list[_Wording]:
    forms = wordings(statement.text)
    if role is Role.OPTION:
        name = _OPTION_NAME.split(statement.text)[0]
        forms.append(name)
    offers = [
        _Wording(index, _shown(statement, form, role), worth * (0.6 + 0.4 * len(form) / len(statement.text)))
        for form in forms
    ]
    if role in (Role.OUTCOME, Role.QUESTION, Role.TROUBLE):
        shortest = min(forms, key=len)
        for room in (max_chars // 4, max_chars // 3, max_chars // 2, max_chars * 3 // 4, max_chars):
            if 12 <= room < len(shortest):
                cut = cap(shortest, room - 1) + "?" * statement.is_question
                if len(NEGATION.findall(cut)) == len(NEGATION.findall(shortest)):
                    offers.append(_Wording(index, cut, worth * (0.25 + 0.45 * room / len(shortest))))
    return [offer for offer in offers if offer.worth > 0]


def _shown(statement: Statement, text: str, role: Role | None = None) -> str:
    if role in (None, Role.OPTION) and statement.marker[-1:] in (".", ")") and not statement.place:
        text = f"{statement.marker.strip('().')}) {text}"
    if text.endswith(":") and role is not None:
        return text[:-1] + "."
    if statement.shape is Shape.HEADING and role is None and text[-1].isalnum():
        return text + ":"
    return text if text.rstrip("\"')")[-1:] in ".!?:;," else text + "."


def _best_fit(groups: list[list[_Wording]], room: int) -> tuple[_Wording, ...]:
    """At most one wording from each group, worth the most together: a knapsack, filled by length."""
    best: dict[int, tuple[float, tuple[_Wording, ...]]] = {0: (0.0, ())}
    for group in groups:
        for used, (worth, chosen) in list(best.items()):
            for wording in group:
                length = used + len(wording.text) + 1
                if length <= room and worth + wording.worth > best.get(length, (0.0,))[0]:
                    best[length] = (worth + wording.worth, (*chosen, wording))
    return max(best.values(), key=lambda entry: entry[0])[1]
