"""Recordings, noises and ways to play them, for the speech tests and benchmarks."""

import asyncio
import io
import json
import re
import time
from pathlib import Path

import av
import jiwer
import numpy as np

from gateway.speech.audio import RATE, decode, to_pcm, to_wav

DATA = Path(__file__).parents[1] / "data"
FLEET = ["yams", "life_manager", "api-gateway", "frontend2", "glasses", "para", "data_pipeline", "docs"]
LONG_NOTE = (
    "The nightly build failed again this morning, and I think the cause is the new database migration. "
    "Please open the log, find the first error, and explain it in plain words. "
    "If the fix is small, make the change and run the whole test suite. "
    "Do not push anything until I have seen the result. "
    "After that, update the documentation for the search feature, because the examples are out of date. "
    "Then write a short summary of what you changed, and tell me whether we are ready to release on "
    "Friday afternoon. Finally, remind me to call the customer."
)
NOISES = ("silence", "white", "pink", "wind", "hum", "clicks", "beeps", "rustle")
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_TITLES = {"mr": "mister", "mrs": "missus"}


def samples_of(data):
    return decode(data, max_seconds=3600, max_bytes=2**30)


def load(name):
    return samples_of((DATA / name).read_bytes())


def references(folder):
    """The lines of a folder's refs.jsonl: `file`, `text` and perhaps `agent`."""
    lines = (Path(folder) / "refs.jsonl").read_text(encoding="utf-8-sig").splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def wav(*parts):
    return to_wav(to_pcm(np.concatenate(parts)))


def up_to_last_word(samples):
    """Without what follows the last 10 ms that are within 35 dB of the loudest."""
    power = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    return samples[: 160 * (np.flatnonzero(power > power.max() * 10**-3.5)[-1] + 1)]


def at_level(samples, dbfs):
    return (samples * 10 ** (dbfs / 20) / max(np.sqrt(np.square(samples).mean()), 1e-9)).astype(np.float32)


def noise(kind, seconds=3.0, dbfs=-25, seed=0):
    random = np.random.default_rng(seed)
    count = round(seconds * RATE)
    t = np.arange(count) / RATE

    def coloured(slope):
        spectrum = np.fft.rfft(random.normal(size=count))
        return np.fft.irfft(spectrum / np.maximum(np.fft.rfftfreq(count, 1 / RATE), 20) ** slope, count)

    def gusts(per_second):
        knots = np.linspace(0, seconds, round(seconds * per_second) + 2)
        return np.interp(t, knots, random.random(len(knots)) ** 2)

    mains, pitch = random.choice([50, 60]), random.uniform(300, 2500)
    makers = {
        "silence": lambda: np.zeros(count),
        "white": lambda: coloured(0),
        "pink": lambda: coloured(0.5),
        "wind": lambda: coloured(1) * gusts(2),
        "hum": lambda: sum(np.sin(2 * np.pi * mains * n * t) * random.random() / n for n in range(1, 9)),
        "clicks": lambda: np.convolve(
            random.random(count) < 6 / RATE, random.normal(size=160) * np.exp(-np.arange(160) / 25), "same"
        ),
        "beeps": lambda: np.sin(2 * np.pi * pitch * t) * (t % random.uniform(0.4, 1) < 0.2),
        "rustle": lambda: coloured(0.2) * gusts(12),
    }
    return at_level(makers[kind](), dbfs).clip(-1, 1)


def in_noise(voice, background, snr, seed=0):
    """With half a second more on each side, over a background that is `snr` dB below the word itself."""
    power = np.square(voice[: len(voice) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    level = 10 * np.log10(power[power > power.max() / 100].mean())
    padded = np.pad(voice, RATE // 2)
    start = np.random.default_rng(seed).integers(len(background))
    stretch = background.take(range(start, start + len(padded)), mode="wrap")
    mixed = padded + at_level(stretch, level - snr)
    return mixed / max(1, np.abs(mixed).max())


def eighty_noises():
    return [noise(kind, dbfs=-55 + 5 * seed, seed=seed) for kind in NOISES for seed in range(10)]


def encoded(samples, container, codec, rate=48_000, layout="mono"):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        for at in range(0, len(samples), 10 * RATE):
            frame = av.AudioFrame.from_ndarray(
                samples[None, at : at + 10 * RATE], format="flt", layout="mono"
            )
            frame.sample_rate, frame.pts = RATE, at
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return buffer.getvalue()


async def play(recording, samples, *, real_time=False, chunk_seconds=0.04):
    """Feed a recording as a microphone would, or in the same pieces without the waiting."""
    pcm, size, began = to_pcm(samples), 2 * round(chunk_seconds * RATE), time.perf_counter()
    for at in range(0, len(pcm), size):
        due = began + min(at + size, len(pcm)) / 2 / RATE
        await asyncio.sleep(max(0, due - time.perf_counter()) if real_time else 0)
        recording.feed(pcm[at : at + size])


def plain(text):
    """Lower-case words without punctuation, with small numbers and titles spelt out."""
    found = re.findall(r"\d+|[^\W\d_]+", text.lower().replace("'", ""))
    spelt = (_NUMBERS[int(w)] if w.isdecimal() and int(w) <= 10 else _TITLES.get(w, w) for w in found)
    return " ".join(spelt)


def word_error(said, heard):
    """In percent, over lists of texts."""
    return 100 * jiwer.wer([plain(text) for text in said], [plain(text) for text in heard])


def names_agent(text, agent):
    return f" {plain(agent)} " in f" {plain(text)} "
