"""What each statement of a reply is worth to someone who has walked away from the desk."""

import re
from enum import Enum, auto

from hud.markup import Shape
from hud.statements import Statement


class Role(Enum):
    OUTCOME = auto()
    TROUBLE = auto()
    CHECKS = auto()
    CAUSE = auto()
    ADVICE = auto()
    QUESTION = auto()
    OPTION = auto()
    DETAIL = auto()


def _cues(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(patterns)})(?![\w/-])", re.IGNORECASE)


_PLEASANTRY = re.compile(
    r"(?:(?:perfect|great|excellent|awesome|absolutely|sure|ok(?:ay)?|alright|got it|understood|thanks"
    r"|sorry|good)\b"
    r"[\w ]{0,12}[.!]$|you(?:'re| are) (?:absolutely |totally )?(?:right|correct)\W*$"
    r"|(?:good|great|nice) \w+\W*$"
    r"|(?:now )?I (?:now )?(?:see|understand|have)(?: it"
    r"| the (?:\w+ )?(?:picture|issue|problem))?(?: \w+)?[.!:]$"
    r"|that (?:clarifies|makes sense|helps|explains it)|here(?:'s| is| are)\b|let me (?!know)|hope "
    r"|happy to|feel free"
    r"|let me know if (?:you (?:have|need)|there|anything)|(?:is there )?anything else|I apologi[sz]e"
    r"|(?:and )?this is the right|(?:all )?(?:done|clean|set|good)[.!]$)",
    re.IGNORECASE,
)
_REQUEST = _cues(
    r"let me know (?:if you(?:'d)? (?:want|like|prefer)|which|whether|what|when|how)"
    r"|tell me (?:which|whether|if|what)",
    r"if you(?:'d)? (?:want|like|prefer),? I|say the word"
    r"|please (?:confirm|run|provide|choose|share|paste|send|approve)",
    r"I need (?:you|your)|waiting (?:for|on) you(?:r)?|your call|once you"
    r"|you(?:'ll| will)? (?:still )?(?:need|have) to",
)
_FAILURE = _cues(
    r"fail(?:s|ed|ing)?|\d+ failures?|\[FAIL\]|broken?|blocked|blocks|blockers?|crash(?:es|ed)|rejected"
    r"|denied|stuck",
    r"timed out|times out|can(?:no|')t|could(?: no|n')t|unable|(?:was|were)(?: not|n't) able"
    r"|refus(?:es|ed)|missing",
)
_CAVEAT = _cues(
    r"I (?:did|have|do|could)(?: not|n't)|(?:has|have|was|were)(?: not|n't) (?:been|yet)|not (?:yet|been)"
    r"|yet",
    r"not (?:\w+ )?(?:run|tested|verified|pushed|committed|merged|deployed|applied|fixed|done|ready"
    r"|implemented|safe)",
    r"still|remain(?:s|ing)?|pending|untested|unverified|uncommitted|unfinished|unresolved|skipped|flaky"
    r"|caveats?",
    r"pre-?existing|breaking|irreversible|warning|\[!\]|\[not done\]|risk[sy]?|however|^but|manually"
    r"|left (?:\w+ )?(?:alone|as)",
)
_NEGATIVE = re.compile(r"\b(?:not|never|no|nothing|neither)\b|n't\b", re.IGNORECASE)
_NO_TROUBLE = _cues(
    r"(?:no|0|zero|without) (?:\w+ ){0,2}(?:fail\w+|errors?|issues?|warnings?|regressions?|problems?"
    r"|blockers?)",
    r"still (?:\w+ )?(?:pass|work|green)\w*|no longer \w+|(?:was|were|previously) (?:failing|broken|missing)",
    r"(?:when|if|on|once|until) [^,.]{0,60}?fail\w*|the (?:failing|missing|broken|failed)",
)
_CHECKS = re.compile(
    r"\b(?:tests?|suite|specs?|checks?|CI|build|lint\w*|typecheck\w*|validation|verification|everything"
    r"|\d+)\b.{0,40}?"
    r"\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)|clean)\b",
    re.IGNORECASE,
)
_DONE = _cues(
    r"(?:^|I |I've |I have |is |are |been |now |and )(?:fixed|added|implemented|merged|pushed|committed"
    r"|deployed|opened"
    r"|created|updated|removed|deleted|reverted|released|published|resolved|finished|completed?|done"
    r"|ready|live)",
    r"now \w+s|now (?:\w+ly )?\w+ed|no longer|the fix|fix:",
)
_CAUSE = _cues(
    r"(?:root )?cause[ds]?|culprit|the (?:\w+ )?(?:bug|problem|issue|reason) (?:is|was)"
    r"|^(?:problem|issue|bug)(?=:)",
    r"turn(?:s|ed) out|(?:is|was|it's|that's) (?:\w+ )?because|comes from|due to|found",
)
_ADVICE = _cues(
    r"recommend\w*|I(?:'d| would)|suggest|verdict|conclusion|next steps?|next"
    r"|the (?:best|safest|simplest|most)",
    r"intended|by design|safe to|you (?:can|should|must)|needs? to|^to \w+ [^,]{0,50}(?=,)",
)
_TROUBLE_SECTION = _cues(
    r"caveats?|warnings?|risks?|blockers?|issues?|problems?|failures?|not \w+|remaining|limitations?"
    r"|concerns?|left",
    r"unfinished|todo|follow-ups?|critical|findings?|bugs?|still|outstanding|breaking|gaps?|blocking|must",
)
_VERDICT_SECTION = _cues(
    r"summary|conclusion|verdict|recommendation|result|bottom line|tl;?dr|root cause|fix|answer"
)
_CHOICES = _cues(r"options?|choices?|approaches|alternatives?|ways|either|paths|choose|pick|which")
_PAST = re.compile(r"(?:before|previously|originally|old)\b", re.IGNORECASE)
_CODE_FAILURE = re.compile(r"\berror\b|Error: |\bFAIL|\bfatal\b|\b[1-9]\d* failed|\bpanic")
_REFERS_BACK = re.compile(r"(?:it|this|that|these|those|they|both|then|otherwise)\b", re.IGNORECASE)

