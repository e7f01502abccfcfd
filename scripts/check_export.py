"""Has transformers load what `quantscope export` writes, and compares its perplexity with `eval`'s.

Usage: python scripts/check_export.py QUANTSCOPE [MODEL] [--windows N] [--settings "FLAGS"]...

Run it in the repository's root. Without --settings it goes through every kind of scheme.
transformers gets the folder and no other argument, and tokenizes the text itself.
It needs torch, transformers and compressed-tensors.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from language_oracle import scored

WITHIN = 0.005
TEXT = Path(__file__).parent.parent / "internal/nn/story/text.txt"
SETTINGS = [
    *(f"--bits {bits} --group 32" for bits in range(2, 9)),
    "--bits 4 --group 64 --symmetric",
    "--bits 5 --axis 0",
    "--bits 5",
    "--bits 4 --axis 0 --symmetric --signed=false",
    "--bits 6 --symmetric",
    "--bits 4 --axis 1",
    "--bits 4 --group 48",
    "--bits 4 --group 32 --layers all",
    "--bits 4 --group 32 --layers embedding",
    "--plan scripts/check_export.yaml --algorithm awq --activation-bits 8",
    "--format fp8-e4m3",
    "--format fp8-e4m3 --axis 0 --activation-bits 8",
    "--format fp8-e4m3 --group 32",
    "--format nvfp4",
    "--format nvfp4 --algorithm gptq",
    "--format mxfp4",
    "--axis 0 --symmetric --activation-bits 8",
    "--axis 0 --activation-bits 8 --activation-scale static",
    "--bits 4 --group 32 --activation-bits 10",
    "--bits 4 --group 32 --activation-bits 12 --activation-scale static",
    "--bits 3 --group 32 --algorithm gptq --observer mse",
    "--bits 3 --group 32 --algorithm awq",
    "--bits 3 --group 32 --algorithm awq --layers q_proj,o_proj,down_proj",
    "--smooth 0.5 --symmetric --activation-bits 8 --activation-scale static",
]


def run(*call: str) -> dict[str, float]:
    figures: dict[str, float] = json.loads(subprocess.check_output([*call, "--json"]))
    return figures


def perplexity(folder: str, windows: int, context: int) -> float:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer.encode(TEXT.read_text(), verbose=False)
    cut = torch.tensor(ids[: windows * context]).reshape(windows, context)
    if tokenizer.encode("a")[0] == tokenizer.bos_token_id:
        cut[:, 0] = tokenizer.bos_token_id
    model, loading = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    if any(loading.values()):
        sys.exit(f"the tensors are not those that transformers expects: {loading}")
    with torch.no_grad():
        logits = scored(model(cut).logits).float()
    loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), scored(cut.roll(-1, 1)).ravel())
    return float(loss.exp())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quantscope")
    parser.add_argument("model", nargs="?", default="story-model")
    parser.add_argument("--windows", type=int, default=8)
    parser.add_argument("--settings", action="append")
    args = parser.parse_args()
    passed = True
    for settings in args.settings or SETTINGS:
        given = [args.model, *settings.split()]
        ours = run(args.quantscope, "eval", *given, "--windows", str(args.windows))
        with tempfile.TemporaryDirectory() as folder:
            run(args.quantscope, "export", *given, "--out", folder)
            theirs = perplexity(folder, int(ours["windows"]), int(ours["context"]))
        off = abs(theirs / ours["perplexity"] - 1)
        passed &= off <= WITHIN
        print(f"{ours['perplexity']:10.4f} {theirs:10.4f} off by {off:.0e} {settings}", flush=True)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
