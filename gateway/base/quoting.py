"""One party's words inside another's message. Pure."""

import json
import re

# Agents read `@path` as an order to attach that file, and ask no permission for it.
_MENTION = re.compile(r"(?<!\w)@(?=\S)")


def quoted(text: str, *, trusted: bool = False) -> str:
    r"""One line that cannot end its own quotation.

    >>> print(quoted('say "hi"\nto @notes.txt'))
    "say \"hi\"\nto \u0040notes.txt"
    """
    lines = (json.dumps(line, ensure_ascii=False)[1:-1] for line in text.replace("\t", " ").split("\n"))
    return '"' + r"\n".join(line if trusted else _MENTION.sub(r"\\u0040", line) for line in lines) + '"'
