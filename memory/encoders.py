"""Text to unit vectors. Only the model's own process imports this."""

import importlib
import shutil
import threading
from pathlib import Path
from typing import Protocol

import ctranslate2
import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from memory.convert import convert
from memory.errors import ModelUnavailable
from memory.model_files import cache_path, fetch_mark, is_fetched
from memory.settings import DEFAULT_MODEL
from memory.vectors import Vectors, pack, unit
from memory.worker import serve

MAX_TOKENS = 128
WAIT_FOR_ANOTHER_SECONDS = 3600


class Encoder(Protocol):
    def encode(self, texts: list[str]) -> Vectors: ...


def load(model: str) -> Encoder:
    """Downloads the model if need be, and touches no network otherwise."""
    cache_path(model).parent.mkdir(parents=True, exist_ok=True)
    return _Converted(_default_folder()) if model == DEFAULT_MODEL else _Library(model)


class _Converted:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        # Two workers share one copy of the weights, so that a query never queues behind the indexer.
        self._encoder = ctranslate2.Encoder(
            str(folder), compute_type="auto", inter_threads=2, intra_threads=1
        )

    def encode(self, texts: list[str]) -> Vectors:
        ids = [self._tokenizer.encode(text).ids for text in texts]
        states = np.array(self._encoder.forward_batch(ids).last_hidden_state)
        return unit(
            np.stack([state[: len(row)].mean(axis=0) for state, row in zip(states, ids, strict=True)])
        )


class _Library:
    def __init__(self, model: str) -> None:
        try:
            library = importlib.import_module("sentence_transformers")
        except ImportError as error:
            raise ModelUnavailable(
                f"the memory model {model} needs the sentence-transformers library: "
                "in murmux's folder, run .venv/bin/pip install --editable '.[sentence-transformers]'; "
                "or remove memory.model"
            ) from error
        name = str(Path(model).expanduser()) if model.startswith("~") else model
        # Offline, the library makes do with part of a download, so it stays offline only after a whole one.
        fetched = fetch_mark(model)
        try:
            self._model = library.SentenceTransformer(name, local_files_only=fetched.exists())
        except Exception:
            fetched.unlink(missing_ok=True)
            raise
        fetched.touch()
        self._lock = threading.Lock()

    def encode(self, texts: list[str]) -> Vectors:
        with self._lock:
            return unit(self._model.encode(texts, show_progress_bar=False))


def _default_folder() -> Path:
    """It appears in the cache only when it is whole."""
    target = cache_path(DEFAULT_MODEL)
    if is_fetched(DEFAULT_MODEL):
        return target
    with FileLock(f"{target}.lock", timeout=WAIT_FOR_ANOTHER_SECONDS):
        if not is_fetched(DEFAULT_MODEL):
            names = ("config.json", "tokenizer.json", "model.safetensors")
            _, tokenizer, weights = (Path(hf_hub_download(DEFAULT_MODEL, name)) for name in names)
            staged = Path(f"{target}.staged")
            for folder in (staged, target):
                shutil.rmtree(folder, ignore_errors=True)
            staged.mkdir()
            convert(weights.parent, staged)
            shutil.copyfile(tokenizer, staged / "tokenizer.json")
            staged.replace(target)
    return target


class _Service:
    def load(self, model: str) -> None:
        self._encoder = load(model)

    def encode(self, texts: list[str]) -> list[bytes]:
        return pack(self._encoder.encode(texts))


if __name__ == "__main__":
    service = _Service()
    serve(service.load, service.encode)
