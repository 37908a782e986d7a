from typing import Annotated

from msgspec import Meta, Struct

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class MemorySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True
    attach: bool = True
    """Whether recalled memories follow a note."""
    limit: Annotated[int, Meta(ge=1, le=20)] = 3
    budget_chars: Annotated[int, Meta(ge=50, le=20_000)] = 1200
    model: Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*\Z", max_length=1000)] = DEFAULT_MODEL
    """A Hugging Face repository or a folder. Empty for no model: recall then goes by words alone."""
    min_score: Annotated[float, Meta(gt=0, le=1)] = 0.40
    wait_ms: Annotated[int, Meta(ge=0, le=60_000)] = 200
    """How long recall and save wait for the model and the index."""
    chroma_url: Annotated[str, Meta(pattern=r"^(https?://[^\s/@]+/?)?\Z")] = ""
