"""The few lines of an agent's running output that are worth an interruption."""

import re
from collections.abc import Sequence

from msgspec import Struct

from hud.folding import without_escapes


class Finding(Struct, frozen=True):
    """`line` is an index into the lines given; `text` is that line's words, not yet folded."""

    line: int
    text: str
    failure: bool


def _any_of(*patterns: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(patterns), flags)


_BULLET = re.compile(r"^(?:[\s●⏺•✦⎿└├│┃╰■]|[-*] )+")
_TOOL_CALL = _any_of(
    r"^[A-Z]\w+(?: [A-Z]\w+)?\(",
    r"^[\w.:-]+ ?(?:- \w+ )?\(MCP\)",
    r"^(?:\$|>|❯|›|→|←|✱|#|//|/\*|\+|@@|diff --git|commit [0-9a-f]{7}|[0-9a-f]{7,12} )",
    r"^(?:Ran|Running|Read|Reading|Search(?:ed|ing)?|Explor(?:ed|ing)|Edit(?:ed|ing)?|List(?:ed|ing)?|Wrote"
    r"|Writing|Grep|Glob|Shell|ReadFile|WriteFile|Called|Fetch(?:ed|ing)?) (?!into|the |all |it )",
    r"^Found \d+ (?:files?|lines?|match(?:es)?|results?)\b",
    r"^(?:[☐☒☑□◻◼✓✔√]|\[[ x]\]|ok\b|PASS)",
    r"\bPASSED\b|\.\.\. ok$",
)
# What these print is the content of files, whatever it says.
_SHOWS_FILES = re.compile(
    r"(?:Read|ReadFile|Write|WriteFile|Update|Edit|Search|Grep|Glob)\(|(?:Edited|Added|Explored)\b"
    r"|(?:Bash\(|Ran |\$ )(?:cat|sed|nl|head|rg|grep|git (?:diff|show|log|grep|blame))\b(?!.*\.log\b)"
)
_SOURCE = _any_of(
    r"^[\w.]+: (?:[\w.]+|\".*\"),$|^[\w.]+\(['\"]|^\w+, ['\"]|\S  # ",
    r"^\d+(?:\s*[|→]|\s+[-+]|:(?!\d\d)|\s\s|\t)",
    r"^\S+\.\w+[:-]\d+[:-](?!(?:\d+:)? (?:fatal )?error)",
    r"^(?:def|class|import|from|return|raise|throw|except|catch|try|if|elif|else|for|while|with|const|let"
    r"|var|func"
    r"|fn|pub|async|await|export|assert|case|echo|it|test|expect)\b(?! result:)",
    r"^[\w.\[\]]+ ?(?::=|[-+|]?=) ?\S|^[\w.!]+\(.*[),;]$|^[\"'`}{)<]|^(?![\w.]*Error: ).*[{;]$",
    r"^(?:error|err|failed|errors): [\w.\[\]| ]{1,24}(?:,| = .*)$"
    r"|^(?:error|err): (?:str|string|bool|Error|None)$",
)
_HARMLESS = _any_of(
    r"\b(?:0|no|zero|without|not? any)(?: \w+){0,2}? (?:fail\w*|errors?|issues?|problems?|bugs?"
    r"|vulnerabilit\w+"
    r"|regressions?|conflicts?|leaks?|crash\w*)(?: or \w+)?",
    r"\b(?:fail\w*|errors?)\s*[:=]\s*0\b",
    r"\b(?:no longer|not|never|nothing|none)(?: \w+){0,2}? (?:fail|crash|broke|break|time)\w*",
    r"n't (?:fail|crash|break)\w*|\bexpected (?:to fail|failures?)|\bfail\w* as expected|\bxfail\w*",
    r"\b(?:if|when|whenever|where|whether|in case|unless)\b[^,.;]*"
    r"|\bfailing \w+ (?:now pass|(?:is|are) (?:now )?fixed)",
    r"\b(?:previously|formerly) failing|\bw(?:as|ere) failing",
    flags=re.IGNORECASE,
)
_FAILING_OUTPUT = _any_of(
    r"^(?:--- )?(?:FAIL(?:ED|URE)?|ERROR|FATAL|CRITICAL|PANIC)\b|^not ok \d|^[✗✘✕×❌✖] ?\S|\bFAILED\b",
    r"^(?:E +)?(?:Uncaught )?[\w.]*(?:Error|Exception)(?: \[\w+\])?: \S|^E +assert |^Exception in thread",
    r"^(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?: \S|^npm (?:ERR!|error) \w|^make(?:\[\d+\])?: \*\*\*",
    r"^\S+[:)] (?:- )?(?:fatal )?error\b|^(?:\[?[\d:.,TZ/-]+\]? ){0,2}\[?(?:ERROR|FATAL|CRITICAL)\b",
    r"\b[1-9]\d* (?:(?:tests?|checks?|specs?|examples?|suites?) )?(?:failed|failing|failures?"
    r"|errors?)\b(?! [a-z]+ing)",
    r"(?i:\b(?:failures|errors|failed): [1-9]|\bexit(?:ed with)? (?:code|status):? [1-9]"
    r"|\bbuild fail(?:ed|ure))",
    r"(?i:segmentation fault|core dumped|out of memory|no space left|permission denied|connection refused"
    r"|command not found|no such file or directory)|panicked at|^CONFLICT \(|\[rejected\]|^Killed$|OOMKilled",
)
_PLAN = re.compile(
    r"^(?:(?:ok(?:ay)?|now|next|first|then|good|great),? )*(?:let me|let's"
    r"|I(?:'ll| will| need to| want to|'m going to"
    r"| am going to| should)|(?:I'm |I am )?(?:now )?(?!missing|nothing|something"
    r"|everything)\w+ing (?:the|a|an|for"
    r"|at|into|whether|if|why|that|this|it)\b(?!.* (?:failed|fails|shows|revealed))|if|when|in case|to "
    r"|add(?:ed)?"
    r"|fix(?:ed)?|updated?|handled?)\b",
    re.IGNORECASE,
)
_FAILING_PROSE = _any_of(
    r"\b(?:is|are|still|now|keeps?|started) (?:failing|crashing|broken|timing out|hanging|red|down"
    r"|unreachable)\b",
    r"(?<![.'])(?<!\bthe )(?<!\ba )(?<!\bfor )(?<!\bon )(?<!\bof )\b(?:failed|fails|crashed|crashes"
    r"|timed out"
    r"|segfault(?:s|ed))\b",
    r"\b(?:tests?|checks?|builds?|still) fail\b|\bran (?:into|out of)\b",
    r"\b(?:couldn't|could not|can't|cannot|unable to) (?:connect|reach|find|open|access|install|build"
    r"|push|resolve"
    r"|reproduce|start|run|load|import|authenticate)\b",
    r"\b(?:doesn't|does not|didn't|did not|won't|don't|do not) (?:compile|build|pass|start|work)\b",
    flags=re.IGNORECASE,
)
_DISCOVERY = _any_of(
    r"\broot cause(?: is| was|:)|\bthe (?:real |actual |underlying )?(?:bug|problem|issue|cause|culprit|leak)"
    r"(?: here)? (?:is|was|comes from|lies)\b",
    r"\bfound (?:it\b|(?:the|an?|another|\w+) (?:\w+ ){0,2}(?:bugs?|cause|culprit|problems?|issues?"
    r"|leaks?|race"
    r"|regressions?|deadlock|mismatch|vulnerabilit\w+))",
    r"\b(?:turns out|I (?:found|noticed|discovered) that|I see the (?:bug|problem|issue)"
    r"|(?:is|was|are) caused by"
    r"|that explains|th(?:at|is)(?:'s| is) why)\b",
    r"\bthere(?:'s| is) an? (?:\w+ )?(?:bug|race|deadlock|leak|regression|mismatch|off-by-one)\b",
    flags=re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) +(?=[A-Z])")
