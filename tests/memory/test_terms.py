import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory import terms
from memory.text import pieces


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("deploying", "Deploys are frozen"),
        ("cafe", "The Café closes"),
        ("ＨＵＤ－４８２", "Ticket HUD-482"),
        ("hud482", "Ticket HUD-482"),
        ("8443", "It is at localhost:8443/health"),
        ("站会", "團隊站會改期"),
        ("猫", "我的猫叫豆豆"),
        ("logs", "日志保留 30 天"),
        ("数据库", "The database is slow"),
    ],
)
def test_a_query_finds_its_text(query, text):
    assert set() < set(terms.query_terms(query)) <= terms.indexed_terms(text)


def test_versions_that_differ_only_in_their_dots_stay_apart():
    assert not terms.identifiers("1.11.1") & terms.indexed_terms("11.1.1")


@given(st.text(min_size=1) | st.text("ab .\n句。", min_size=300, max_size=900))
def test_pieces_lose_nothing(text):
    assert "".join("".join(pieces(text)).split()) == "".join(text.split())
