"""What each statement of a reply is worth to someone who has walked away from the desk."""

import math
from enum import Enum, auto

from hud import cues
from hud.markup import Shape
from hud.shortening import has_verb
from hud.statements import Statement


class SentenceRole(Enum):
    OUTCOME = auto()
    TROUBLE = auto()
    CHECKS = auto()
    CAUSE = auto()
    ADVICE = auto()
    CHANGE = auto()
    QUESTION = auto()
    OPTION = auto()
    DETAIL = auto()


# The worth of a role's best statement, and the share of it that each further one keeps.
_WORTH = {
    SentenceRole.QUESTION: (16.0, 0.35),
    SentenceRole.OUTCOME: (12.0, 0.6),
    SentenceRole.TROUBLE: (7.5, 0.7),
    SentenceRole.OPTION: (12.0, 1.0),
    SentenceRole.CHECKS: (5.0, 0.25),
    SentenceRole.CAUSE: (5.0, 0.5),
    SentenceRole.ADVICE: (5.0, 0.5),
    SentenceRole.CHANGE: (3.5, 0.6),
    SentenceRole.DETAIL: (2.0, 0.85),
}
_CLOSING_PARAGRAPHS = 2
_OPENING_STATEMENTS = 7
_FEW_WORDS = 4
_FULL_SENTENCE = 50
_MOST_OPTIONS = 5


def appraise(reply: list[Statement]) -> list[tuple[SentenceRole, float]]:
    """A role and a worth for each statement; one worth nothing is never shown."""
    roles = [_role(statement) for statement in reply]
    weights = [_weight(statement, role, reply) for statement, role in zip(reply, roles, strict=True)]
    questions = _closing_questions(reply)
    options = _options(reply, questions)
    for index in _explanations(reply, options):
        weights[index] = 0.0
    for role, indexes in (
        (SentenceRole.OUTCOME, _outcomes(reply)),
        (SentenceRole.QUESTION, questions),
        (SentenceRole.OPTION, options),
    ):
        for rank, index in enumerate(indexes):
            roles[index], weights[index] = role, 1 - rank / 100
    # "Want me to try that?" means little without the sentence before it.
    for index in questions[:1]:
        if reply[index].place and cues.POINTS_BACK.search(reply[index].text) and index - 1 not in questions:
            weights[index - 1] *= 1.6
    worths = [0.0] * len(reply)
    for role, (worth, fading) in _WORTH.items():
        ranked = sorted((i for i in range(len(reply)) if roles[i] is role), key=lambda i: -weights[i])
        # "Yes." and "Done." cost too little to count against the sentence after them.
        rank = 0
        for index in ranked:
            worths[index] = worth * weights[index] * fading**rank
            rank += role is not SentenceRole.OUTCOME or not _is_short(reply[index])
    return list(zip(roles, worths, strict=True))


def tells_of_trouble(text: str) -> bool:
    claims = cues.NO_TROUBLE.sub("", text)
    return bool(cues.FAILURE.search(claims) or cues.CAVEAT.search(claims) or cues.REQUEST.search(text))


def _role(statement: Statement) -> SentenceRole:
    text = statement.text
    if statement.shape is Shape.CODE:
        return SentenceRole.TROUBLE if cues.FAILING_OUTPUT.search(text) else SentenceRole.DETAIL
    if cues.PAST.match(text) or statement.is_question:
        return SentenceRole.DETAIL
    heads_section = (
        not statement.place and not statement.nested and cues.TROUBLE_SECTION.search(statement.section)
    )
    if heads_section or tells_of_trouble(text):
        return SentenceRole.TROUBLE
    if not statement.place and cues.CAUSE_SECTION.match(statement.section):
        return SentenceRole.CAUSE
    signs = (
        (SentenceRole.CHECKS, cues.CHECKS),
        (SentenceRole.CAUSE, cues.CAUSE),
        (SentenceRole.ADVICE, cues.ADVICE),
        (SentenceRole.CHANGE, cues.DONE),
    )
    return next((role for role, sign in signs if sign.search(text)), SentenceRole.DETAIL)


