"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page
    for pattern in ("*.md", "docs/**/*.md", "config/**/*.md", "tests/**/*.md")
    for page in ROOT.glob(pattern)
)


def html_of(page):
    return MarkdownIt().enable("table").render(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them: a repeated heading gets a number."""
    seen = Counter()
    for heading in re.findall(r"<h\d>(.*?)</h\d>", html_of(page), re.DOTALL):
        anchor = re.sub(r"<[^>]+>|&\w+;|[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(page):
    for link in re.findall(r'<(?:a|img) [^>]*?(?:href|src)="([^"]*)"', html_of(page)):
        address = urlsplit(link)
        if address.scheme:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        if not target.exists() or (address.fragment and unquote(address.fragment) not in anchors_of(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        '# Say "yes" on `/ws`\n\n## Twice\n\n## Twice\n\n```\n# code\n[in code](none.md)\n```\n\n'
        "[a](#say-yes-on-ws) [b](page.md#twice-1) [c](https://example.org/x.md) [d](#code) [e](gone.md)\n\n"
        '<img src="gone.png">\n\n| Table |\n|---|\n| [f](page.md#twice-2) |\n',
        encoding="utf-8",
    )
    assert list(broken_links(page)) == ["#code", "gone.md", "gone.png", "page.md#twice-2"]
