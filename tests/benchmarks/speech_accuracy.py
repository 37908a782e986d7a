"""Word error beside stock faster-whisper `small`, agents' names, and words made of noise.

    python -m tests.benchmarks.speech_accuracy FOLDER [--stock-cache FILE]

FOLDER holds recordings and a refs.jsonl with a `file` and a `text` on each line. Nothing here is timed.
Stock takes about ten seconds a recording on two cores, which the cache saves on later runs.
"""

import argparse
import asyncio
import json
from pathlib import Path

import numpy as np

from gateway.settings.speech import SpeechSettings
from gateway.speech.audio import RATE
from gateway.speech.service import Speech
from tests.benchmarks import speech_baselines
from tests.support import sound

RECORDINGS_IN_A_NOTE = 8


def stock_transcripts(folder, rows, cache):
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    if missing := [row["file"] for row in rows if row["file"] not in known]:
        stock = speech_baselines.stock()
        for name in missing:
            known[name] = stock((folder / name).read_bytes())
            if cache:
                cache.write_text(json.dumps(known, indent=1))
    return [known[row["file"]] for row in rows]


async def uploaded(speech, audio):
    return (await speech.transcribe(audio)).text


async def streamed(speech, audio):
    recording = speech.listen(RATE)
    await sound.play(recording, np.concatenate([sound.samples_of(audio), sound.silence(0.4)]))
    return (await recording.finish()).text


async def in_long_notes(speech, folder, rows):
    """Word error when the recordings run on, as notes that have to be cut into phrases."""
    notes = [rows[at : at + RECORDINGS_IN_A_NOTE] for at in range(0, len(rows), RECORDINGS_IN_A_NOTE)]
    heard = []
    for note in notes:
        parts = (sound.samples_of((folder / row["file"]).read_bytes()) for row in note)
        heard.append(await streamed(speech, sound.wav(*parts)))
    return sound.word_error([" ".join(row["text"] for row in note) for note in notes], heard)


async def measure(folder, cache):
    rows = sound.references(folder)
    said = [row["text"] for row in rows]
    stock = sound.word_error(said, stock_transcripts(folder, rows, cache))
    commands = [row for row in sound.references(sound.DATA / "commands") if row["agent"]]
    noises = [sound.wav(noise) for noise in sound.eighty_noises()]
    speech = Speech(SpeechSettings(), lambda: sound.FLEET, print)
    await speech.load()
    print(f"| | Word error, {len(rows)} recordings | Agent's name right | Noises that gave words |")
    print(f"|---|---|---|---|\n| Stock faster-whisper | {stock:.1f}% | | |", flush=True)
    for name, hear in (("Uploaded", uploaded), ("Streamed", streamed)):
        heard = [await hear(speech, (folder / row["file"]).read_bytes()) for row in rows]
        right = 0
        for row in commands:
            text = await hear(speech, (sound.DATA / "commands" / row["file"]).read_bytes())
            right += sound.names_agent(text, row["agent"])
        wordy = sum([bool(await hear(speech, noise)) for noise in noises])
        error = sound.word_error(said, heard)
        print(
            f"| {name} | {error:.1f}% | {right} of {len(commands)} | {wordy} of {len(noises)} |", flush=True
        )
    error = await in_long_notes(speech, folder, rows)
    print(f"| Streamed, {RECORDINGS_IN_A_NOTE} recordings to a note | {error:.1f}% | | |")
    await speech.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stock-cache", type=Path, help="a JSON file in which to keep stock's transcripts")
    args = parser.parse_args()
    asyncio.run(measure(args.folder, args.stock_cache))


if __name__ == "__main__":
    main()
