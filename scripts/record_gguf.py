"""Record the IQ codebooks, and the fixtures of internal/tensorfile/gguf.

Usage: python scripts/record_gguf.py LIBGGML_BASE LLAMA_GGUF_SPLIT

The expected values are ggml's own, from a libggml-base that has Q2_0 and F8_E4M3. Where the gguf
package decodes a type too, the two must agree bit for bit.
"""

import argparse
import ctypes
import shutil
import subprocess
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

TENSORFILE = Path(__file__).resolve().parent.parent / "internal/tensorfile"
OUT = TENSORFILE / "gguf/testdata"
RNG = np.random.default_rng(7)

# The type number, and the values and bytes of a block. The gguf package lacks the last two.
TYPES: dict[str, tuple[int, int, int]] = {
    kind.name.lower(): (kind.value, *sizes)
    for kind, sizes in gguf.GGML_QUANT_SIZES.items()
    if sizes[0] > 1 and kind.name not in ("Q8_1", "Q8_K")
} | {"q2_0": (42, 64, 18), "f8_e4m3": (43, 1, 1)}


def record_codebooks() -> None:
    """Each entry becomes 16 bits: the ranks of its levels, the first in the low bits."""
    entries = []
    for name in ["IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S", "IQ1_S"]:
        codec = getattr(gguf.quants, name)
        codec.init_grid()
        ranks = np.searchsorted(codec.grid_map, codec.grid.reshape(codec.grid_shape))
        entries.append((ranks << np.arange(0, 16, 16 // ranks.shape[1])).sum(axis=1))
    np.concatenate(entries).astype("<u2").tofile(TENSORFILE / "dtype/codebooks.bin")


def decode(ggml: ctypes.CDLL, name: str, blocks: NDArray[np.uint8]) -> NDArray[np.float32]:
    number, length, size = TYPES[name]
    values = np.empty((*blocks.shape[:-1], blocks.shape[-1] // size * length), np.float32)
    row = getattr(ggml, "dequantize_row_" + name.replace("_k", "_K"))
    row(blocks.ctypes, values.ctypes, ctypes.c_int64(values.size))
    if name not in ("q1_0", "q2_0", "f8_e4m3"):
        second = gguf.dequantize(blocks, gguf.GGMLQuantizationType(number))
        assert ((second.view("u4") == values.view("u4")) | np.isnan(values)).all(), name
    return values


def random_blocks(name: str, *shape: int) -> NDArray[np.uint8]:
    """Any bytes are a valid block, and random ones try every bit."""
    _, length, size = TYPES[name]
    return RNG.integers(0, 256, (*shape[:-1], shape[-1] // length * size), dtype=np.uint8)


def add(writer: gguf.GGUFWriter, name: str, kind: str, blocks: NDArray[np.uint8]) -> None:
    number: Any
    number, length, size = TYPES[kind]
    shape = (*blocks.shape[:-1], blocks.shape[-1] // size * length)
    # As int8, the bytes pass through without the writer needing to know the type.
    writer.add_tensor(name, blocks.view(np.int8), raw_shape=shape, raw_dtype=number)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def record_types(ggml: ctypes.CDLL) -> None:
    writer, expected = gguf.GGUFWriter(OUT / "types.gguf", "llama"), {}
    for name in TYPES:
        blocks = random_blocks(name, 2, 256)
        if name == "nvfp4":
            blocks[0, :4] = [0, 0x7F, 0xFF, 0x83]  # Zero, both NaNs, and a stray sign.
        add(writer, name, name, blocks)
        expected[name] = decode(ggml, name, blocks)
    finish(writer)
    np.savez_compressed(OUT / "types.npz", allow_pickle=False, **expected)


def record_model(ggml: ctypes.CDLL, split: str) -> None:
    """Weights with a scale beside them, as llama.cpp's converter writes NVFP4 and FP8."""
    writer, expected = gguf.GGUFWriter(OUT / "model.gguf", "llama"), {}
    writer.add_head_count(9)
    writer.add_head_count_kv([3, 1])
    writer.add_rope_freq_base(1e5)
    writer.add_add_bos_token(True)
    writer.add_token_list(["a", "Ġb", ""])
    writer.add_token_types([1, 3, -1])
    writer.add_token_scores([0.5, -1.5, 2.0])
    for layer, kind, shape, count in [
        ("blk.0.attn_q", "nvfp4", (2, 64), 1),
        ("blk.0.ffn_up_exps", "nvfp4", (3, 2, 64), 3),
        ("output", "f8_e4m3", (2, 32), 1),
    ]:
        blocks, scale = random_blocks(kind, *shape), RNG.random(count, np.float32)
        add(writer, layer + ".weight", kind, blocks)
        writer.add_tensor(layer + ".scale", scale)
        factor = scale.reshape(-1, *[1] * (len(shape) - 1))
        expected[layer + ".weight"] = decode(ggml, kind, blocks) * factor
    finish(writer)
    np.savez_compressed(OUT / "model.npz", allow_pickle=False, **expected)

    writer = gguf.GGUFWriter(OUT / "whole.gguf", "llama")
    writer.add_token_list(["a", "b"])
    for name in ["a", "b"]:
        add(writer, name + ".weight", "nvfp4", random_blocks("nvfp4", 2, 64))
        writer.add_tensor(name + ".scale", RNG.random(1, np.float32))
    finish(writer)
    for folder, options in [("split", []), ("empty-first", ["--no-tensor-first-split"])]:
        (OUT / folder).mkdir()
        paths = [OUT / "whole.gguf", OUT / folder / "m"]
        subprocess.run([split, "--split-max-tensors", "3", *options, *paths], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libggml_base")
    parser.add_argument("llama_gguf_split")
    args = parser.parse_args()
    ggml = ctypes.CDLL(args.libggml_base)
    np.seterr(all="ignore")
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    record_codebooks()
    record_types(ggml)
    record_model(ggml, args.llama_gguf_split)


if __name__ == "__main__":
    main()
