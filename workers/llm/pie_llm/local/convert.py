"""SmolLM2's safetensors as an 8-bit GGUF, without torch."""

import json
from pathlib import Path

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

from pie_contracts.model import JsonObject

_QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, target: Path) -> None:
    config, tokenizer, tokenizer_config = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(tokenizer_config["chat_template"])
    _add_weights(writer, config, folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: JsonObject) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: JsonObject, tokenizer: JsonObject) -> None:
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer: gguf.GGUFWriter, config: JsonObject, path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in sorted(safetensors.deserialize(path.read_bytes())):  # type: ignore[no-untyped-call]
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if gguf_name is None or tensor["dtype"] != "BF16":
            raise ValueError(f"the tensor {name} ({tensor['dtype']}) is not one that SmolLM2 should have")
        weights = _widen(tensor["data"]).reshape(tensor["shape"])
        if heads := rotary_heads.get(name.split(".")[-2]):
            # The hub keeps the two halves of each head's rotary pairs apart, and llama.cpp wants them interleaved.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, _QUANTIZATION), raw_dtype=_QUANTIZATION)


def _widen(bfloat16: bytes) -> NDArray[np.float32]:
    """numpy has no bfloat16, which is the top half of a float32."""
    return (np.frombuffer(bfloat16, np.uint16).astype(np.uint32) << 16).view(np.float32)
