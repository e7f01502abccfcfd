"""Times transformers on the work of BenchmarkLanguage, in internal/nn/transformer.

    python scripts/bench_language.py --backend cpu story 135M
    go test ./internal/nn/transformer -run '^$' -bench Language/cpu

The models have random weights, and run in float32 without TF32. A time is the mean of the
runs after the first, as Go's is, and each line has the name of the benchmark that it matches.
"""

import argparse
import inspect
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, DynamicCache

SHAPES = Path(__file__).parent.parent / "internal/nn/transformer/testdata/shapes"
GENERATED = 128


def run(model: torch.nn.Module, tokens: torch.Tensor, rows: int) -> None:
    """Passes the tokens so many at a time. Each pass ends with its last logits on the host."""
    options: dict[str, Any] = {"use_cache": rows < tokens.numel()}
    if options["use_cache"]:  # the argument's name depends on the release
        known = inspect.signature(model.forward).parameters
        options["cache" if "cache" in known else "past_key_values"] = DynamicCache()
    for chunk in tokens.split(rows, dim=1):
        model(chunk, **options).logits[0, -1].cpu()


def seconds(model: torch.nn.Module, tokens: torch.Tensor, rows: int, at_least: float) -> float:
    run(model, tokens, rows)
    start, runs = time.perf_counter(), 0
    while runs == 0 or time.perf_counter() - start < at_least:
        run(model, tokens, rows)
        runs += 1
    return (time.perf_counter() - start) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("shapes", nargs="+", choices=[p.stem for p in SHAPES.glob("*.json")])
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--seconds", type=float, default=5, help="the least time for a line")
    args = parser.parse_args()

    torch.set_float32_matmul_precision("highest")
    torch.set_grad_enabled(False)
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
    for shape in args.shapes:
        config = AutoConfig.from_pretrained(SHAPES / f"{shape}.json")
        with torch.device(args.backend):
            model = AutoModelForCausalLM.from_config(config).float().eval()
        context = config.max_position_embeddings
        for name, rows, count in ("window", context, context), ("generate", 1, GENERATED):
            tokens = 37 * torch.arange(count, device=args.backend)[None] % config.vocab_size
            mean = seconds(model, tokens, rows, args.seconds)
            label = f"{args.backend}/{shape}/{name}"
            print(f"{label:24}{1e3 * mean:12.2f} ms{count / mean:12.1f} tokens/s", flush=True)


if __name__ == "__main__":
    main()
