import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.speech.audio import RATE, PcmStream, decode, to_pcm, to_wav
from gateway.speech.errors import AudioTooLong, BadAudio
from tests.support import sound

SPEECH = sound.load("speech/what-is-yams-doing.flac")


def likeness(decoded, original=SPEECH):
    """The best correlation at any delay."""
    size = len(decoded) + len(original)
    products = np.fft.irfft(np.fft.rfft(decoded, size) * np.fft.rfft(original, size).conj())
    return products.max() / np.linalg.norm(decoded) / np.linalg.norm(original)


@pytest.mark.parametrize(
    ("container", "codec", "rate", "layout"),
    [
        ("webm", "libopus", 48_000, "mono"),
        ("ogg", "libopus", 48_000, "stereo"),
        ("ipod", "aac", 44_100, "stereo"),
        ("3gp", "aac", 16_000, "mono"),
        ("adts", "aac", 44_100, "mono"),
        ("mp3", "libmp3lame", 44_100, "stereo"),
        ("flac", "flac", 96_000, "mono"),
        ("caf", "pcm_s16le", 44_100, "mono"),
        ("wav", "pcm_u8", 11_025, "mono"),
        ("wav", "pcm_mulaw", 8_000, "mono"),
        ("wav", "pcm_s24le", 48_000, "5.1"),
        ("wav", "pcm_f32le", 22_050, "stereo"),
    ],
)
def test_what_phones_send_is_decoded(container, codec, rate, layout):
    decoded = sound.samples_of(sound.encoded(SPEECH, container, codec, rate, layout))
    assert abs(len(decoded) - len(SPEECH)) < 0.2 * RATE
    assert likeness(decoded) > 0.9


def test_amr_goes_on_after_its_silence_frames():
    speech_frame, comfort_noise, no_data = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5), b"\x7c"
    amr = b"#!AMR\n" + speech_frame * 50 + comfort_noise + no_data * 7 + speech_frame * 50
    assert len(sound.samples_of(amr)) >= 2 * RATE


def test_a_wav_written_as_a_stream_has_no_true_length_in_its_header():
    data = bytearray(sound.wav(SPEECH))
    data[4:8] = data[40:44] = b"\xff" * 4
    assert len(sound.samples_of(bytes(data))) == len(SPEECH)


def test_a_stream_may_change_its_rate():
    parts = [sound.encoded(SPEECH, "adts", "aac", rate) for rate in (44_100, 22_050)]
    assert len(sound.samples_of(b"".join(parts))) > 1.9 * len(SPEECH)


def test_floating_point_nonsense_is_tamed():
    data = sound.encoded(SPEECH, "wav", "pcm_f32le", RATE)
    decoded = sound.samples_of(data[:-12] + struct.pack("<3f", np.nan, np.inf, 50.0))
    assert np.abs(decoded).max() <= 1


@pytest.mark.parametrize(
    "data",
    [b"", b"not audio at all", bytes(5000), to_wav(b""), sound.encoded(SPEECH, "ipod", "aac")[:3000]],
    ids=["empty", "text", "zeros", "header only", "half an m4a"],
)
def test_bad_audio_is_refused(data):
    with pytest.raises(BadAudio):
        sound.samples_of(data)


def test_a_playlist_does_not_open_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(sound.wav(SPEECH))
    with pytest.raises(BadAudio):
        sound.samples_of(b"ffconcat version 1.0\nfile private.wav\n")


@given(st.sampled_from([("webm", "libopus"), ("flac", "flac"), ("wav", "pcm_s16le")]), st.data())
def test_a_damaged_file_decodes_or_is_refused(kind, data):
    damaged = bytearray(sound.encoded(SPEECH[4000:8000], *kind))
    for _ in range(4):
        damaged[data.draw(st.integers(0, 300))] = data.draw(st.integers(0, 255))
    try:
        assert np.isfinite(decode(bytes(damaged), max_seconds=10, max_bytes=10**6)).all()
    except (BadAudio, AudioTooLong) as error:
        assert error.message


def test_a_small_file_that_holds_an_hour_is_refused_before_it_is_unpacked():
    bomb = sound.encoded(sound.silence(3600), "flac", "flac", RATE)
    assert len(bomb) < 10**6
    tracemalloc.start()
    with pytest.raises(AudioTooLong, match="60 seconds"):
        decode(bomb, max_seconds=60, max_bytes=10**6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_a_header_that_understates_the_length_does_not_get_past_the_limit():
    data = bytearray(sound.encoded(sound.silence(120), "flac", "flac", RATE))
    data[22:26] = RATE.to_bytes(4, "big")  # FLAC's count of samples
    with pytest.raises(AudioTooLong):
        decode(bytes(data), max_seconds=60, max_bytes=10**6)


def test_a_large_file_is_refused():
    with pytest.raises(AudioTooLong, match="max_bytes"):
        decode(sound.wav(SPEECH), max_seconds=60, max_bytes=1024)


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100, 48_000])
@pytest.mark.parametrize("size", [77, 10**6])
def test_pcm_in_pieces_of_any_length(rate, size):
    pcm = to_pcm(np.fft.irfft(np.fft.rfft(SPEECH), len(SPEECH) * rate // RATE) * rate / RATE)
    stream = PcmStream(rate)
    decoded = np.concatenate([stream.push(pcm[at : at + size]) for at in range(0, len(pcm), size)])
    assert abs(len(decoded) - len(SPEECH)) < 0.01 * RATE
    assert likeness(decoded) > 0.95
