#!/usr/bin/env python3
"""Records what llama.cpp's encoder makes of the K-quants, and gguf of our blocks.

    python scripts/record_kquants.py LIBGGML_BASE SMOLLM2_FOLDER GPT2_FOLDER

It writes internal/conformance/testdata/kquants.npz, and prints ggml's speed. The
importance of a real weight is the power of its layer's input over this file's text.
"""

import ctypes
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gguf
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer

OUT = Path(__file__).parent.parent / "internal/conformance/testdata/kquants.npz"
FORMATS = ["q2_k", "q3_k", "q4_k", "q5_k", "q6_k"]
VALUES = 12288  # of each case

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]


def encode(ggml: ctypes.CDLL, name: str, x: Floats, importance: Floats | None) -> Bytes:
    kind = gguf.GGMLQuantizationType[name.upper()]
    out = np.zeros(x.size // 256 * gguf.GGML_QUANT_SIZES[kind][1], np.uint8)
    pointer, size = ctypes.c_void_p, ctypes.c_int64
    ggml.ggml_quantize_chunk.argtypes = [ctypes.c_int, pointer, pointer, size, size, size, pointer]
    weights = None if importance is None else importance.ctypes.data
    ggml.ggml_quantize_chunk(kind, x.ctypes.data, out.ctypes.data, 0, *x.shape, weights)
    return out


def decode(name: str, blocks: Bytes) -> Floats:
    return np.asarray(gguf.quants.dequantize(blocks, gguf.GGMLQuantizationType[name.upper()]))


def sqnr(ggml: ctypes.CDLL, name: str, x: Floats, importance: Floats | None) -> float:
    error = decode(name, encode(ggml, name, x, importance)).reshape(x.shape) - x
    weights = np.ones(1) if importance is None else importance.astype(np.float64)
    return float(10 * np.log10((weights * x**2).sum() / (weights * error**2).sum()))


def real_layer(folder: str, layer: str) -> tuple[Floats, Floats]:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    module, inputs = model.get_submodule(layer), []
    module.register_forward_pre_hook(lambda _, args: inputs.append(args[0][0]))
    tokens = AutoTokenizer.from_pretrained(folder)(__doc__, return_tensors="pt").input_ids
    with torch.no_grad():
        model(tokens)
    weight = module.weight if isinstance(module, torch.nn.Linear) else module.weight.T
    return weight.detach().numpy(), inputs[0].square().mean(0).numpy()


def main() -> None:
    library, smollm2, gpt2 = sys.argv[1:]
    ggml, random = ctypes.CDLL(library), np.random.default_rng(0)
    uneven = random.lognormal(0, 2, 512).astype(np.float32)
    cases = {
        "gaussian": (random.normal(size=(24, 512)).astype(np.float32), uneven),
        "heavy-tailed": (random.standard_t(3, (24, 512)).astype(np.float32), uneven),
        "smollm2": real_layer(smollm2, "model.layers.15.mlp.down_proj"),
        "gpt2": real_layer(gpt2, "transformer.h.5.attn.c_attn"),
    }
    arrays: dict[str, NDArray[np.generic]] = {}
    for case, (whole, importance) in cases.items():
        rows = np.linspace(0, len(whole) - 1, VALUES // whole.shape[1]).astype(int)
        arrays[f"{case}.x"] = halves = whole[rows].astype(np.float16)
        arrays[f"{case}.importance"] = importance
        x = np.ascontiguousarray(halves, np.float32)
        arrays[f"{case}.sqnr"] = np.array(
            [[sqnr(ggml, name, x, weights) for weights in (None, importance)] for name in FORMATS]
        )
    x = random.normal(size=(256, 4096)).astype(np.float32)
    for name in FORMATS:
        start = time.process_time()
        encode(ggml, name, x, None)
        print(f"{name}: {1000 * (time.process_time() - start):.0f} ms for 2^20 values on one core")
    with tempfile.TemporaryDirectory() as folder:
        test = ["go", "test", "./internal/conformance", "-run", "GGUFReadsOur", "-blocks", folder]
        subprocess.run(test, check=True)
        for name in FORMATS:
            arrays[f"{name}.decoded"] = decode(name, np.fromfile(Path(folder) / name, np.uint8))
    np.savez_compressed(OUT, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
