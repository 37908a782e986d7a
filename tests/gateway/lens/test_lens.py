from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hud
from gateway.lens.cards import Card, Rank, digest, prompt_card
from gateway.lens.consent import Proof, Seen
from gateway.lens.lens import Lens
from gateway.lens.pages import line_pages, screen_pages
from gateway.protocol.records import PromptInfo

LONG_COMMAND = "\n".join(f"rm -rf build/step{number}" for number in range(12))


def prompt(agent, detail="make clean"):
    info = PromptInfo(
        id=f"{agent}-1", kind="permission", question="Proceed?", detail=detail, options=("Yes", "No")
    )
    return prompt_card(agent, info)


def done(agent, words="Fixed.", **fields):
    return Card(rank=Rank.DONE, text=f"{agent}: now done. it said: {words}", agent=agent, **fields)


@pytest.fixture
def lens():
    return Lens(partial(screen_pages, profile=hud.PROFILES["g1"]))


def draw(lens, now):
    lens.tick(now)
    if page := lens.page:
        lens.seen_pages.sent(page.card, now)
        lens.seen_pages.drawn(page, now, reported=True)
    return " ".join(lens.screen().lines)


def seen(lens, now):
    about = lens.about(now)
    return lens.seen_pages.seen(about.question, now, Proof.CARD) if about.shown else Seen.NOTHING


def test_waiting_outranks_error_which_outranks_done(lens):
    lens.hold()
    lens.offer(done("docs"), 0)
    lens.offer(Card(rank=Rank.ERROR, text="api: error: limit", agent="api"), 0)
    lens.offer(prompt("yams"), 0)
    lens.release(0)
    order = [lens.front.agent]

    lens.withdraw(lambda card: card.agent == "yams", 1)
    for now in (20, 40):
        lens.tick(now)
        order.append(lens.front.agent)

    assert order == ["yams", "api", "docs"]


def test_a_prompt_stays_until_it_is_answered_however_much_else_happens(lens):
    lens.offer(prompt("yams"), 0)
    lens.offer(prompt("docs"), 1)
    lens.offer(done("api"), 2)

    assert draw(lens, 500).startswith("yams: waiting for your input")


def test_the_answer_to_ones_own_note_gets_a_look_in_and_then_the_prompt_returns(lens):
    lens.offer(prompt("yams"), 0)
    lens.offer(done("docs", turn="t"), 1)

    assert [draw(lens, now)[:4] for now in (2, 20, 40)] == ["yams", "docs", "yams"]


def test_nothing_moves_while_the_wearer_speaks(lens):
    lens.offer(done("docs", "Commit it?", asks=True), 0)
    lens.hold()
    lens.offer(prompt("yams"), 30)

    assert draw(lens, 60).startswith("docs")
    lens.release(61)
    assert draw(lens, 61).startswith("yams")


def test_nothing_moves_while_the_wearer_reads_page_two(lens):
    lens.show(done("docs", "word " * 200), 0)
    lens.turn_page(1, 20)
    lens.offer(prompt("yams"), 25)
    lens.tick(50)

    assert (lens.front.agent, lens.screen().page) == ("docs", 2)


def test_a_prompt_is_read_only_when_each_page_of_its_command_was_shown(lens):
    lens.offer(prompt("yams", LONG_COMMAND), 0)
    assert seen(lens, 0) == Seen.NAMED
    page = draw(lens, 0)

    while "step11" not in page:
        assert seen(lens, 9) == Seen.HEADLINE
        lens.turn_page(1, 1)
        page = draw(lens, 1)

    assert seen(lens, 9) >= Seen.WHOLE


