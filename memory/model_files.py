"""Where the models are kept, and whether one is there."""

from pathlib import Path

import platformdirs

from memory.settings import DEFAULT_MODEL


def cache_path(name: str) -> Path:
    return platformdirs.user_cache_path("murmux") / "models" / name.replace("/", "--")[-200:]


def fetch_mark(model: str) -> Path:
    """It exists once the sentence-transformers library has downloaded all of this model."""
    return cache_path(f"{model}.fetched")


def is_fetched(model: str) -> bool:
    if model != DEFAULT_MODEL:
        return fetch_mark(model).exists()
    return all(
        (cache_path(model) / name).is_file() for name in ("model.bin", "config.json", "tokenizer.json")
    )
