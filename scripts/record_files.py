"""Record the fixtures of internal/tensorfile with the real libraries.

Usage: python scripts/record_files.py

expected.json says, for each file, what the library that owns its format makes of it: every
tensor's type, shape and the SHA-256 of its row-major float32 values, with NaNs made alike.
"""

import hashlib
import io
import json
import shutil
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes
import numpy as np
import safetensors.torch
import torch
import torch.distributed.checkpoint.state_dict_saver as distributed_saver
from numpy.typing import NDArray

OUT = Path(__file__).resolve().parent.parent / "internal/tensorfile/testdata/recorded"
RNG = np.random.default_rng(7)

Summary = dict[str, Any]
Expected = dict[str, dict[str, Summary | None]]  # None marks a tensor that must be skipped.

FLOAT8 = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


def summarize(values: NDArray[Any], dtype: str) -> Summary:
    with np.errstate(over="ignore", invalid="ignore"):
        flat = values.astype("<f4").ravel(order="C")
    flat[np.isnan(flat)] = np.nan
    return {
        "dtype": dtype,
        "shape": list(values.shape),
        "sha256": hashlib.sha256(flat.tobytes()).hexdigest(),
    }


def summarize_torch(tensors: Mapping[str, torch.Tensor]) -> dict[str, Summary | None]:
    def one(t: torch.Tensor) -> Summary | None:
        if t.is_complex() or t.is_sparse or t.is_meta:
            return None
        values = t.dequantize() if t.is_quantized else t.detach().float()
        return summarize(values.numpy(), str(t.dtype).removeprefix("torch."))

    return {name: one(t) for name, t in tensors.items()}


def sample(dtype: str) -> NDArray[Any]:
    """Twelve values that reach the corners of a type."""
    if dtype == "bool":
        return RNG.random((3, 4)) < 0.5
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        middle = RNG.integers(limits.min, limits.max, 10, dtype=np.dtype(dtype))
        return np.concatenate([np.array([limits.min, limits.max], dtype), middle]).reshape(3, 4)
    info = np.finfo(dtype)
    corners = np.array([-0.0, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal], dtype)
    return (
        np.concatenate([corners, RNG.normal(size=6).astype(dtype) / 3]).astype(dtype).reshape(3, 4)
    )


