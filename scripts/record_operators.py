#!/usr/bin/env python3
"""Records what PyTorch, gguf, bitsandbytes and NumPy compute, for the Go tests to match."""

import argparse
import multiprocessing
import os
import warnings
from pathlib import Path

import torch

from operators import calibration, forward, gradients, probes, states, stored, streams, synth

REPOSITORY = Path(__file__).resolve().parent.parent
FIXTURES = REPOSITORY / "internal" / "conformance" / "testdata"


def record_unfused() -> None:
    """Uses the plain kernels, because the compiler fused some multiply-adds in the AVX ones."""
    os.environ["ATEN_CPU_CAPABILITY"] = "default"
    warnings.simplefilter("ignore")
    forward.record().save(FIXTURES / "forward.safetensors")
    streams.record_modules().save(FIXTURES / "modules.safetensors")
    gradients.record("cpu").save(FIXTURES / "gradients.safetensors")


def record_cpu() -> None:
    from operators import formats  # only this mode needs gguf and bitsandbytes

    synth.record(REPOSITORY / "internal" / "synth" / "testdata" / "checksums.json")
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # a process chooses kernels once
        pool.apply(record_unfused)
    calibration.record_histograms().save(FIXTURES / "histograms.safetensors")
    calibration.record_percentiles().save(FIXTURES / "percentiles.safetensors")
    stored.record().save(FIXTURES / "stored.safetensors")
    formats.record().save(FIXTURES / "formats.safetensors")
    states.record(FIXTURES / "states").save(FIXTURES / "states.safetensors")


def record_cuda(folder: Path) -> None:
    if not torch.cuda.is_available():
        raise SystemExit("--cuda needs a GPU and a PyTorch that was built for it")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        streams.record_fused("cuda").save(folder / "cuda_fused.safetensors")
        gradients.record("cuda").save(folder / "cuda_gradients.safetensors")
    finally:
        report = probes.report(["cpu", "cuda"])
        (folder / "differences.txt").write_text(report, encoding="utf-8")
        print(report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--cuda", metavar="OUTDIR", type=Path, help="record what only a GPU gives")
    mode.add_argument("--differences", action="store_true", help="probe where PyTorch differs")
    mode.add_argument("--check-states", action="store_true", help="load our states in PyTorch")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # torch.ao and quantized tensors announce their deprecation
    torch.set_num_threads(1)
    if arguments.cuda:
        record_cuda(arguments.cuda)
    elif arguments.differences:
        print(probes.report(["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]))
    elif arguments.check_states:
        states.check(REPOSITORY)
    else:
        record_cpu()


if __name__ == "__main__":
    main()
