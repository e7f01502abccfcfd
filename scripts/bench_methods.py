"""Runs GPTQ or AWQ in quantscope and in llm-compressor, and prints each one's KL and time.

Usage: python scripts/bench_methods.py QUANTSCOPE FOLDER gptq|awq BITS

Both get the built-in calibration text and the same grid: affine, in groups of 64. Otherwise
each has its defaults, on the CPU. quantscope's time is its whole run, with loading and scoring,
and llm-compressor's is that of `oneshot` alone. It needs llmcompressor.
"""

import argparse
import copy
import json
import subprocess
import time
from pathlib import Path

import torch
from llmcompressor import oneshot
from llmcompressor.modifiers.gptq import GPTQModifier
from llmcompressor.modifiers.quantization import QuantizationModifier
from llmcompressor.modifiers.transform.awq import AWQModifier
from transformers import AutoModelForCausalLM, AutoTokenizer

from language_oracle import compare

CONTEXT, GROUP = 512, 64
TEXTS = Path(__file__).parent.parent / "internal/nn/story"


def ours(program: str, folder: Path, algorithm: str, bits: int) -> tuple[float, float]:
    flags = f"--json --backend cpu --bits {bits} --group {GROUP} --algorithm {algorithm}".split()
    start = time.perf_counter()
    printed = subprocess.check_output([program, "eval", str(folder), *flags])
    return json.loads(printed)["kl"], time.perf_counter() - start


def windows(folder: Path, name: str) -> torch.Tensor:
    ids = AutoTokenizer.from_pretrained(folder).encode((TEXTS / name).read_text(), verbose=False)
    return torch.tensor(ids[: len(ids) // CONTEXT * CONTEXT]).reshape(-1, CONTEXT)


def theirs(folder: Path, algorithm: str, bits: int) -> tuple[float, float]:
    weights = {"num_bits": bits, "symmetric": False, "strategy": "group", "group_size": GROUP}
    groups = {"all": {"targets": ["Linear"], "weights": weights}}
    recipe = [GPTQModifier(config_groups=groups, ignore=["lm_head"])]
    if algorithm == "awq":
        recipe = [AWQModifier(), QuantizationModifier(config_groups=groups, ignore=["lm_head"])]
    # Its AWQ pins memory, which PyTorch refuses without a GPU.
    torch.Tensor.pin_memory = lambda self: self  # type: ignore[method-assign, assignment, misc]
    samples = [{"input_ids": window} for window in windows(folder, "calibration.txt")]
    loader = torch.utils.data.DataLoader(samples)  # type: ignore[arg-type, var-annotated]
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    quantized = copy.deepcopy(model)
    start = time.perf_counter()
    oneshot(model=quantized, dataset=loader, recipe=recipe)
    seconds = time.perf_counter() - start
    with torch.no_grad():
        return compare(model, quantized, windows(folder, "text.txt"))["kl"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quantscope")
    parser.add_argument("folder", type=Path)
    parser.add_argument("algorithm", choices=["gptq", "awq"])
    parser.add_argument("bits", type=int)
    args = parser.parse_args()
    work = args.folder, args.algorithm, args.bits
    results = {"quantscope": ours(args.quantscope, *work), "llm-compressor": theirs(*work)}
    for name, (kl, seconds) in results.items():
        print(f"{name:15} {args.algorithm} at {args.bits} bits: KL {kl:.4f} in {seconds:.1f} s")


if __name__ == "__main__":
    main()