def record_numpy() -> Expected:
    cube = RNG.normal(size=(2, 3, 4)).astype("float32")
    expected: Expected = {}
    for name, array, version in [
        ("plain", cube, (1, 0)),
        ("fortran-big-endian", np.asfortranarray(cube.astype(">f8")), (2, 0)),
        ("scalar", np.array(2.5, "float16"), (3, 0)),
    ]:
        with (OUT / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
        expected[f"{name}.npy"] = {name: summarize(np.load(OUT / f"{name}.npy"), array.dtype.name)}

    arrays = {
        dtype: sample(dtype) for dtype in [*INTEGERS, "bool", "float16", "float32", "float64"]
    }
    arrays |= {
        f"big/{name}": arrays[name].astype(arrays[name].dtype.newbyteorder(">"))
        for name in list(arrays)
    }
    arrays |= {
        "fortran": np.asfortranarray(cube),
        "empty": np.zeros((0, 3)),
        "scalar": np.array(-7),
    }
    unreadable = {
        "complex": np.array([1j]),
        "strings": np.array(["a"]),
        "objects": np.array([[1], None], object),
        "records": np.zeros(2, [("x", "f4")]),
    }
    few = {name: arrays[name] for name in ["float32", "fortran"]}
    for name, save, good, bad in [
        ("compressed.npz", np.savez_compressed, arrays, unreadable),
        ("stored.npz", np.savez, few, {}),
        ("long-double.npz", np.savez, {"x87": sample("longdouble")}, {}),
    ]:
        save(OUT / name, allow_pickle=True, **good, **bad)
        loaded = np.load(OUT / name)
        expected[name] = {
            key: summarize(loaded[key], loaded[key].dtype.name) for key in good
        } | dict.fromkeys(bad)
    return expected


def every_torch_type() -> dict[str, torch.Tensor]:
    tensors = {
        name: torch.from_numpy(sample(name))
        for name in [*INTEGERS, "bool", "float16", "float32", "float64"]
    }
    tensors |= {
        name: torch.arange(256, dtype=torch.uint8).view(getattr(torch, name)) for name in FLOAT8
    }
    tensors["bfloat16"] = torch.cat([tensors["float32"].flatten(), torch.randn(9)]).bfloat16()
    tensors |= {
        "scalar": torch.tensor(1.5),
        "empty": torch.zeros(2, 0),
        "complex": torch.tensor([1j]),
    }
    return tensors


def record_safetensors() -> Expected:
    tensors = every_torch_type()
    safetensors.torch.save_file(tensors, OUT / "types.safetensors", {"format": "pt"})

    (OUT / "sharded").mkdir()
    shards = [
        {"a.weight": torch.randn(2, 3), "a.bias": torch.randn(2)},
        {"b.weight": torch.randn(4).bfloat16()},
    ]
    homes: dict[str, str] = {}
    for number, shard in enumerate(shards, 1):
        name = f"model-{number:05}-of-00002.safetensors"
        safetensors.torch.save_file(shard, OUT / "sharded" / name)
        homes |= dict.fromkeys(shard, name)
    (OUT / "sharded/model.safetensors.index.json").write_text(
        json.dumps({"metadata": {}, "weight_map": homes})
    )
    model = summarize_torch(shards[0] | shards[1])
    return {
        "types.safetensors": summarize_torch(tensors),
        "sharded": model,
        "sharded/model.safetensors.index.json": model,
    }


def flatten(value: object, path: tuple[str, ...] = ()) -> dict[str, Any]:
    if isinstance(value, torch.Tensor | np.ndarray):
        return {".".join(path): value}
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    tensors: dict[str, Any] = {}
    if isinstance(value, dict):
        for key, child in value.items():
            tensors |= flatten(child, (*path, str(key)))
    return tensors


def checkpoint() -> dict[str, object]:
    base = torch.randn(4, 6)
    tagged = torch.randn(3)
    vars(tagged)["note"] = "an attribute changes how a tensor is pickled"
    scales, zero_points = (
        torch.tensor([0.02, 0.03, 0.011], dtype=torch.float64),
        torch.tensor([0, 3, -5]),
    )
    return {
        "epoch": 3,
        "model": OrderedDict(weight=torch.nn.Parameter(base), tied=base, tagged=tagged),
        "views": [
            base.T,
            base[1:3],
            base[::2, 1::2],
            base[:, 4],
            base[0].expand(3, 6),
            base.flatten().unfold(0, 4, 2),
        ],
        "channels_last": torch.randn(2, 3, 2, 2).contiguous(memory_format=torch.channels_last),
        "optimizer": {
            "state": {0: {"step": torch.tensor(5), "avg": base.half()}},
            "betas": (0.9, 0.999),
        },
        "per_tensor": torch.quantize_per_tensor(base, 0.013, 120, torch.quint8),
        "per_channel": torch.quantize_per_channel(
            torch.randn(2, 3, 2), scales, zero_points, 1, torch.qint8
        ),
        "sparse": torch.eye(2).to_sparse(),
        "meta": torch.empty(2, device="meta"),
        "complex": torch.tensor([1j]),
    }


def record_torch() -> Expected:
    expected: Expected = {}
    state = checkpoint()
    saves: list[tuple[str, object, dict[str, Any]]] = [
        ("types.pt", every_torch_type(), {}),
        ("checkpoint.pth", state, {}),
        ("protocol5.pt", state["views"], {"pickle_protocol": 5}),
        ("legacy.bin", state, {"_use_new_zipfile_serialization": False}),
        (
            "legacy-protocol4.pt",
            state["model"],
            {"_use_new_zipfile_serialization": False, "pickle_protocol": 4},
        ),
    ]
    for name, value, options in saves:
        torch.save(value, OUT / name, **options)
        expected[name] = summarize_torch(flatten(torch.load(OUT / name, weights_only=False)))

    bare = torch.randn(2, 2)
    buffer = io.BytesIO()
    torch.save(bare, buffer)
    with zipfile.ZipFile(buffer) as plain, zipfile.ZipFile(OUT / "repacked.pt", "w") as packed:
        for member in plain.namelist():
            packed.writestr(zipfile.ZipInfo(member), plain.read(member), zipfile.ZIP_DEFLATED)
    expected["repacked.pt"] = summarize_torch({"repacked": torch.load(OUT / "repacked.pt")})

    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.Sequential(torch.nn.BatchNorm1d(2)))
    torch.save(model, OUT / "whole-model.pt")
    expected["whole-model.pt"] = summarize_torch(model.state_dict())
    return expected


