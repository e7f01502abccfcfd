"""Writes a tiny model of each architecture, with the logits that transformers gives it.

Run it from the repository's root. It needs torch and transformers.
"""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM

OUT = Path("internal/nn/transformer/testdata")
VOCABULARY = 40
LLAMA = {
    "hidden_size": 24,
    "intermediate_size": 20,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
}
# Of a head's six waves one is kept, two are blended and three are slowed.
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 50.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "gpt2": ("gpt2", {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 32}),
    "llama": ("llama", {**LLAMA, "tie_word_embeddings": True, "rms_norm_eps": 1e-2}),
    "llama3": (
        "llama",
        {
            **LLAMA,
            "head_dim": 12,
            "rope_parameters": LLAMA3_ROPE,
            "attention_bias": True,
            "mlp_bias": True,
        },
    ),
    "qwen2": ("qwen2", {**LLAMA, "rope_parameters": {"rope_type": "default", "rope_theta": 1e6}}),
    "qwen3": ("qwen3", {**LLAMA, "head_dim": 8, "tie_word_embeddings": True}),
}


def record(name: str, architecture: str, settings: dict[str, Any]) -> None:
    config = AutoConfig.for_model(
        architecture, vocab_size=VOCABULARY, bos_token_id=0, eos_token_id=0, **settings
    )
    model = AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():  # so that no bias is 0 and no norm 1
            parameter.normal_(0.5 * (parameter.dim() == 1), 0.3)
        model.half().save_pretrained(OUT / name)
        tokens = torch.randint(VOCABULARY, (2, 19))
        logits = AutoModelForCausalLM.from_pretrained(OUT / name, dtype=torch.float32)(
            tokens
        ).logits
    (OUT / name / "generation_config.json").unlink(missing_ok=True)
    save_file({"tokens": tokens.int(), "logits": logits}, OUT / f"{name}.logits.safetensors")


if __name__ == "__main__":
    torch.manual_seed(1)
    for name, (architecture, settings) in MODELS.items():
        record(name, architecture, settings)
