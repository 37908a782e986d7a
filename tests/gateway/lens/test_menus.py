from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import hud
from gateway.channels.gestures import above_status
from gateway.lens import menus
from gateway.protocol.records import PromptInfo
from relay import Agent, State

HALO = above_status(hud.PROFILES["halo"])
profiles = st.sampled_from([above_status(profile) for profile in hud.PROFILES.values()])
texts = st.text(min_size=1, max_size=120).filter(lambda text: hud.fold(text).strip()) | st.builds(
    str.__mul__, st.sampled_from("iW`"), st.integers(1, 1500)
)


def agent(name, state):
    return Agent(name=name, kind="claude", pane=name, state=state)


def prompt(*options, kind="permission", detail=""):
    return PromptInfo(id="1", kind=kind, question="Proceed?", detail=detail, options=options)


@given(profiles, st.lists(texts, min_size=1, max_size=30), texts, st.integers(0, 30))
def test_any_menu_fits_its_display_with_the_cursor_in_view(profile, options, detail, step):
    lines = menus.draw(menus.answer_menu("yams", prompt(*options, detail=detail)).moved(step), profile)

    assert len(lines) <= profile.lines
    assert all(profile.measure(line) <= profile.width for line in lines)
    assert len("\n".join(lines)) <= (profile.max_bytes or 10**6)
    assert any(line.startswith(menus.CURSOR) for line in lines)
    assert not set("".join(lines)) & set(profile.stand_ins)


@given(profiles, st.text(max_size=400))
def test_the_end_of_a_transcript_fits_one_line(profile, words):
    assert menus.fits(menus.tail("Listening: ", words, profile), profile)


def test_only_the_option_under_the_cursor_is_spelt_out():
    menu = menus.answer_menu("yams", prompt("Yes", "Yes, and do not ask again for git commands", "No"))

    assert menus.draw(menu, HALO) == [
        "yams: Proceed?",
        "> Not now",
        "  1. Yes",
        "  2. Yes, and do no...",
        "  3. No",
    ]
    assert menus.draw(menu.moved(2), HALO)[3:6] == [
        "> 2. Yes, and do not",
        "     ask again for git",
        "     commands",
    ]


def test_ticks_are_drawn_and_sent_in_order():
    menu = menus.answer_menu("yams", prompt("Red", "Blue", "Green", kind="multiple"))
    menu = menu.moved(3).toggled().moved(-2).toggled().moved(3)

    assert menus.draw(menu, HALO)[2:5] == ["  [x] 1. Red", "  [ ] 2. Blue", "  [x] 3. Green"]
    assert menu.choice() == ("Red", "Green")


def test_the_fleet_puts_the_waiting_first_and_then_keeps_its_order():
    docs, yams = agent("docs", State.IDLE), agent("yams", State.WAITING)
    opened = menus.fleet_menu([docs, yams], ["box: unreachable"]).moved(1)
    later = menus.fleet_menu([agent("api", State.WAITING), replace(docs, state=State.WAITING)], [], opened)

    assert menus.draw(opened, HALO)[:4] == [
        "2 agents, 1 waiting",
        "box: unreachable",
        "  Back",
        "> yams: waiting",
    ]
    assert menus.draw(later, HALO)[2:] == ["> yams: gone", "  docs: waiting", "  api: waiting"]
