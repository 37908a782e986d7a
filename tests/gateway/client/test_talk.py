"""`murmux talk` in a terminal, hearing a virtual microphone, against a real gateway."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.gateway import MURMUX, TOKEN, Gateway, start_practice_agents
from tests.support.microphone import VirtualMicrophone
from tests.support.sound import load, plain, silence
from tests.support.tmux import PATIENCE, TmuxServer

needs_pulseaudio = pytest.mark.skipif(
    sys.platform != "linux", reason="PortAudio uses PulseAudio only on Linux"
)
MILK, EGGS = (
    np.concatenate([load(f"speech/{name}.flac"), silence(0.5)]) for name in ("out-of-milk", "wake-phrase")
)


@pytest.fixture(scope="module")
def microphone():
    with VirtualMicrophone() as virtual:
        yield virtual


@pytest.fixture
def gateway(tmux):
    start_practice_agents(tmux, "yams", "life_manager")
    with Gateway(tmux, '[speech]\nmodel = "small"\nthreads = 1\n') as running:
        yield running


@pytest.fixture
def terminal():
    with TmuxServer() as server:
        yield server


def talk(terminal, microphone, url, *options, token=TOKEN, width=140, height=40):
    env = microphone.env | {"MURMUX_URL": url, "MURMUX_TOKEN": token}
    command = ["env", *(f"{name}={value}" for name, value in env.items()), *MURMUX, "talk", *options]
    shell = ("sh", "-c", '"$@"; echo "status $?"; sleep 600', "sh")
    return terminal.window("talk", *shell, *command, width=width, height=height)


def transcripts(gateway):
    return [plain(event["text"]) for event in gateway.events(type="turn.transcribed")]


@needs_pulseaudio
@pytest.mark.whisper
def test_a_note_between_two_taps_is_delivered_even_across_a_restart(terminal, microphone, gateway):
    pane = talk(terminal, microphone, gateway.url)
    terminal.wait_for_text(pane, "no signal")
    terminal.keys(pane, "Space")
    terminal.wait_for_text(pane, "recording")
    with ThreadPoolExecutor() as pool:
        pool.submit(microphone.say, MILK)
        terminal.wait_for_text(pane, "[########")
    terminal.wait_for_text(pane, "milk. ...")
    gateway.kill()
    terminal.wait_for_text(pane, "Reconnecting")
    terminal.keys(pane, "Space")
    gateway.start()
    terminal.wait_for_text(pane, "life_manager: now done")
    assert transcripts(gateway) == ["were out of milk"]
    terminal.keys(pane, "q")
    terminal.wait_for_text(pane, "status 0")
    assert "acknowledge" not in terminal.screen(pane)


@needs_pulseaudio
@pytest.mark.whisper
def test_hands_free_acts_only_on_what_is_meant_for_it(terminal, microphone, gateway):
    pane = talk(terminal, microphone, gateway.url, "--hands-free")
    terminal.wait_for_text(pane, "no signal")
    microphone.say(MILK)
    terminal.wait_for_text(pane, "Not for murmux: We're out of milk")
    microphone.say(EGGS)
    terminal.wait_for_text(pane, "life_manager: now done")
    assert transcripts(gateway) == ["hey computer add eggs to the list"]
    terminal.keys(pane, "C-c")


@needs_pulseaudio
def test_a_wrong_token_a_wrong_microphone_and_no_gateway_are_explained(terminal, microphone, tmux):
    with Gateway(tmux) as gateway:
        terminal.wait_for_text(talk(terminal, microphone, gateway.url, token="wrong"), "token")
    terminal.wait_for_text(talk(terminal, microphone, gateway.url), "no gateway answers")
    terminal.wait_for_text(talk(terminal, microphone, gateway.url, "--microphone", "nope"), "talk --list")
    terminal.wait_for_text(talk(terminal, microphone, gateway.url, "--list"), "default")


def test_without_portaudio_there_is_a_hint_and_the_rest_works():
    def murmux(*args):
        hide = "import ctypes.util, runpy; ctypes.util.find_library = lambda name: None"
        run = "runpy.run_module('gateway', run_name='__main__')"
        command = [sys.executable, "-c", f"{hide}; import platform; platform.system = lambda: 'Linux'; {run}"]
        return subprocess.run([*command, *args], capture_output=True, text=True, timeout=PATIENCE)

    refused = murmux("talk")
    assert refused.returncode == 1
    assert "apt install libportaudio2" in refused.stderr
    assert "--hands-free" in murmux("talk", "--help").stdout
