"""The system's Chromium under Playwright, with a file for a microphone."""

import shutil
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect, sync_playwright

from gateway.speech.audio import RATE, decode, to_wav
from tests.support.tmux import PATIENCE, wait_for

PHONE = {"width": 390, "height": 844}
ON_MACOS = "/Applications/Chromium.app/Contents/MacOS/Chromium"
# Chromium can lose the first tenth of a second of its file.
LEAD_SECONDS = 0.4

# Seconds of audio that the page's worklet has handed over, to hold the button by the audio's own clock.
COUNT_AUDIO = """
if (window.AudioWorkletNode) window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(context, ...rest) {
    super(context, ...rest);
    window.secondsHeard = 0;
    this.port.addEventListener("message", ({ data }) => {
      window.secondsHeard += (data?.byteLength ?? 0) / 2 / context.sampleRate;
    });
  }
};
"""


class Browser:
    def __init__(self, chromium, microphone):
        self.chromium = chromium
        self.microphone = microphone

    @contextmanager
    def page(self, **options):
        """A page in a fresh profile. A script error or a breach of the page's policy fails the test."""
        context = self.chromium.new_context(**{"viewport": PHONE} | options)
        context.set_default_timeout(1000 * PATIENCE)
        context.add_init_script(COUNT_AUDIO)
        faults = []
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        try:
            yield context.new_page()
        finally:
            context.close()
            print(*faults, sep="\n")
        assert not faults

    def load_microphone(self, recording):
        """Chromium plays the file from its start each time a page opens the microphone."""
        samples = decode(recording.read_bytes(), max_seconds=600, max_bytes=2**26)
        padded = np.concatenate([np.zeros(int(LEAD_SECONDS * RATE)), samples])
        self.microphone.write_bytes(to_wav((padded * 32767).astype("<i2").tobytes()))
        return len(padded) / RATE


@contextmanager
def browser(folder):
    program = shutil.which("chromium") or shutil.which(ON_MACOS)
    assert program, "Chromium is not installed: run `make test-tools`"
    microphone = folder / "microphone.wav"
    switches = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
        "--no-proxy-server",
        "--disable-gpu",
        # A name for loopback that is not a secure context. No other name resolves.
        "--host-resolver-rules=MAP gateway.internal 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=switches)
        try:
            yield Browser(chromium, microphone)
        finally:
            chromium.close()


def until(page, expression):
    """`wait_for_function` evaluates a string in the page, which the page's policy forbids."""
    return wait_for(lambda: page.evaluate(expression), expression)
