"""Records what quantization does to the models of record_transformers.py, for internal/nn/lm.

Run it from the repository's root. It needs torch and transformers.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from language_oracle import Grid, Model, Recipe, block_layers, compare, quantize, scored

MODELS = Path("internal/nn/transformer/testdata")
OUT = Path("internal/nn/lm/testdata/recorded.jsonl")
COMMAND = Path("internal/cli/testdata/eval.json")
STORY = Path("internal/nn/story/model")
CONTEXT = 15
# A case is a recipe, whether it takes in the embedding and the head, and its windows.
CASES = {
    "4-bit rows, several batches": (Recipe(Grid(4)), False, 280),
    "8-bit symmetric tensors": (Recipe(Grid(8, True), "tensor"), False, 4),
    "3-bit groups, every layer": (Recipe(Grid(3), 4), True, 4),
    "dynamic activations": (Recipe(Grid(8), activations=Grid(4)), True, 4),
    "static activations": (Recipe(Grid(8), activations=Grid(4), static=True), True, 4),
    "keys and values": (Recipe(kv=Grid(3)), False, 4),
}
# The tiny models only repeat one token, so the trained one does the writing.
WRITING = {
    "4-bit weights": Recipe(Grid(4)),
    "3-bit keys and values": Recipe(kv=Grid(3)),
    "6-bit weights and activations": Recipe(Grid(6), activations=Grid(6)),
}


def text(seed: int, windows: int) -> Tensor:
    """Tokens from the minimal standard generator, which the test repeats."""
    tokens = [(seed := seed * 48271 % (2**31 - 1)) % 40 for _ in range(windows * CONTEXT)]
    return torch.tensor(tokens).reshape(windows, CONTEXT)


def streams(model: Model, windows: Tensor) -> list[Tensor]:
    blocks, seen = getattr(model.base_model, "layers", None) or model.base_model.h, []
    hooks = [block.register_forward_hook(lambda _, __, y: seen.append(y)) for block in blocks]
    model(windows)
    for hook in hooks:
        hook.remove()
    return [scored(y).double() for y in seen]


def greedy(model: Model, prompt: Tensor, n: int) -> list[int]:
    """Runs the whole text again for each token, where quantscope keeps a cache."""
    for _ in range(n):
        prompt = torch.cat([prompt, model(prompt).logits[:, -1:].argmax(-1)], 1)
    return prompt[0, -n:].tolist()


def record(model: Model, recipe: Recipe, outer: bool, count: int) -> dict[str, Any]:
    layers, windows, calibration = block_layers(model), text(1, count), text(2, 3)
    if outer:
        embedding = next(n for n, m in model.named_modules() if m is model.get_input_embeddings())
        layers = [embedding, *layers, "lm_head"]
    quantized = quantize(model, recipe, layers, calibration)
    result: dict[str, Any] = {"recipe": asdict(recipe), "outer": outer, "windows": count}
    result |= compare(model, quantized, windows)
    if count < 10:
        result["build_up"] = [
            float(10 * (x.square().sum() / (y - x).square().sum()).log10())
            for x, y in zip(streams(model, windows), streams(quantized, windows), strict=True)
        ]
        result["sensitivity"] = {
            name: compare(model, quantize(model, recipe, [name], calibration), windows)["kl"]
            for name in layers
            if outer
        }
    return result


def record_command(model: Model, tokens: Tensor) -> None:
    """What `quantscope eval story-model` must print, on three windows of 64 tokens."""
    recipe, windows = Recipe(Grid(4), 32), tokens[: 3 * 64].reshape(3, 64)
    layers = {
        name: compare(model, quantize(model, recipe, [name]), windows)["kl"]
        for name in block_layers(model)
    }
    worst = max(layers, key=layers.__getitem__)
    figures = compare(model, quantize(model, recipe, layers), windows)
    first = {"name": worst.removeprefix("model."), "kl": layers[worst]}
    COMMAND.write_text(json.dumps(figures | {"layers": [first]}) + "\n")


if __name__ == "__main__":
    OUT.parent.mkdir(exist_ok=True)
    with torch.no_grad(), OUT.open("w") as out:
        for name in ["gpt2", "llama3", "qwen3"]:
            model = AutoModelForCausalLM.from_pretrained(MODELS / name, dtype=torch.float32)
            for case, arguments in CASES.items():
                line = {"model": name, "name": case} | record(model, *arguments)
                print(json.dumps(line), file=out)
        model = AutoModelForCausalLM.from_pretrained(STORY, dtype=torch.float32)
        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(STORY / "tokenizer.json"))
        prompt = tokenizer.encode("The old woman went into the")
        for case, recipe in WRITING.items():
            tokens = greedy(
                quantize(model, recipe, block_layers(model)), torch.tensor([prompt]), 12
            )
            line = {"model": "story", "name": case, "recipe": asdict(recipe)}
            print(json.dumps(line | {"prompt": prompt, "greedy": tokens}), file=out)
        record_command(model, torch.tensor(tokenizer.encode((STORY / "../text.txt").read_text())))
