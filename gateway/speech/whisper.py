"""Whisper on a window little longer than the phrase, and a second, careful pass when that goes wrong.

Stock Whisper encodes 30 seconds whatever it is given, which is most of the cost of a short command.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
import psutil
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from numpy.lib.stride_tricks import sliding_window_view
from tokenizers import Tokenizer as Vocabulary

from gateway.speech.audio import RATE, Samples
from gateway.speech.errors import SpeechUnavailable
from gateway.speech.settings import SpeechSettings
from gateway.speech.text import echoes, repeats, tidy
from gateway.speech.worker import Steps

FULL_WINDOW = 30.0
PADDING_SECONDS = 3.0
CAREFUL_BEAM = 5
MOST_TOKENS = 224
MOST_HINT_TOKENS, MOST_CONTEXT_TOKENS = 160, 48
MOST_THREADS = 8
_HOP, _FFT = 160, 400


class _Hearing(NamedTuple):
    text: str
    confidence: float
    """The mean log-probability of its tokens."""
    cut_short: bool


class Whisper:
    def __init__(self, folder: Path, language: str, device: str, threads: int) -> None:
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="int8" if device == "cpu" else "auto", intra_threads=threads
        )
        self._on_cpu = device == "cpu"
        self._language = language
        self._vocabulary = Vocabulary.from_file(str(folder / "tokenizer.json"))
        self._tokens = self._tokenizer(language)
        self._suppressed = list(get_suppressed_tokens(self._tokens, [-1]))
        self._filters = FeatureExtractor(feature_size=self._model.n_mels).mel_filters
        self._taper = np.hanning(_FFT + 1)[:-1].astype(np.float32)

    def warm_up(self) -> None:
        self._decode(self._encode(np.zeros(RATE, np.float32), 2), [], most_tokens=2)

    def transcribe(self, samples: Samples, hint: str, context: str) -> Steps:
        seconds = len(samples) / RATE
        prompt = self._prompt(hint, context)
        encoded = self._encode(samples, seconds + PADDING_SECONDS if self._on_cpu else FULL_WINDOW)
        yield
        tokens_per_second = 8 if self._language == "en" else 24
        heard = self._decode(encoded, prompt, most_tokens=16 + round(tokens_per_second * seconds))
        if heard.text and not (heard.cut_short or repeats(heard.text) or echoes(heard.text, hint)):
            return heard.text
        yield
        encoded = self._encode(samples, FULL_WINDOW)
        yield
        return self._decode(encoded, prompt, most_tokens=MOST_TOKENS, beam=CAREFUL_BEAM).text

    def _tokenizer(self, language: str) -> Tokenizer:
        if not self._model.is_multilingual and language not in ("en", "auto"):
            raise SpeechUnavailable(
                f"this model knows only English: choose another speech.model for {language!r}"
            )
        try:
            code = "en" if language == "auto" else language
            return Tokenizer(self._vocabulary, self._model.is_multilingual, "transcribe", code)
        except ValueError as error:
            raise SpeechUnavailable(
                f"Whisper has no language {language!r}: set speech.language to a code such as en, de or zh"
            ) from error

    def _prompt(self, hint: str, context: str) -> list[int]:
        prompt = []
        for text, most in ((hint, MOST_HINT_TOKENS), (context, MOST_CONTEXT_TOKENS)):
            # A window's name could spell one of Whisper's control tokens.
            prompt += [
                token for token in self._tokens.encode(f" {text}") if text and token < self._tokens.eot
            ][-most:]
        return prompt and [self._tokens.sot_prev, *prompt]

    def _encode(self, samples: Samples, window: float) -> Any:
        features = self._features(samples, 2 * int(min(window, FULL_WINDOW) * RATE / _HOP / 2))
        return self._model.encode(ctranslate2.StorageView.from_array(features[None]))

    def _features(self, samples: Samples, columns: int) -> Samples:
        """The log-mel spectrogram of the samples at a usual level, followed by silence."""
        level = samples * np.float32(0.7 / max(float(np.abs(samples).max()), 1e-4))
        padded = np.pad(level, (_FFT // 2, _FFT))
        spectra = np.fft.rfft(sliding_window_view(padded, _FFT)[::_HOP][:columns] * self._taper)
        power = (spectra.real**2 + spectra.imag**2).astype(np.float32)
        mel = np.zeros((len(self._filters), columns), np.float32)
        # Not `@`: the threads of numpy's BLAS would go on spinning while Whisper needs the cores.
        mel[:, : len(power)] = np.einsum("mf,tf->mt", self._filters, power)
        decibels = np.log10(mel.clip(1e-10))
        features: Samples = (decibels.clip(decibels.max() - 8) + 4) / 4
        return features

    def _decode(self, encoded: Any, prompt: list[int], *, most_tokens: int, beam: int = 1) -> _Hearing:
        tokens = self._tokens
        if self._language == "auto" and self._model.is_multilingual:
            tokens = self._tokenizer(self._model.detect_language(encoded)[0][0][0].strip("<|>"))
        start = [*prompt, *tokens.sot_sequence, tokens.no_timestamps]
        most_tokens = min(most_tokens, MOST_TOKENS)
        (result,) = self._model.generate(
            encoded,
            [start],
            beam_size=beam,
            # CTranslate2 counts the prompt, and generates at most half of this.
            max_length=max(2 * most_tokens, len(start) + most_tokens),
            suppress_tokens=self._suppressed,
            return_scores=True,
        )
        ids = result.sequences_ids[0]
        return _Hearing(tidy(tokens.decode(ids)), result.scores[0], len(ids) >= most_tokens)


def load_whisper(folder: Path, settings: SpeechSettings) -> tuple[Whisper, str | None]:
    """The model, warmed up, and what to tell the user if it is not where they would expect."""
    has_gpu = ctranslate2.get_cuda_device_count() > 0
    if settings.device == "cuda" and not has_gpu:
        raise SpeechUnavailable('there is no CUDA device: set speech.device to "auto" or "cpu"')
    if settings.device == "auto" and has_gpu:
        try:
            return _load(folder, settings, "cuda"), None
        except SpeechUnavailable as error:
            whisper = _load(folder, settings, "cpu")
            return whisper, f"The GPU is unusable ({error.__cause__}). Transcribing on the CPU."
    return _load(folder, settings, "cuda" if settings.device == "cuda" else "cpu"), None


def _load(folder: Path, settings: SpeechSettings, device: str) -> Whisper:
    try:
        whisper = Whisper(folder, settings.language, device, settings.threads or _cores())
        # Missing CUDA libraries show only when something is computed.
        whisper.warm_up()
    except SpeechUnavailable:
        raise
    except Exception as error:  # The tokenizers library raises plain Exception.
        remedy = "install cuBLAS and cuDNN" if device == "cuda" else "delete it and run `murmux fetch-models`"
        raise SpeechUnavailable(f"could not load the speech model in {folder} ({error}): {remedy}") from error
    return whisper


def _cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MOST_THREADS
    return min(psutil.cpu_count(logical=False) or 2, allowed, MOST_THREADS)