_WORTH = {
    Role.QUESTION: 14.0,
    Role.OUTCOME: 12.0,
    Role.TROUBLE: 7.0,
    Role.OPTION: 5.0,
    Role.CHECKS: 5.5,
    Role.CAUSE: 5.0,
    Role.ADVICE: 3.5,
    Role.DETAIL: 1.5,
}
# Each further statement of a role tells less than the one before.
_FADING = {Role.OPTION: 1.0, Role.TROUBLE: 0.7, Role.DETAIL: 0.9, Role.QUESTION: 0.4, Role.CHECKS: 0.25}
_CLOSING_BLOCKS = 2


def appraise(reply: list[Statement]) -> list[tuple[Role, float]]:
    """A role and a worth for each statement; a worth of zero is never shown."""
    roles = [_role(statement) for statement in reply]
    worths = [_WORTH[role] * _emphasis(s, role, reply) for s, role in zip(reply, roles, strict=True)]
    for index, role in _structural_roles(reply).items():
        roles[index], worths[index] = role, _WORTH[role]
    for role in Role:
        ranked = sorted((i for i in range(len(reply)) if roles[i] is role), key=lambda i: -worths[i])
        for rank, index in enumerate(ranked):
            worths[index] *= _FADING.get(role, 0.5) ** rank
    return list(zip(roles, worths, strict=True))


def _role(statement: Statement) -> Role:
    text = statement.text
    if statement.shape is Shape.CODE:
        return Role.TROUBLE if _CODE_FAILURE.search(text) else Role.DETAIL
    claims = _NO_TROUBLE.sub("", text)
    listed = statement.shape is not Shape.PARAGRAPH and not statement.place and not statement.nested
    if _PAST.match(text) or statement.is_question:
        return Role.DETAIL
    if _FAILURE.search(claims) or _CAVEAT.search(claims) or _REQUEST.search(text):
        return Role.TROUBLE
    if listed and _TROUBLE_SECTION.search(statement.section):
        return Role.TROUBLE
    for role, cues in ((Role.CHECKS, _CHECKS), (Role.CAUSE, _CAUSE), (Role.ADVICE, _ADVICE)):
        if cues.search(text):
            return role
    return Role.DETAIL


