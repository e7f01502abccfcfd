"""Compares `quantscope eval` on real models with transformers and PyTorch's quantizers.

Usage: python scripts/check_language.py QUANTSCOPE FOLDER... [--text FILE] [--windows N]

Each side tokenizes the text itself. The weights get 4 bits, affine, in groups of 32. It needs
torch and transformers, and reads the peak memory as Linux reports it.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

CONTEXT, GROUP = 512, 32
PERPLEXITY_WITHIN, KL_WITHIN, MEMORY_TIMES = 1e-3, 0.02, 2.5

Figures = dict[str, float]


def ours(program: str, folder: Path, text: Path, windows: int) -> Figures:
    flags = f"--json --bits 4 --group {GROUP} --context {CONTEXT} --windows {windows}".split()
    call = [program, "eval", str(folder), "--text", str(text), *flags]
    with subprocess.Popen(call, stdout=subprocess.PIPE) as child:
        printed = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(call)} failed")
    figures: Figures = json.loads(printed)
    return figures | {"peak_bytes": usage.ru_maxrss * 1024}


def theirs(folder: Path, text: Path, windows: int) -> Figures:
    # A child's peak memory starts at its parent's, so these load only after quantscope has run.
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from language_oracle import Grid, Recipe, block_layers, compare, quantize

    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer.encode(text.read_text(), verbose=False)
    cut = torch.tensor(ids[: min(windows, len(ids) // CONTEXT) * CONTEXT]).reshape(-1, CONTEXT)
    if tokenizer.encode("a")[0] == tokenizer.bos_token_id:
        cut[:, 0] = tokenizer.bos_token_id
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        figures = compare(model, quantize(model, Recipe(Grid(4), GROUP), block_layers(model)), cut)
    return figures | {"float32_bytes": 4 * model.num_parameters()}


def agree(got: Figures, want: Figures) -> bool:
    limits = {"tokens": 0, "float_perplexity": PERPLEXITY_WITHIN, "kl": KL_WITHIN}
    passed = True
    for name in ["tokens", "float_perplexity", "perplexity", "kl", "top1_agreement"]:
        off = abs(got[name] / want[name] - 1)
        passed &= name not in limits or off <= limits[name]
        print(f"  {name:17} {got[name]:12.7g} against {want[name]:12.7g}, off by {off:.1e}")
    times = got["peak_bytes"] / want["float32_bytes"]
    print(f"  peak memory {got['peak_bytes'] / 1e6:.0f} MB, {times:.2f} times the float32 model")
    return passed and times < MEMORY_TIMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quantscope")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--text", type=Path, default=Path("internal/nn/story/text.txt"))
    parser.add_argument("--windows", type=int, default=2)
    args = parser.parse_args()
    results = {f: ours(args.quantscope, f, args.text, args.windows) for f in args.folders}
    failed = []
    for folder, got in results.items():
        print(folder.name)
        if not agree(got, theirs(folder, args.text, args.windows)):
            failed.append(folder.name)
    if failed:
        sys.exit(f"outside the limits: {', '.join(failed)}")


if __name__ == "__main__":
    main()