def test_a_reader_keeps_their_place_through_a_remark_and_through_another_card(lens):
    lens.offer(prompt("yams", "\n".join([LONG_COMMAND] * 3)), 0)
    for _ in range(2):
        draw(lens, 0)
        lens.turn_page(1, 0)
    third = draw(lens, 0)

    lens.remark("yams: not yet", 1)
    assert [draw(lens, now) for now in (1, 9)] == ["yams: not yet", third]
    lens.show(done("docs"), 10)
    assert [draw(lens, now) for now in (10, 20)] == [done("docs").text, third]
    lens.turn_to(-1, 21)
    lens.remark("yams: not yet", 21)
    lens.turn_page(1, 22)
    assert lens.screen().page == 4


def test_pages_that_were_skipped_before_the_device_drew_them_do_not_count(lens):
    lens.offer(prompt("yams", LONG_COMMAND), 0)
    draw(lens, 0)
    while lens.screen().page < lens.screen().pages:
        lens.turn_page(1, 1)
    draw(lens, 1)

    assert seen(lens, 9) < Seen.WHOLE


def test_jumping_to_the_last_page_does_not_read_a_command(lens):
    lens.offer(prompt("yams", LONG_COMMAND), 0)
    draw(lens, 0)
    pages = lens.screen().pages

    assert not lens.turn_to(pages + 1, 1) and not lens.turn_to(0, 1)
    assert lens.turn_to(-1, 1) and lens.screen().page == pages
    draw(lens, 1)
    assert seen(lens, 9) < Seen.WHOLE


def test_a_yes_meant_for_a_question_cannot_approve_the_prompt_that_just_replaced_it(lens):
    lens.offer(done("docs", "Commit it?", asks=True), 0)
    draw(lens, 0)
    lens.offer(prompt("yams"), 10)
    draw(lens, 10)

    assert (seen(lens, 10.3), seen(lens, 12)) == (Seen.NOTHING, Seen.ALL)


def test_a_closed_prompt_remains_the_target_so_that_a_late_answer_is_refused(lens):
    lens.offer(prompt("yams"), 0)
    lens.withdraw(lambda card: card.agent == "yams", 5)

    assert draw(lens, 5) == "yams: that prompt is closed"
    assert (lens.about(6).question, seen(lens, 6)) == ("yams-1", Seen.NOTHING)


def test_progress_does_not_push_a_question_off_the_lens_and_is_dropped_once_done(lens):
    lens.offer(done("docs", "Commit it?", asks=True), 0)
    lens.offer(Card(rank=Rank.NOTICE, text="yams: still thinking", agent="yams"), 10)
    assert draw(lens, 30).startswith("docs")

    lens.offer(done("yams"), 31)
    assert [draw(lens, now) for now in (31, 55)] == [done("yams").text] * 2


def test_more_and_back_go_on_to_the_next_card_and_return(lens):
    lens.offer(done("docs"), 0)
    lens.offer(done("api"), 0)

    assert lens.turn_page(1, 1) and lens.front.agent == "api"
    assert not lens.turn_page(1, 1)
    assert lens.turn_page(-1, 1) and lens.front.agent == "docs"


def test_a_digest_puts_blocked_agents_first_and_cannot_be_approved(lens):
    lens.show(digest([done("docs"), prompt("yams"), done("api"), prompt("para")]), 0)

    first_page = draw(lens, 0)

    assert first_page.startswith("yams: waiting for your input: Proceed? make clean para: waiting")
    assert seen(lens, 5) == Seen.NOTHING


@given(st.text(max_size=600), st.text(max_size=600), st.integers(40, 300))
def test_one_line_pages_fit_the_cap_and_lose_nothing_of_a_command(question, detail, limit):
    card = prompt_card("yams", PromptInfo(id="p", kind="permission", question=question, detail=detail))

    lines = [line for (line,) in line_pages(card, limit).pages]

    assert all(len(line) <= limit and line.isascii() and line.isprintable() for line in lines)
    words = "".join(line.rpartition(" (")[0] if len(lines) > 1 else line for line in lines).replace(" ", "")
    shown = iter(words)
    assert all(glyph in shown for glyph in detail if "!" <= glyph <= "~")
