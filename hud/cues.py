"""The words by which agents mark what kind of thing a sentence says."""

import re


def _cues(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(patterns)})(?![\w/-])", re.IGNORECASE)


PLEASANTRY = re.compile(
    r"(?:(?:perfect|great|excellent|awesome|absolutely|sure|ok(?:ay)?|alright|got it|understood|thanks"
    r"|sorry)\b"
    r"[\w ]{0,12}[.!]$|you(?:'re| are) (?:absolutely |totally )?(?:right|correct)"
    r"(?:\W*$|\W+(?:and )?(?:I apologi[sz]e|(?:I'm )?sorry|my (?:mistake|apologies))[\w ]*\W*$)"
    r"|(?:good|great|nice|fair) \w+\W*$"
    r"|(?:now )?I (?:now )?(?:see|understand|have)(?: it"
    r"| (?:the|a) (?:\w+ )?(?:picture|issue|problem))?(?: \w+)?[.!:]$"
    r"|that (?:clarifies|makes sense|helps|explains) ?(?:it)?\W*$"
    r"|here(?:'s| is| are)\b(?!.*\b(?:plan|proposal|draft)\b)|let me (?!know)"
    r"|hope |happy to help|feel free"
    r"|let me know if (?:you (?:have|need)|there|anything)|(?:is there )?anything else|I apologi[sz]e"
    r"|(?:and )?this is the right)",
    re.IGNORECASE,
)
# How the agent worked, rather than what came of it.
NARRATION = re.compile(
    r"I(?:'ve| have)? (?:also |then |first )?(?:looked|(?:re-)?read|checked|traced(?!.* to )"
    r"|investigated|reviewed|dug|went|analy[sz]ed|examined"
    r"|started|began|benchmarked|profiled|searched|compared|explored|took a|spent)\b"
    r"(?!.*(?:[:;]| - |\b(?:but|and (?:it|the|found|there|everything|(?:re)?wrote|made|built"
    r"|(?!looked|checked|traced|reviewed|compared)\w+ed))\b))",
)
REQUEST = _cues(
    r"let me know (?:if you(?:'d)? (?:want|like|prefer)|which|whether|what|when|how|once)"
    r"|tell me (?:which|whether|if|what|when)",
    r"if you(?:'d)? (?:want|like|prefer)[^,.]{0,40},? I|say the word|please \w+|just say|reply with"
    r"|I can [^.]{0,80} if you",
    r"I need (?:you|your|a|the|one)|waiting (?:for|on) you(?:r)?|your (?:call|go-ahead|approval|decision)"
    r"|once you|you(?:'ll| will)? (?:still |also )?(?:need|have) to",
)
FAILURE = _cues(
    r"fail(?:s|ed|ing)?|(?:\d+|one|two|three) (?:\w+ )?failures?|\[FAIL\]|broken?|blocked|blocks"
    r"|blockers?|crash(?:es|ed)|rejected|denied|stuck",
    r"timed out|times out|can(?:no|')t|could(?: no|n')t|unable|(?:was|were)(?: not|n't) able"
    r"|refus(?:es|ed)|missing",
    r"aborted|rolled (?:it )?back|(?:is|are)(?: not|n't) \w+ing|overfit\w*|diverg\w+|leak(?:s|ing)"
    r"|corrupt\w*|conflicts? with|overlaps"
    r"|exceeds|slower|vulnerable|expired|ran out|lost|worse|regress(?:ed|ion)|wrong|accidentally"
    r"|by mistake|(?:does|did)(?: not|n't) (?:work|help|pass|build|compile)",
)
CAVEAT = _cues(
    r"I (?:did|have|do|could)(?: not|n't)|(?:has|have|was|were)(?: not|n't) (?:been|yet)|not (?:yet|been)"
    r"|yet",
    r"(?:not|\w+n't|nothing (?:is|was|has been)) (?:\w+ )?(?:run|tested|verified|pushed|committed|merged"
    r"|deployed|applied|fixed|done|ready|implemented|safe|covered|supported)",
    r"still|remain(?:s|ing)?|pending|untested|unverified|uncommitted|unfinished|unresolved|skipped|flaky"
    r"|caveats?",
    r"pre-?existing|breaking|irreversible|warning|\[!\]|\[not done\]|risk[sy]?|however|^but|manually"
    r"|left (?:\w+ )?(?:alone|as)",
    r"I only|only (?:tested|works|covers)|downtime|be aware|careful|won't|will not|must be|needs? to be"
    r"|requires?|workaround|temporar\w+|trade-?off|downside|deprecated|read-only|catch is",
    # Without the repair, the mishap before it would seem to stand.
    r"I(?:'ve| have)? (?:\w+ )?(?:restored|recovered|reverted|undid|undone) (?:it|them|that)",
)
NO_TROUBLE = _cues(
    r'"\w+"',
    r"(?:no|0|zero|without|none|nothing) (?:\w+ ){0,2}(?:fail\w+|errors?|issues?|warnings?|regressions?"
    r"|problems?|blockers?|breaking|lost|downtime)",
    r"still (?:\w+ )?(?:pass|work|green)\w*|no longer \w+"
    r"|(?:was|were|previously) (?:failing|broken|missing)|: none\b.*",
    r"(?:when|if|on|once|until|that) [^,.]{0,60}?(?:fail|block)\w*"
    r"|(?:the|for|a|of) (?:failing|missing|broken|failed|expired|flaky|skipped)|\(failed",
)
NEGATIVE = re.compile(r"\b(?:not|never|no|nothing|neither)\b|n't\b", re.IGNORECASE)
CHECKS = re.compile(
    r"\b(?:tests?|suite|specs?|checks?|CI|build|lint\w*|typecheck\w*|validation|verification|everything"
    r"|all|\d+)\b.{0,40}?"
    r"\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)|clean)\b",
    re.IGNORECASE,
)
DONE = _cues(
    r"(?:^|I |I've |I have |is |are |been |now |and )(?:also )?(?:fixed|added|implemented|merged|pushed"
    r"|committed|deployed|opened"
    r"|created|updated|removed|deleted|reverted|released|published|resolved|finished|completed?|done"
    r"|ready|live|replaced|changed|switched|moved|rewrote|redesigned)",
    r"now \w+s|now (?:\w+ly )?\w+ed|no longer|the fix|^(?:fix|after|solution)(?=:)"
    r"|(?:dropped|fell|went|down|up) from",
)
CAUSE = _cues(
    r"(?:root )?cause[ds]?|culprit|the (?:\w+ ){0,2}(?:bug|problem|issue|reason|bottleneck|slowdown"
    r"|failure|crash|error|leak|hang) (?:is|was)"
    r"|^(?:problem|issue|bug)(?=:)",
    r"turn(?:s|ed) out|(?:is|was|it's|that's) (?:\w+ )?because|comes? from|due to|found|traced .{1,60} to",
    r"my (?:best )?(?:guess|theory|hunch)|I suspect|(?:which|that) is why",
)
ADVICE = _cues(
    r"recommend\w*|I(?:'d| would)|suggest|alternatively|(?:we|I) could|verdict|conclusion|next steps?|next"
    r"|the (?:best|safest|simplest|most|fastest)|winner|wins",
    r"intended|by design|safe to|you (?:can|should|must)|needs? to|^to \w+ [^,]{0,50}(?=,)|I'll|I will",
)
TROUBLE_SECTION = _cues(
    r"caveats?|warnings?|risks?|blockers?|issues|problems|failures?|not \w+|\w+n't|remain\w*|limitations?"
    r"|concerns?|left",
    r"unfinished|todo|follow-ups?|critical|findings?|bugs|still|outstanding|breaking|gaps?|blocking|must"
    r"|failed|failing|to know|needs?|attention|knowing|watch",
)
VERDICT_SECTION = _cues(
    r"summary|conclusion|verdict|recommendation|results?|bottom line|tl;?dr|root cause|fix|answer"
)
CAUSE_SECTION = _cues(r"(?:root )?cause|diagnosis|the (?:problem|bug|issue)|what (?:happened|went wrong)|why")
MEASUREMENT = re.compile(r"\d ?(?:%|[mun]?s|x|[KMG]i?B|seconds|minutes|hours|days|times)(?!\w)|\$\d")
MINOR_SECTION = _cues(r"nits?|minor|optional|files(?: \w+)?|references?|sources|examples?|usage")
CHOICES = _cues(r"options?|choices?|approaches|alternatives?|ways|either|paths|choose|pick|which")
ASKS = re.compile(r"(?:should|shall|would you|do you|which|want me)\b.*:$", re.IGNORECASE)
NAMED_OPTION = re.compile(r"(?:option|approach) [A-D1-4]\b", re.IGNORECASE)
PAST = re.compile(r"(?:before|previously|originally|old)\b[:,]", re.IGNORECASE)
FAILING_OUTPUT = re.compile(r"^\W*(?:\w+ )?error\b|Error: |\bFAIL|^fatal\b|\b[1-9]\d* failed|^panic")
REFERS_BACK = re.compile(r"(?:but )?(?:it|this|that|these|those|they|both|then|otherwise)\b", re.IGNORECASE)
POINTS_BACK = _cues(r"which|that|it|them|those|either")
# "Accuracy: 91.4% (was 89.7%)", "p99: 310 ms -> 95 ms".
RESULT = re.compile(r"[\w /-]{2,32}: \$?\d.*(?:->|\b(?:was|from|previous\w*|vs|baseline|target)\b).*\d")
# "Branch: fix/login", "Commit: 3fa1c2e".
FIELD = re.compile(r"[\w /]{2,24}: \S+$")
