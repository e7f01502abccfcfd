"""Writes a tiny model of each architecture as GGUF files, with what transformers makes of it.

Usage: PYTHONPATH=LLAMA_CPP:LLAMA_CPP/gguf-py python scripts/record_pretrained.py

Run it from the repository's root. LLAMA_CPP is a checkout of llama.cpp, whose own converter
writes the files. expected.safetensors has each model's tokens for text.txt, and the logits
after the last of them.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import conversion
import gguf
import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast
from transformers.pytorch_utils import Conv1D

from record_tokenizers import BEGIN, END, train
from record_transformers import LLAMA3_ROPE

OUT = Path("internal/nn/pretrained/testdata")
TEXT = f"I'M  12345 whole cafe\u0301!\n\n<think>{END}"
VOCABULARY = 304  # more than the tokenizer has, as in Qwen
LLAMA = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "tie_word_embeddings": True,
}
GPT2 = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 40, "n_ctx": 40}
LLAMA3 = LLAMA | {"rope_parameters": LLAMA3_ROPE, "tie_word_embeddings": False}
QWEN2 = LLAMA | {"rope_parameters": {"rope_type": "default", "rope_theta": 1e6}}
# The architecture, the tokenizer's family and GGUF's name for it, and the settings.
MODELS: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "gpt2": ("gpt2", "gpt2", "gpt-2", GPT2),
    "llama": ("llama", "smollm", "smollm", LLAMA | {"rms_norm_eps": 1e-2}),
    "llama3": ("llama", "llama3", "llama-bpe", LLAMA3),
    "qwen2": ("qwen2", "qwen2", "qwen2", QWEN2),
    "qwen3": ("qwen3", "qwen2", "qwen2", LLAMA | {"head_dim": 16}),
}
FILE_TYPES = {"": gguf.LlamaFileType.MOSTLY_BF16, "-q8_0": gguf.LlamaFileType.MOSTLY_Q8_0}


def round_to_q8_0(model: torch.nn.Module) -> None:
    """q8_0 treats each row by itself, so this need not know the converter's order of rows."""
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, parameter in model.named_parameters():
        if parameter.dim() == 2 and "wpe" not in name:
            transposed = isinstance(model.get_submodule(name.removesuffix(".weight")), Conv1D)
            weight = parameter.T if transposed else parameter
            codes = gguf.quantize(weight.contiguous().numpy(), q8)
            weight.copy_(torch.from_numpy(gguf.dequantize(codes, q8)))


def record(name: str, folder: Path) -> dict[str, torch.Tensor]:
    architecture, family, pre, settings = MODELS[name]
    tokenizer = train(family, 296)
    special = {"bos_token": BEGIN, "eos_token": END}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    ids = {f"{key}_id": tokenizer.token_to_id(token) for key, token in special.items()}
    config = AutoConfig.for_model(architecture, vocab_size=VOCABULARY, **ids, **settings)
    model = AutoModelForCausalLM.from_config(config)
    for parameter in model.parameters():  # so that no bias is 0 and no norm 1
        parameter.normal_(0.5 * (parameter.dim() == 1), 0.3)
    model.bfloat16().save_pretrained(folder)
    (folder / "generation_config.json").unlink(missing_ok=True)

    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens = torch.tensor([tokenizer.encode(TEXT).ids])
    expected = {f"{name}.tokens": tokens[0].int()}
    for suffix, file_type in FILE_TYPES.items():
        converter = conversion.get_model_class(type(model).__name__)(
            folder, file_type, OUT / f"{name}{suffix}.gguf", eager=True, model_name=name
        )
        converter.get_vocab_base_pre = lambda _: pre  # it knows only the real vocabularies
        converter.write()
        if suffix:
            round_to_q8_0(model)
        expected[f"{name}{suffix}.logits"] = model(tokens).logits[0, -1].clone()
    return expected


@torch.no_grad()
def main() -> None:
    torch.manual_seed(1)
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    expected: dict[str, torch.Tensor] = {}
    for name in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            expected |= record(name, Path(folder))
            if name == "llama3":
                shutil.copytree(folder, OUT / name)
    save_file(expected, OUT / "expected.safetensors")
    (OUT / "text.txt").write_text(TEXT)


if __name__ == "__main__":
    main()