def _emphasis(statement: Statement, role: Role, reply: list[Statement]) -> float:
    """How much more or less it matters than others of its role, by its form and place."""
    text = statement.text
    if _PLEASANTRY.match(text) or (statement.leads_in and len(text.split()) < 4 and role is not Role.CHECKS):
        return 0.0
    signs = (
        (statement.shape is Shape.CODE, 0.5 if role is Role.TROUBLE else 0.02),
        (statement.shape is Shape.ROW, 0.7 if role is Role.TROUBLE else 0.3),
        (statement.shape is Shape.ITEM, 0.8),
        (statement.nested, 0.5),
        (statement.leads_in, 0.4 if role is Role.DETAIL else 0.8),
        (statement.place > 0, 0.7 if statement.shape is Shape.ITEM else 0.9),
        (statement.is_question, 0.3),
        (statement.block == reply[0].block, 1.3),
        (statement.block == reply[-1].block and statement.shape is Shape.PARAGRAPH, 1.3),
        (bool(statement.stressed), 1.3),
        (bool(_VERDICT_SECTION.search(statement.section)) and not statement.place, 1.3),
        (bool(_REFERS_BACK.match(text)), 0.8),
        (bool(_PAST.match(text)), 0.5),
        (role is Role.DETAIL and bool(_DONE.search(text)), 1.8),
        (role is Role.DETAIL and bool(_NEGATIVE.search(text)), 1.6),
    )
    weight = 1 - 0.1 * statement.block / (reply[-1].block + 1)
    for present, factor in signs:
        weight *= factor if present else 1
    return weight


def _structural_roles(reply: list[Statement]) -> dict[int, Role]:
    """The opening outcome, the closing questions and their options."""
    roles: dict[int, Role] = {}
    for index, statement in enumerate(reply[:6]):
        short = len(statement.text.split()) < 4
        if (
            _PLEASANTRY.match(statement.text)
            or statement.shape is Shape.CODE
            or (statement.leads_in and short)
        ):
            continue
        roles[index] = Role.OUTCOME
        if not short:
            break
    questions = _closing_questions(reply)
    return (
        roles
        | dict.fromkeys(_options(reply, questions), Role.OPTION)
        | dict.fromkeys(questions, Role.QUESTION)
    )


def _closing_questions(reply: list[Statement]) -> list[int]:
    """Questions and requests with little but lists after them."""
    found: list[int] = []
    prose: set[int] = set()
    for index in reversed(range(len(reply))):
        statement = reply[index]
        if len(prose - {statement.block}) >= _CLOSING_BLOCKS:
            break
        asks = statement.is_question or (not prose and not found and _REQUEST.search(statement.text))
        if asks and not _PLEASANTRY.match(statement.text) and statement.shape is not Shape.HEADING:
            found.append(index)
        elif statement.shape is Shape.PARAGRAPH and not statement.leads_in:
            prose.add(statement.block)
    return sorted(found)


def _options(reply: list[Statement], questions: list[int]) -> list[int]:
    """The items of the last list that offers a choice."""
    lists: list[list[int]] = []
    for index, statement in enumerate(reply):
        if statement.shape is Shape.ITEM and not statement.place and not statement.nested:
            if not index or reply[index - 1].shape not in (Shape.ITEM, Shape.CODE):
                lists.append([])
            if lists:
                lists[-1].append(index)
    for items in reversed(lists):
        lead = reply[max(items[0] - 1, 0)]
        asked = items[0] - 1 in questions or re.search(
            r"\b(?:should|would you|do you)\b.*:$", lead.text, re.I
        )
        if 1 < len(items) <= 5 and (asked or _CHOICES.search(lead.text)):
            return items
    return []