def _weight(statement: Statement, role: SentenceRole, reply: list[Statement]) -> float:
    """How much more or less it matters than others of its role, by its form and place."""
    text, shape = statement.text, statement.shape
    has_point = statement.leads_in and role is not SentenceRole.DETAIL and not _is_short(statement)
    if (
        _says_nothing(statement)
        and not has_point
        and not (role is SentenceRole.CHECKS and statement.leads_in)
    ):
        return 0.0
    troubling, ordinary = role is SentenceRole.TROUBLE, role is SentenceRole.DETAIL
    is_result = bool(cues.RESULT.match(text))
    signs = (
        (shape is Shape.CODE, 0.5 if troubling else 0.0),
        (shape is Shape.ROW, 0.8),
        (shape is Shape.ITEM, 0.85),
        (statement.nested, 0.5),
        (statement.leads_in, 0.5 if ordinary else 0.8),
        (statement.place > 0, 0.7 if shape is Shape.ITEM else 0.9),
        (statement.is_question, 0.3),
        (statement.block == reply[0].block, 1.3),
        (statement.block == reply[-1].block and shape is Shape.PARAGRAPH, 1.3),
        (statement.bold, 1.2),
        (
            bool(cues.MEASUREMENT.search(text)),
            1.4 if role in (SentenceRole.DETAIL, SentenceRole.CHANGE) else 1.0,
        ),
        (bool(cues.VERDICT_SECTION.search(statement.section)) and not statement.place, 1.3),
        (bool(cues.MINOR_SECTION.search(statement.section)), 0.4),
        (bool(cues.REFERS_BACK.match(text)), 0.9),
        (bool(cues.PAST.match(text) or cues.NARRATION.match(text)), 0.4),
        (bool(cues.FIELD.match(text)) and not troubling, 0.2),
        (ordinary and not has_verb(text) and not is_result, 0.3),
        (ordinary and shape is Shape.ITEM and is_result, 1.5),
        (ordinary and bool(cues.NEGATIVE.search(text)), 1.5),
        (troubling and not tells_of_trouble(text), 0.8),
        (troubling and bool(cues.FAILURE.search(text)), 1.15),
    )
    weight = 1 - 0.15 * statement.block / (reply[-1].block + 1)
    for present, factor in signs:
        weight *= factor if present else 1
    # Otherwise many scraps would outbid one sentence that says something.
    share = min(len(text) / _FULL_SENTENCE, 1.0)
    return weight * math.pow(share, 1.5 if role in (SentenceRole.DETAIL, SentenceRole.CHANGE) else 0.3)


def _is_short(statement: Statement) -> bool:
    return len(statement.text.split()) < _FEW_WORDS


def _says_nothing(statement: Statement) -> bool:
    if cues.PLEASANTRY.match(statement.text) and not tells_of_trouble(statement.text):
        return True
    return statement.leads_in and (_is_short(statement) or not has_verb(statement.text))


def _outcomes(reply: list[Statement]) -> list[int]:
    """The opening, up to the first sentence that says more than "done" or "tests pass"."""
    found: list[int] = []
    for index, statement in enumerate(reply[:_OPENING_STATEMENTS]):
        text = statement.text
        skipped = cues.PAST.match(text) or cues.NARRATION.match(text) or cues.FIELD.match(text)
        if skipped or _says_nothing(statement) or statement.shape is Shape.CODE:
            continue
        if found and (statement.shape is not Shape.PARAGRAPH or (statement.block > 1 and statement.place)):
            break
        found.append(index)
        if not _is_short(statement) and not cues.CHECKS.search(text[:40]):
            break
    return found


def _closing_questions(reply: list[Statement]) -> list[int]:
    """Questions and requests with little but lists after them, the one to answer first."""
    found: list[int] = []
    prose: set[int] = set()
    for index in reversed(range(len(reply))):
        statement = reply[index]
        if len(prose - {statement.block}) >= _CLOSING_PARAGRAPHS:
            break
        requests = not prose and not found and cues.REQUEST.search(statement.text)
        asks = statement.is_question or cues.ASKS.match(statement.text) or requests
        if asks and not cues.PLEASANTRY.match(statement.text) and statement.shape is not Shape.HEADING:
            found.append(index)
        elif statement.shape is Shape.PARAGRAPH and not statement.leads_in:
            prose.add(statement.block)
    # The last paragraph's questions, or a list's, each in the order asked.
    return sorted(found, key=lambda i: (-reply[i].block if reply[i].shape is Shape.PARAGRAPH else 0, i))


def _options(reply: list[Statement], questions: list[int]) -> list[int]:
    """The items of the last list that offers a choice."""
    named = [index for index, statement in enumerate(reply) if cues.NAMED_OPTION.match(statement.text)]
    named = [index for index in named if not reply[index].place]
    if 1 < len(named) <= _MOST_OPTIONS:
        return named
    for items in reversed(_lists(reply)):
        if not items[0] or not 1 < len(items) <= _MOST_OPTIONS or all(reply[i].is_question for i in items):
            continue
        after = next((s for s in reply[items[-1] :] if s.shape is Shape.PARAGRAPH), None)
        asked_after = after is not None and after.is_question and cues.CHOICES.search(after.text)
        if items[0] - 1 in questions or cues.CHOICES.search(reply[items[0] - 1].text) or asked_after:
            return items
    return []


def _explanations(reply: list[Statement], options: list[int]) -> list[int]:
    """What is said under one option. Shown after them all, it would seem to be about the last."""
    if not options:
        return []
    last = reply[options[-1]]
    end = last.block + (last.shape is Shape.HEADING)
    return [i for i in range(options[0], len(reply)) if reply[i].block <= end or reply[i].nested]


def _lists(reply: list[Statement]) -> list[list[int]]:
    lists: list[list[int]] = [[]]
    for index, statement in enumerate(reply):
        if statement.shape not in (Shape.ITEM, Shape.CODE):
            lists.append([])
        elif statement.shape is Shape.ITEM and not statement.place and not statement.nested:
            lists[-1].append(index)
    return [items for items in lists if items]
