"""Writes a Llama, SmolLM or Qwen model in safetensors as GGUF, without PyTorch."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from codeact.core.errors import ModelError, one_line
from codeact.core.events import Emit, Progress

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
_STORAGE = {"BF16": np.uint16, "F16": np.float16, "F32": np.float32}
_Q8 = gguf.GGMLQuantizationType.Q8_0
_Q8_BLOCK = 32
_USE_GGUF = "Name a GGUF build of it instead."
MAX_EIGHT_BIT_BYTES = 2.5e9
"""A larger model is reduced to four bits, which is quicker. A smaller one would lose too much."""


def check_architecture(config_file: Path) -> str:
    """Return a model's architecture, or raise if it cannot be converted."""
    config = json.loads(config_file.read_bytes())
    kind = str(config.get("model_type"))
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    scaled = rope.get("rope_type", rope.get("type", "default")) != "default"
    if kind not in _ARCHITECTURES or scaled or config.get("quantization_config"):
        raise ModelError(f"This kind of {kind} model cannot be read from safetensors. {_USE_GGUF}")
    return kind


def convert(folder: Path, target: Path, emit: Emit) -> None:
    eight_bit, four_bit = target.with_suffix(".partial"), target.with_suffix(".reduced")
    try:
        _write(folder, eight_bit, emit)
        if eight_bit.stat().st_size > MAX_EIGHT_BIT_BYTES:
            _reduce(eight_bit, four_bit, emit)
            four_bit.replace(target)
        else:
            eight_bit.replace(target)
    except (OSError, ValueError, KeyError) as error:
        raise ModelError(
            f"The model in {folder} cannot be converted ({one_line(error)}). {_USE_GGUF}"
        ) from error
    finally:
        eight_bit.unlink(missing_ok=True)
        four_bit.unlink(missing_ok=True)


def _reduce(source: Path, target: Path, emit: Emit) -> None:
    """Run `quantize.py`, whose log counts the tensors that are done."""
    script = Path(__file__).with_name("quantize.py")
    command = [sys.executable, "-P", str(script), str(source), str(target)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as child:
        assert child.stderr
        line = ""
        for line in child.stderr:
            if count := re.match(r"\[ *(\d+)/ *(\d+)\]", line):
                emit(Progress("Reducing the model to four bits", int(count[1]), int(count[2])))
    if child.returncode:
        raise ValueError(line)


def _write(folder: Path, file: Path, emit: Emit) -> None:
    kind = check_architecture(folder / "config.json")
    config = json.loads((folder / "config.json").read_bytes())
    heads = config["num_attention_heads"]
    key_heads = config.get("num_key_value_heads") or heads
    head_size = config.get("head_dim") or config["hidden_size"] // heads

    writer = gguf.GGUFWriter(file, kind)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    _add_tokenizer(writer, folder, kind, config["vocab_size"])

    names = gguf.get_tensor_name_map(_ARCHITECTURES[kind], config["num_hidden_layers"])
    tensors = list(_tensors(folder))
    for number, (name, stored) in enumerate(tensors):
        emit(Progress("Converting the model", number, len(tensors)))
        if name.endswith("inv_freq"):
            continue
        new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if new_name is None:
            raise ValueError(f"unknown tensor {name}")
        tensor = _as_float32(stored)
        if kind in ("llama", "smollm3") and (".q_proj." in name or ".k_proj." in name):
            # llama.cpp rotates neighbouring pairs in a head, where transformers pairs its halves.
            halves = tensor.reshape(-1, 2, head_size // 2, *tensor.shape[1:])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        if tensor.ndim == 2 and tensor.shape[1] % _Q8_BLOCK == 0:
            writer.add_tensor(new_name, gguf.quants.quantize(tensor, _Q8), raw_dtype=_Q8)
        else:
            writer.add_tensor(new_name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield each tensor. The safetensors package would need PyTorch to read bfloat16."""
    files = sorted(folder.glob("model*.safetensors"))
    if not files:
        raise ValueError("it has no model.safetensors")
    for file in files:
        data = np.memmap(file, np.uint8, "r")
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        for name, entry in json.loads(data[8:start].tobytes()).items():
            if name != "__metadata__":
                first, last = entry["data_offsets"]
                values = np.asarray(data[start + first : start + last])
                yield name, values.view(_STORAGE[entry["dtype"]]).reshape(entry["shape"])


def _as_float32(stored: NDArray[Any]) -> NDArray[np.float32]:
    if stored.dtype == np.uint16:  # A bfloat16 is the upper half of a float32.
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32)


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, kind: str, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    splitting = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if kind.startswith("qwen"):
        rule = "qwen2"
    elif kind == "smollm3":
        rule = "smaug-bpe"
    elif [step["type"] for step in splitting] == ["Digits", "ByteLevel"]:
        rule = "smollm"
    else:  # The wrong rule would split text wrongly, and nothing would show it.
        raise ValueError("its tokenizer is of an unknown kind")

    tokens = [f"[unused {number}]" for number in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        special = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], types[added["id"]] = added["content"], special
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(rule)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