def record_appended_and_pickled() -> Expected:
    """What numpy.save writes besides one plain array."""
    arrays = [RNG.normal(size=(2, 3)).astype("float32"), np.array(["ab", "c"]), np.arange(4)]
    with (OUT / "appended.npy").open("wb") as file:
        for array in [*arrays, {"w": arrays[0].T}, arrays[0] * 2]:
            np.save(file, np.asanyarray(array))
    with (OUT / "appended.npy").open("rb") as saved:
        back = [np.load(saved, allow_pickle=True) for _ in range(5)]
    appended = {
        "arr_0": back[0],
        "arr_2": back[2],
        "arr_3.w": back[3].item()["w"],
        "arr_4": back[4],
    }

    halves = RNG.normal(size=(2, 3)).astype(ml_dtypes.bfloat16)
    np.save(OUT / "bfloat16.npy", halves)
    large = RNG.normal(size=(33, 32)).astype("float32")  # More than the reader keeps in memory.
    weights = {
        "conv1": [large, np.zeros(0, "float32")],
        "fc": {"w": np.asfortranarray(arrays[0].astype(">f8")), "halves": halves},
        "tied": large,
        "steps": np.int64(3),
        "labels": arrays[1],
    }
    np.save(OUT / "dict.npy", np.asanyarray(weights))
    np.savez(OUT / "dict.npz", net=np.asanyarray(weights))
    np.savez_compressed(OUT / "dict-compressed.npz", net=np.asanyarray(weights["fc"]))
    for protocol in [2, 5]:
        torch.save(weights["fc"], OUT / f"numpy-protocol{protocol}.pt", pickle_protocol=protocol)

    def described(value: object, *path: str) -> dict[str, Summary | None]:
        return {
            name: None if a.dtype.kind == "U" else summarize(a, a.dtype.name)
            for name, a in flatten(value, path).items()
        }

    loaded = np.load(OUT / "dict.npy", allow_pickle=True).item()
    return {
        "appended.npy": described(appended) | {"arr_1": None},
        "bfloat16.npy": described(halves, "bfloat16"),
        "dict.npy": described(loaded),
        "dict.npz": described(loaded, "net"),
        "dict-compressed.npz": described(loaded["fc"], "net"),
        "numpy-protocol2.pt": described(loaded["fc"]),
        "numpy-protocol5.pt": described(loaded["fc"]),
    }


def without_debug_records(path: Path) -> None:
    """Drop the members that hold paths of the recording machine."""
    with zipfile.ZipFile(path) as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    with zipfile.ZipFile(path, "w") as kept:
        for name, content in members.items():
            if not name.endswith(".debug_pkl") and "/models/" not in name:
                kept.writestr(zipfile.ZipInfo(name), content)


def record_converted() -> Expected:
    """An int8 model in each way that it is saved. Its layers' own accessors give the weights."""
    ao: Any = torch.ao.quantization
    layers = OrderedDict(
        quant=ao.QuantStub(),
        conv=torch.nn.Conv1d(2, 3, 2),
        fc=torch.nn.Linear(3, 2),
        dequant=ao.DeQuantStub(),
    )
    model: Any = torch.nn.Sequential(layers).eval()
    model.qconfig, model.fc.qconfig = ao.get_default_qconfig("x86"), ao.default_qconfig
    ao.prepare(model, inplace=True)(torch.randn(4, 2, 4))
    ao.convert(model, inplace=True)
    torch.save(model, OUT / "int8-whole.pt")
    torch.save(model.state_dict(), OUT / "int8-state.pt")
    script = torch.jit.script(model)
    for name, module in [("int8-script.pt", script), ("int8-frozen.pt", torch.jit.freeze(script))]:
        module.save(str(OUT / name))
        without_debug_records(OUT / name)

    def weights(conv: str, fc: str) -> dict[str, Summary | None]:
        named = {conv: model.conv, fc: model.fc}
        return summarize_torch(
            flatten({name: {"weight": m.weight(), "bias": m.bias()} for name, m in named.items()})
        )

    state = {k: v for k, v in model.state_dict().items() if k.endswith(("scale", "zero_point"))}
    whole = weights("conv", "fc") | summarize_torch(dict(model.named_buffers()))

    fake = ao.FakeQuantize(
        quant_min=-7, quant_max=7, dtype=torch.qint8, qscheme=torch.per_tensor_symmetric
    )
    torch.save(torch.nn.Sequential(fake), OUT / "fake-quantize.pt")
    return {
        "int8-whole.pt": whole,
        "int8-script.pt": whole,
        "int8-state.pt": whole | summarize_torch(state),
        "int8-frozen.pt": weights("CONSTANTS.c0", "CONSTANTS.c1")
        # The packed form of a Conv1d is that of a Conv2d one row high.
        | summarize_torch({"CONSTANTS.c0.weight": model.conv.weight().unsqueeze(2)}),
        "fake-quantize.pt": summarize_torch(flatten(fake.state_dict(), ("0",))),
    }


