"""Whatever a device sends, as 16 kHz mono samples."""

import io
import wave
from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from gateway.speech.errors import AudioTooLong, BadAudio

RATE = 16_000
LOWEST_RATE, HIGHEST_RATE = 8_000, 192_000
Samples = NDArray[np.float32]
"""Mono, at `RATE`, from -1 to 1."""

# FFmpeg also reads playlists and scripts, which would make it open other files and addresses.
_FORMATS = "wav,w64,aiff,caf,au,flac,ogg,mp3,aac,mov,matroska,amr"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
_CODEC_PADDING = 0.25
_UNDECODABLE = "the audio could not be decoded: send a whole wav, flac, webm, m4a, ogg, mp3 or amr file"


def too_long(max_seconds: int) -> AudioTooLong:
    return AudioTooLong(
        f"the recording is longer than {max_seconds} seconds: send it in parts, or raise speech.max_seconds"
    )


def too_big(max_bytes: int) -> AudioTooLong:
    return AudioTooLong(
        f"the recording is larger than {max_bytes} bytes: send it in parts, or raise speech.max_bytes"
    )


def decode(data: bytes, *, max_seconds: int, max_bytes: int) -> Samples:
    """Decode a file by its content. Stops as soon as it is past a limit, whatever its header claims."""
    if not data:
        raise BadAudio("the audio is empty: record again")
    if len(data) > max_bytes:
        raise too_big(max_bytes)
    try:
        with _open(data) as container:
            if not container.streams.audio:
                raise BadAudio("the file has no audio track: send a recording")
            if not container.duration or container.duration > max_seconds * av.time_base:
                _count_packets(data, max_seconds)
            pieces = list(_resampled(_frames(container, max_seconds)))
    except (av.FFmpegError, ValueError, OSError) as error:
        raise BadAudio(_UNDECODABLE) from error
    if not pieces:
        raise BadAudio("the file holds no sound: record again")
    # Floating-point files can hold anything.
    samples: Samples = np.nan_to_num(np.concatenate(pieces), copy=False, posinf=0, neginf=0)
    samples /= max(1.0, float(samples.max()), -float(samples.min()))
    return samples


def _open(data: bytes) -> InputContainer:
    return av.open(io.BytesIO(data), "r", options=_OPTIONS, metadata_errors="ignore")


def _count_packets(data: bytes, max_seconds: int) -> None:
    """Refuse a long file without the seconds that decoding takes. Its header alone may be wrong."""
    seconds = 0.0
    with _open(data) as container:
        stream = container.streams.audio[0]
        tick = float(stream.time_base or 0)
        for packet in container.demux(stream):
            seconds += (packet.duration or 0) * tick
            if seconds > max_seconds + _CODEC_PADDING:
                raise too_long(max_seconds)


def _frames(container: InputContainer, max_seconds: int) -> Iterator[av.AudioFrame]:
    seconds = 0.0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            # AMR's silence frames and the torn end of a stream: the rest is still good.
            continue
        for frame in frames:
            if isinstance(frame, av.AudioFrame) and frame.sample_rate:
                seconds += frame.samples / frame.sample_rate
                if seconds > max_seconds + _CODEC_PADDING:
                    raise too_long(max_seconds)
                yield frame


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    resampler, shape = _resampler(), None
    for frame in frames:
        # A stream may change its rate or channels part of the way through.
        if shape != (shape := (frame.sample_rate, frame.layout.name, frame.format.name)):
            yield from _through(resampler, None)
            resampler = _resampler()
        frame.pts = None
        yield from _through(resampler, frame)
    yield from _through(resampler, None)


def _resampler() -> av.AudioResampler:
    return av.AudioResampler(format="flt", layout="mono", rate=RATE)


def _through(resampler: av.AudioResampler, frame: av.AudioFrame | None) -> list[Samples]:
    return [out.to_ndarray().reshape(-1).astype(np.float32) for out in resampler.resample(frame)]


class PcmStream:
    """Resamples 16-bit mono PCM that arrives in pieces of any length."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._resampler = _resampler()
        self._odd_byte = b""

    def push(self, pcm: bytes) -> Samples:
        pcm = self._odd_byte + pcm
        count = len(pcm) // 2
        self._odd_byte = pcm[2 * count :]
        samples = np.frombuffer(pcm, "<i2", count).astype(np.float32) / np.float32(32768)
        if self._rate == RATE or not count:
            return samples
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = self._rate
        return np.concatenate([samples[:0], *_through(self._resampler, frame)])


def to_pcm(samples: Samples) -> bytes:
    return (samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


def to_wav(pcm: bytes | bytearray, rate: int = RATE) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(memoryview(pcm)[: len(pcm) // 2 * 2])
    return buffer.getvalue()
