import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hud import HudError, cap, fold, plain, summarise

DRAWABLE = re.compile(r"[ -~\n]*")
ANY_TEXT = st.text(st.characters(exclude_categories=()))


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("x ≠ 0", "x != 0"),
        ("x =\u0338 0", "x != 0"),
        ("a ∉ S, b ≰ c", "a not in S, b not <= c"),
        ("✗ tests ✓ lint", "[FAIL] tests [ok] lint"),
        ("⚠️ careful", "[!] careful"),
        ("10² and 10⁻³, H₂O", "10^2 and 10^-3, H_2O"),
        ("1½ hours", "1 1/2 hours"),
        ("−5 ± 2°C", "-5 +/- 2 deg C"),
        ("12 μs, Δ of 3", "12 us, delta of 3"),
        ("“café” — naïve…", '"cafe" - naive...'),
        ("Тесты прошли", "Testy proshli"),
        ("a\r\n\tb", "a\n    b"),
        ("测试通过", "[Chinese: Ce Shi Tong Guo]"),
        ("rm -rf 数据/旧", "rm -rf [Chinese: Shu Ju]/[Jiu]"),
    ],
)
def test_meaning_survives(text, folded):
    assert fold(text) == folded


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("ls\x1b[2Krm", "ls^[[2Krm"),
        ("rm -rf x\rls", "rm -rf x^Mls"),
        ("cat \u202etxt.sh", "cat <U+202E>txt.sh"),
        ("rm a\u200bb", "rm a<U+200B>b"),
        ("curl gіthub.com", "curl g<U+0456>thub.com"),
    ],
)
def test_nothing_in_a_command_is_hidden(command, shown):
    assert fold(command) == shown


@pytest.mark.parametrize("shorten", [fold, plain, summarise, lambda text: cap(text, 300)])
@pytest.mark.parametrize(
    "text", ["__init__.py", "2*3*4", "rm *.py *.pyc", "a_b_c", "<script>", "src/**/*.ts"]
)
def test_code_is_not_taken_for_markup(shorten, text):
    assert text in shorten(f"Look at {text} now.")


@given(ANY_TEXT)
def test_any_text_folds_to_ascii_and_is_not_blank(text):
    folded = fold(text)
    assert DRAWABLE.fullmatch(folded)
    assert folded.strip() or not text.strip()


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126)), st.sampled_from("é→\x1b测"))
def test_ascii_is_never_changed(text, other):
    assert fold(f"{text} {other}").startswith(text)


@pytest.mark.parametrize(
    ("text", "limit", "capped"),
    [
        ("short\n  text", 20, "short text"),
        ("one two three four five", 16, "one two three..."),
        ("x" * 50, 10, "xxxxxxx..."),
        ("The migration of the orders table is not safe", 32, "The migration of... is not safe"),
        ("Lint is clean now. The deploy worked, or rather it did not.", 36, "Lint is clean now..."),
    ],
)
def test_cap(text, limit, capped):
    assert cap(text, limit) == capped


@pytest.mark.parametrize("negation", ["is not", "isn't", "is never", "cannot be"])
def test_no_length_drops_the_negation(negation):
    text = f"Safe to run on production is what this migration {negation} today."
    for limit in range(1, len(text)):
        capped = cap(text, limit)
        assert "Safe" not in capped or re.search("not|n't|never", capped), capped


@given(
    ANY_TEXT | st.lists(st.sampled_from(["not", "a", "word", "end.", "x" * 30])).map(" ".join),
    st.integers(1, 80),
)
def test_cap_is_one_line_within_its_limit(text, limit):
    capped = cap(text, limit)
    assert re.fullmatch(r"[ -~]*", capped)
    assert len(capped) <= limit
    assert capped or not text.strip()


@pytest.mark.parametrize("shorten", [cap, summarise])
def test_a_limit_of_nothing_is_an_error(shorten):
    with pytest.raises(HudError, match="at least 1"):
        shorten("text", 0)
