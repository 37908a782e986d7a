"""Turn a Transformers Whisper checkpoint into a CTranslate2 model, without torch.

    python -m gateway.speech.convert SOURCE TARGET [QUANTIZATION]

It runs as a process of its own so that the gigabytes it needs go back to the system afterwards.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

TIMESTAMP_STEP = 0.02


class _Checkpoint:
    """Copies named tensors into the parts of a CTranslate2 specification."""

    def __init__(self, folder: Path) -> None:
        files: list[Any] = [
            safe_open(path, framework="numpy") for path in sorted(folder.glob("model*.safetensors"))
        ]
        self._holders = {name: file for file in files for name in file.keys()}  # noqa: SIM118

    def tensor(self, name: str) -> NDArray[np.float32]:
        name = f"model.{name}"
        return np.asarray(self._holders[name].get_tensor(name), dtype=np.float32)

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def linear(self, spec: Any, *names: str) -> None:
        """Several names are fused into one matrix. Whisper's key projections have no bias."""
        weights = [self.tensor(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if name.endswith("k_proj") else self.tensor(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def stack(self, spec: Any, name: str) -> None:
        """What the encoder and the decoder have in common."""
        spec.position_encodings.encodings = self.tensor(f"{name}.embed_positions.weight")
        self.norm(spec.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(spec.layer):
            at = f"{name}.layers.{index}"
            self.norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
            self.linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
            self.linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
            self.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{at}.fc1")
            self.linear(layer.ffn.linear_1, f"{at}.fc2")

    def encoder(self, spec: Any) -> None:
        self.stack(spec, "encoder")
        self.linear(spec.conv1, "encoder.conv1")
        self.linear(spec.conv2, "encoder.conv2")

    def decoder(self, spec: Any) -> None:
        self.stack(spec, "decoder")
        spec.embeddings.weight = self.tensor("decoder.embed_tokens.weight")
        spec.projection.weight = spec.embeddings.weight
        for index, layer in enumerate(spec.layer):
            at = f"decoder.layers.{index}.encoder_attn"
            self.norm(layer.attention.layer_norm, f"{at}_layer_norm")
            self.linear(layer.attention.linear[0], f"{at}.q_proj")
            self.linear(layer.attention.linear[1], f"{at}.k_proj", f"{at}.v_proj")
            self.linear(layer.attention.linear[2], f"{at}.out_proj")


def _vocabulary(tokenizer: Path, size: int) -> list[str]:
    ids = Tokenizer.from_file(str(tokenizer)).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    return tokens + [f"<|{step * TIMESTAMP_STEP:.2f}|>" for step in range(size - len(tokens))]


def convert(source: Path, target: Path, quantization: str = "int8") -> None:
    config = json.loads((source / "config.json").read_bytes())
    if (generation := source / "generation_config.json").exists():
        config |= json.loads(generation.read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    checkpoint = _Checkpoint(source)
    checkpoint.encoder(spec.encoder)
    checkpoint.decoder(spec.decoder)
    spec.register_vocabulary(_vocabulary(source / "tokenizer.json", config["vocab_size"]))
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.alignment_heads = config.get("alignment_heads") or []
    spec.config.lang_ids = sorted(config.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization=quantization)
    target.mkdir(parents=True, exist_ok=True)
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
