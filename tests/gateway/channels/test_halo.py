"""The bridge and its Lua program, in Brilliant Labs' emulator."""

import asyncio
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from click.testing import CliRunner
from halo_emulator import EmulatorBrilliantMsg, HaloEmulator
from halo_emulator.display import DisplayBuffer
from msgspec.structs import asdict

from gateway.base.errors import Unauthorized
from gateway.cli import halo
from gateway.client.halo import bridge
from gateway.client.http import Connection
from gateway.demo.fleet import RECORDING
from gateway.speech.audio import to_pcm
from tests.support.sound import load, samples_of
from tests.support.tmux import PATIENCE, wait_for
from tests.support.wire import Wire

pytestmark = [pytest.mark.agents, pytest.mark.whisper]


def lit(image):
    return np.array(image.convert("L")) > 0


def pixels_of(screen):
    display = DisplayBuffer()
    for row, line in enumerate(screen["lines"]):
        display.text(line, 41, 43 + 12 * row)
    display.text(screen["status"], 41, 205)
    return lit(display.get_image())


class Wearer:
    def __init__(self, wire):
        self.wire = wire
        self.reports = []
        self.emulators = []
        self.out_of_range = False

    def new_radio(self):
        self.emulators.append(HaloEmulator(print_handler=self.reports.append))
        radio = EmulatorBrilliantMsg(self.emulators[-1])
        radio.is_connected = lambda: not self.out_of_range
        return radio

    @property
    def glasses(self):
        return self.emulators[-1]

    def shows(self, screen):
        return self.emulators and np.array_equal(lit(self.glasses.get_framebuffer()), pixels_of(screen))

    def see(self, words="", status=""):
        """The gateway's screen with these words, once the display has exactly its pixels."""
        wait_for(lambda: self.shows(self.wire.showing(words, status)), lambda: f"{words!r} {self.reports}")
        return self.wire.latest()

    def press(self, button, words):
        before = self.wire.latest()["view"]
        button()
        wait_for(lambda: self.wire.latest()["view"] != before, self.wire.latest)
        return self.see(words)

    def speak(self, samples):
        self.glasses.inject_microphone_data(to_pcm(samples))
        self.glasses.inject_button_single()
        self.glasses.inject_button_single()


@contextmanager
def wearing(desk, token=None):
    with Wire(desk.gateway) as wire:
        wearer, loop = Wearer(wire), asyncio.new_event_loop()
        running = loop.create_task(
            bridge.bridge(
                wearer.new_radio, None, Connection(wire.url, token or desk.token()), wearer.reports.append
            )
        )
        thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([running])])
        thread.start()
        try:
            wearer.see(status="click: talk")
            yield wearer
        finally:
            loop.call_soon_threadsafe(running.cancel)
            thread.join(PATIENCE)
            loop.close()
            for emulator in wearer.emulators:
                emulator.__exit__()
        assert running.cancelled() and not any(emulator.get_error() for emulator in wearer.emulators)


def test_click_speak_click_page_through_a_command_and_approve_it(desk):
    step, made = desk.command(words=24)
    desk.model.script(step, "All 42 tests pass.")
    with wearing(desk) as wearer:
        glasses = wearer.glasses
        wearer.speak(samples_of(RECORDING.read_bytes()))

        screen = wearer.see("yams: waiting for your input")
        assert screen["status"] == f"1/{screen['pages']} 2 clicks: more"
        wearer.press(glasses.inject_button_double, "")
        assert wearer.press(lambda: glasses.inject_imu_tap("double"), "yams: waiting")["page"] == 1
        while not screen["menu"]:
            screen = wearer.press(glasses.inject_button_double, "")
        wearer.press(glasses.inject_button_double, "> 1. Yes")
        assert not made.exists()
        wearer.press(glasses.inject_button_single, "All 42 tests pass.")
        assert made.exists()

        wearer.press(glasses.inject_button_long, "3 agents")


def test_a_full_screen_is_inside_the_round_display():
    rows, columns = np.nonzero(pixels_of({"lines": ["W_|g" * 5 + "WW"] * 13, "status": "g" * 20 + "Wg"}))
    assert np.hypot(rows - 127.5, columns - 127.5).max() <= 128


def test_both_links_come_back_and_a_note_spoken_meanwhile_arrives_once(desk, monkeypatch):
    monkeypatch.setattr(bridge, "RETRY_SECONDS", 0.1)
    before = len(desk.gateway.get("/api/turns", limit=500))
    offline = ["Connecting to the", "gateway..."]
    with wearing(desk) as wearer:
        wearer.wire.cut()
        wait_for(lambda: wearer.shows({"lines": offline, "status": "click: talk"}))
        wearer.speak(load("speech/out-of-milk.flac"))
        wait_for(lambda: wearer.shows({"lines": [*offline, "Notes to send: 1"], "status": "click: talk"}))

        wearer.out_of_range = True
        wait_for(lambda: len(wearer.emulators) > 1)
        wearer.out_of_range, wearer.wire.up = False, True

        wearer.see("life_manager: now done")
    turns = desk.gateway.get("/api/turns", limit=500)
    assert len(turns) == before + 1 and "milk" in turns[0]["transcript"]


def test_a_recording_that_nobody_ends_is_sent_only_on_request(desk, monkeypatch):
    samples = load("speech/out-of-milk.flac")
    monkeypatch.setattr(bridge, "LONGEST_BYTES", 2 * len(samples))
    latest = desk.gateway.get("/api/turns", limit=1)
    with wearing(desk) as wearer:
        wearer.glasses.inject_microphone_data(to_pcm(samples))
        wearer.glasses.inject_button_single()
        wait_for(lambda: wearer.shows(asdict(bridge.OVERLONG.frame)))
        assert desk.gateway.get("/api/turns", limit=1) == latest

        wearer.glasses.inject_button_single()

        assert "milk" in " ".join(wearer.see("life_manager: now done")["lines"])


async def test_a_wrong_token_ends_the_bridge(desk):
    with HaloEmulator() as emulator, pytest.raises(Unauthorized, match="refused the bridge"):
        await bridge.bridge(
            lambda: EmulatorBrilliantMsg(emulator), None, Connection(desk.gateway.url, "wrong"), print
        )


def test_the_command_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "brilliant_msg", None)
    assert "'.[halo]'" in CliRunner().invoke(halo.command).output