_LONGEST_LINE = 600
_SHORTEST_FINDING = 5


def notable(lines: Sequence[str]) -> list[Finding]:
    """Failures and discoveries, in order, each wording once."""
    found: dict[str, Finding] = {}
    in_code = in_file = False
    for number, line in enumerate(lines):
        text = _BULLET.sub("", without_escapes(line[:_LONGEST_LINE])).rstrip(" │┃\t\n")
        if text.startswith("```"):
            in_code = not in_code
        if line[:1].strip() and line[0] not in "⎿└│":
            in_file = _SHOWS_FILES.match(text) is not None and not text.endswith(".")
        elif in_file and not text.startswith("Error"):
            continue
        if text in found or _TOOL_CALL.search(text) or _SOURCE.search(text):
            continue
        failure = _judge(text.replace("’", "'"), in_code)
        if failure is not None:
            found[text] = Finding(number, text, failure)
    return list(found.values())


def _judge(text: str, in_code: bool) -> bool | None:
    """True for a failure, False for a discovery, None for anything else."""
    statements = [part for part in _SENTENCE_BREAK.split(text) if not _PLAN.match(part) and part[-1:] != "?"]
    claims = _HARMLESS.sub("", " ".join(statements))
    if _FAILING_OUTPUT.search(claims) or (not in_code and _FAILING_PROSE.search(claims)):
        return True
    if not in_code and _DISCOVERY.search(claims) and len(claims.split()) >= _SHORTEST_FINDING:
        return False
    return None
