"""OpenAI's Whisper weights in CTranslate2's 8-bit format. CTranslate2's own converter would need torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file

from pie_contracts import JsonObject

_TIMESTAMP_SECONDS = 0.02

# CTranslate2 fuses the projections that share an input.
_SELF_ATTENTION = (("q", "k", "v"), ("out",))
_CROSS_ATTENTION = (("q",), ("k", "v"), ("out",))


def convert(source: Path, target: Path) -> None:
    config, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    spec = WhisperSpec(
        num_encoder_layers=config["encoder_layers"],
        num_encoder_heads=config["encoder_attention_heads"],
        num_decoder_layers=config["decoder_layers"],
        num_decoder_heads=config["decoder_attention_heads"],
    )
    _Weights(source / "model.safetensors").fill(spec)
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


def _vocabulary(tokenizer: JsonObject, size: int) -> list[str]:
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    timestamps = [f"<|{step * _TIMESTAMP_SECONDS:.2f}|>" for step in range(size - len(tokens))]
    return [*(tokens[number] for number in range(len(tokens))), *timestamps]


class _Weights:
    def __init__(self, path: Path) -> None:
        self._tensors = load_file(path)

    def fill(self, spec: Any) -> None:
        self._stack(spec.encoder, "model.encoder")
        self._linear(spec.encoder.conv1, "model.encoder.conv1")
        self._linear(spec.encoder.conv2, "model.encoder.conv2")
        self._stack(spec.decoder, "model.decoder")
        for number, layer in enumerate(spec.decoder.layer):
            self._attention(layer.attention, f"model.decoder.layers.{number}.encoder_attn", _CROSS_ATTENTION)
        tied = self._tensors["model.decoder.embed_tokens.weight"]
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = tied

    def _stack(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self._tensors[f"{name}.embed_positions.weight"]
        self._norm(spec.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{number}"
            self._attention(layer.self_attention, f"{prefix}.self_attn", _SELF_ATTENTION)
            self._norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self._linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self._linear(layer.ffn.linear_1, f"{prefix}.fc2")

    def _attention(self, spec: Any, name: str, groups: tuple[tuple[str, ...], ...]) -> None:
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group))

    def _linear(self, spec: Any, *names: str) -> None:
        weights = [self._tensors[f"{name}.weight"] for name in names]
        spec.weight = np.concatenate(weights)
        no_bias = np.zeros(len(weights[0]), weights[0].dtype)  # Whisper's keys have none.
        spec.bias = np.concatenate([self._tensors.get(f"{name}.bias", no_bias) for name in names])

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma = self._tensors[f"{name}.weight"]
        spec.beta = self._tensors[f"{name}.bias"]
