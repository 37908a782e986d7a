"""faster-whisper `small` as people usually run it."""

import io
import shutil
from pathlib import Path

from faster_whisper import WhisperModel
from huggingface_hub import snapshot_download

from gateway.speech.convert import convert
from gateway.speech.models import cache_folder


def _weights():
    """In float16, as faster-whisper's own downloads are."""
    folder = cache_folder() / "benchmark-small-float16"
    if not folder.exists():
        source = snapshot_download("openai/whisper-small", allow_patterns=["*.json", "model.safetensors"])
        staged = folder.with_suffix(".staged")
        shutil.rmtree(staged, ignore_errors=True)
        convert(Path(source), staged, "float16")
        staged.rename(folder)
    return str(folder)


def _transcriber(model, **options):
    return lambda audio: "".join(
        part.text for part in model.transcribe(io.BytesIO(audio), **options)[0]
    ).strip()


def stock():
    return _transcriber(WhisperModel(_weights(), device="cpu"))


def tuned():
    return _transcriber(
        WhisperModel(_weights(), device="cpu", compute_type="int8"), beam_size=1, language="en"
    )