def record_exported() -> Expected:
    """A float model, frozen, exported, and saved as a distributed checkpoint."""
    model: Any = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 3, bias=False))
    x = torch.randn(1, 3)
    jit: Any = torch.jit
    jit.freeze(jit.trace(model.eval(), x)).save(str(OUT / "frozen.pt"))
    constants = jit.load(OUT / "frozen.pt").code_with_constants[1].const_mapping
    distributed_saver.save(model.state_dict(), checkpoint_id=OUT / "distributed")
    index = OUT / "distributed/.metadata"
    index.write_bytes(index.read_bytes()[:64])  # The rest holds a path of the recording machine.

    model[1].weight = model[0].weight
    model.register_buffer("columns", torch.randn(3, 4).bfloat16().T)
    torch.export.save(torch.export.export(model, (x,)), OUT / "exported.pt2")
    exported = torch.export.load(OUT / "exported.pt2").state_dict
    for name in ["frozen.pt", "exported.pt2"]:
        without_debug_records(OUT / name)
    return {
        "frozen.pt": summarize_torch(flatten(constants, ("CONSTANTS",))),
        "exported.pt2": summarize_torch(exported),
    }


def record_gguf() -> Expected:
    kinds = gguf.GGMLQuantizationType
    writer = gguf.GGUFWriter(OUT / "types.gguf", "llama")
    writer.add_custom_alignment(64)
    writer.add_array("tokenizer.ggml.tokens", ["a", "bc", ""])
    writer.add_array("tokenizer.ggml.scores", [0.5, 1.5, 2.5])
    writer.add_int16("test.int16", -3)
    writer.add_float32("test.float32", 0.1)
    writer.add_bool("test.bool", True)
    for dtype in ["float32", "float16", "float64", "int8", "int16", "int32", "int64"]:
        writer.add_tensor(dtype, sample(dtype))
    weights = RNG.normal(size=(2, 64)).astype("float32")
    for name in ["BF16", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0"]:
        writer.add_tensor(name.lower(), gguf.quantize(weights, kinds[name]), raw_dtype=kinds[name])
    # The library cannot make these, but any bytes are a valid block, and random ones try every bit.
    for name in ["Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS", "IQ2_XXS"]:
        blocks = RNG.integers(0, 256, (3, gguf.GGML_QUANT_SIZES[kinds[name]][1]), dtype=np.uint8)
        writer.add_tensor(name.lower(), blocks, raw_dtype=kinds[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    tensors: dict[str, Summary | None] = {}
    for t in gguf.GGUFReader(OUT / "types.gguf").tensors:
        values = gguf.dequantize(t.data, t.tensor_type) if t.data.dtype == np.uint8 else t.data
        tensors[t.name] = summarize(values, t.name.replace("bf16", "bfloat16"))
    return {"types.gguf": tensors}


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(7)
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    expected = record_numpy() | record_safetensors() | record_torch() | record_gguf()
    expected |= record_appended_and_pickled() | record_converted() | record_exported()
    lines = [f"{json.dumps(name)}: {json.dumps(tensors)}" for name, tensors in expected.items()]
    (OUT / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
