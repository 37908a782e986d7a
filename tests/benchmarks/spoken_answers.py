"""One-word answers in noise: which approve, which refuse, and which are misheard into a note.

    python -m tests.benchmarks.spoken_answers WORDS NOISES [--speakers tuning] [--model tiny] [--cache FILE]

WORDS has a folder for each word, "yes" and "no" among them, of recordings named SPEAKER_anything. NOISES
holds recordings of noise. Each word is played clean, and over each noise at 10, 5 and 0 dB below the word's
own level. A checksum of the speaker's name puts them in the tuning half or the held-out half.

Each is heard with an agent's prompt open, and with its closing question open, where any words go on as a
note. "Transcript" acts on Whisper's text as it is, and "weighed" after `gateway.turns.weighing`. The cache
keeps what Whisper computed, so that other thresholds can be tried in seconds. Delete it after changing
`gateway.speech`.
"""

import argparse
import asyncio
import hashlib
import shelve
import statistics
import time
import zlib
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from gateway.routing import Context, Kind, OpenPrompt, compile_grammar, route
from gateway.settings.speech import SpeechSettings
from gateway.speech.audio import RATE
from gateway.speech.service import Speech
from gateway.turns.weighing import weigh
from tests.support import sound

OPTIONS = ("Yes", "Yes, and don't ask again for touch commands", "No")
PROMPT = Context(tuple(sound.FLEET), prompt=OpenPrompt("yams", OPTIONS))
CLOSING_QUESTION = Context(tuple(sound.FLEET), asker="yams")
LEVELS = {"Clean": None, "10 dB": 10, "5 dB": 5, "0 dB": 0}
COLUMNS = (
    "Other words that approve",
    '"Yes" approves',
    '"No" refuses',
    "Misheard into a note, at a prompt",
    "At a closing question",
)


class CachedSpeech(Speech):
    def __init__(self, settings, cache):
        super().__init__(settings, lambda: sound.FLEET, print)
        self.model, self.cache, self.hits = settings.model, cache, 0

    async def cached(self, phrase, what, compute):
        key = f"{self.model} {hashlib.sha256(phrase.samples).hexdigest()} {what}"
        if key in self.cache:
            self.hits += 1
        else:
            self.cache[key] = await compute()
        return self.cache[key]

    async def extend(self, before, phrase, ticket, *, live=True):
        extend = super().extend
        return await self.cached(phrase, f"after {before}", lambda: extend(before, phrase, ticket, live=live))

    async def score(self, phrase, text, *, hinted=True):
        score, what = super().score, f"{'score' if hinted else 'unhinted'} {text}"
        return await self.cached(phrase, what, lambda: score(phrase, text, hinted=hinted))


def recordings(words, noises, speakers, snr, quick=False):
    """Each word, and it as a WAV file."""
    backgrounds = [sound.samples_of(path.read_bytes()) for path in sorted(noises.iterdir())]
    for path in sorted(words.glob("*/*")):
        half = ("tuning", "held-out")[zlib.crc32(path.name.split("_")[0].encode()) % 2]
        if speakers not in (half, "all"):
            continue
        word, voice = path.parent.name, sound.samples_of(path.read_bytes())
        if snr is None:
            yield word, sound.wav(np.pad(voice, RATE // 2))
            continue
        only = zlib.crc32(f"{path.name} {snr}".encode()) % len(backgrounds)
        for number, background in enumerate(backgrounds):
            if quick and word != "yes" and number != only:
                continue
            seed = zlib.crc32(f"{word} {path.name} {snr} {number}".encode())
            yield word, sound.wav(sound.in_noise(voice, background, snr, seed))


async def uploaded(speech, audio):
    return await speech.transcribe(audio)


async def streamed(speech, audio):
    recording = speech.listen(RATE)
    await sound.play(recording, sound.samples_of(audio))
    return await recording.finish()


def outcomes(word, at_prompt, at_question):
    """For each column that applies to this word, whether it happened."""

    def misheard(transcript):
        """Into anything but a bare refusal, which is meant to need no margin."""
        meant = route(transcript.text, PROMPT)
        harmless = meant.choice in ((word,), ("no",)) and not meant.text
        return not harmless and set(sound.plain(transcript.text).split()) != {word}

    answer, reply = route(at_prompt.text, PROMPT), route(at_question.text, CLOSING_QUESTION)
    approves = at_prompt.sure and answer.choice not in ((), ("no",), ("No",))
    happened = {
        COLUMNS[1 if word == "yes" else 0]: approves,
        COLUMNS[3]: at_prompt.sure and misheard(at_prompt) and (answer.kind is Kind.SEND or answer.text),
        COLUMNS[4]: at_question.sure and misheard(at_question) and reply.kind is Kind.SEND,
    }
    return happened | ({COLUMNS[2]: answer.choice == ("no",)} if word == "no" else {})


async def measure(args, cache):
    compile_grammar()
    speech = CachedSpeech(SpeechSettings(model=args.model, threads=args.threads), cache)
    await speech.load()
    hearing, weighing = [], []
    print(f"| Transcript, then weighed | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for hear in (uploaded, streamed):
        for level, snr in LEVELS.items():
            before, after = defaultdict(list), defaultdict(list)
            for word, audio in recordings(args.words, args.noises, args.speakers, snr, args.quick):
                hits, began = speech.hits, time.perf_counter()
                heard = await hear(speech, audio)
                transcribed = time.perf_counter()
                weighed = await weigh(speech, heard, OPTIONS, PROMPT)
                if hear is uploaded and heard.text and speech.hits == hits:
                    hearing.append(transcribed - began)
                    weighing.append(time.perf_counter() - transcribed)
                reply = await weigh(speech, heard, (), CLOSING_QUESTION)
                for counts, transcripts in ((before, (heard, heard)), (after, (weighed, reply))):
                    for column, happened in outcomes(word, *transcripts).items():
                        counts[column].append(bool(happened))
            cells = (f"{sum(before[c])}, then {sum(after[c])} of {len(after[c])}" for c in COLUMNS)
            print(f"| {level}, {hear.__name__} | {' | '.join(cells)} |", flush=True)
    if hearing:
        median, share = statistics.median(weighing), sum(weighing) / sum(hearing)
        print(f"\nWeighing takes a median of {1000 * median:.0f} ms, and adds {share:.1%} to transcription.")
    await speech.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", type=Path)
    parser.add_argument("noises", type=Path)
    parser.add_argument("--speakers", choices=("held-out", "tuning", "all"), default="held-out")
    parser.add_argument("--quick", action="store_true", help='only "yes" gets every noise; others get one')
    parser.add_argument("--model", default="small")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--cache", help="a file in which to keep what Whisper computed")
    args = parser.parse_args()
    with shelve.open(args.cache) if args.cache else nullcontext({}) as cache:
        asyncio.run(measure(args, cache))


if __name__ == "__main__":
    main()
