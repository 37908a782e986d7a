"""Whether an answer was really said. Whisper can write "Yeah." for a "no" in noise."""

import asyncio
import math
from functools import cache

from msgspec.structs import replace

from gateway.routing import Command, Context, Intent, Kind, OpenPrompt, route
from gateway.routing.words import split
from gateway.speech.phrases import Phrase
from gateway.speech.scores import Scores
from gateway.speech.service import Speech, Transcript

CONSENT, SHORT_NOTE = 0.75, 0.85
"""The chance that one word needs to approve or choose, and to go on as a note."""
CONSENT_WORD, NOTE_WORD = 0.8, 0.65
"""Each further word lowers it by this factor."""
MARGIN, ONE_WORD_NOTE_MARGIN = 15, 200
"""How many times as likely as a refusal the words must be. A clear "no" is often written "Now."."""
LIKELIEST = 0.5
SHORT_WORDS, MOST_INVENTED_WORDS = 3, 20
LONGEST_WORD_SECONDS = 0.9
_YES, _NO = ("yes",), ("no",)


async def weigh(
    speech: Speech, transcript: Transcript, options: tuple[str, ...] | None, context: Context
) -> Transcript:
    """The transcript with `sure` set, and with its text corrected where the audio says so.

    `options` are those of the open question: empty if it takes any words, None if none is open.
    """
    if options is None:
        return transcript
    if context.prompt is None:
        # "Yes" and "no" mean the same to every question, though only a prompt's are routed as answers.
        context = replace(context, prompt=OpenPrompt(context.asker or "", options))
    text, phrase = transcript.text, transcript.phrase
    if not text:
        return await _missed_answer(speech, transcript, context)
    intent = await asyncio.to_thread(route, text, context)
    if (_refuses(intent) and not intent.text) or (not _consents(intent) and _is_sentence(text, phrase)):
        return transcript
    scores = await speech.score(phrase, text) if phrase else []
    text, sure = await asyncio.to_thread(judge, text, scores, context)
    if not sure and _refuses(intent):
        # The refusal needs no margin, but the words after it would be a note.
        text, sure = "No.", True
    return replace(transcript, text=text, sure=sure)


def judge(text: str, scores: Scores, context: Context) -> tuple[str, bool]:
    """The text to act on, and whether it is sure. Pure."""
    if not scores:
        return text, False
    read = cache(lambda reading: route(reading, context))
    intent, words = read(text), _words(text)
    consents = _consents(intent)

    def agrees(reading: str) -> bool:
        return _words(reading) == words or (consents and _effect(read(reading)) == _effect(intent))

    def contradicts(reading: str) -> bool:
        return not _refuses(intent) and _words(reading) != words and _refuses(read(reading))

    shares = [sum(chance for reading, chance in place if agrees(reading)) for place in scores]
    against = [sum(chance for reading, chance in place if contradicts(reading)) for place in scores]
    first, further = (CONSENT, CONSENT_WORD) if consents else (SHORT_NOTE, NOTE_WORD)
    margin = MARGIN if consents or len(words) > 1 else ONE_WORD_NOTE_MARGIN
    ahead = all(share >= margin * refusal for share, refusal in zip(shares, against, strict=True))
    if ahead and math.prod(shares) >= first * further ** (len(words) - 1):
        return text, True
    return ("No.", True) if against[0] >= LIKELIEST else (text, False)


async def _missed_answer(speech: Speech, transcript: Transcript, context: Context) -> Transcript:
    """Where no speech was found, only a clear answer counts. All else that Whisper hears there is noise."""
    phrase = transcript.phrase
    if phrase is None or not (text := await speech.listen_again(phrase)):
        return transcript
    intent = await asyncio.to_thread(route, text, context)
    if intent.text or intent.choice not in (_YES, _NO):
        return transcript
    heard, sure = await asyncio.to_thread(judge, text, await speech.score(phrase, text), context)
    return replace(transcript, text=heard) if sure else transcript


def _is_sentence(text: str, phrase: Phrase | None) -> bool:
    """More than Whisper could have made of one word."""
    count = len(split(text))
    spoken_at_length = phrase is None or phrase.clear > LONGEST_WORD_SECONDS
    return count > (SHORT_WORDS if spoken_at_length else MOST_INVENTED_WORDS)


def _words(text: str) -> list[str]:
    return [word.text for word in split(text)]


def _refuses(intent: Intent) -> bool:
    return intent.choice == _NO


def _consents(intent: Intent) -> bool:
    chooses = bool(intent.choice) and not _refuses(intent)
    return chooses or intent.kind is Kind.PICK or intent.command is Command.SEND_DRAFT


def _effect(intent: Intent) -> Intent:
    return replace(intent, reason="")
