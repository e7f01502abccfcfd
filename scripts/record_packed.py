"""Record the quantized checkpoints in internal/tensorfile/testdata/quantized with their libraries.

Usage: python scripts/record_packed.py

It needs transformers, compressed-tensors and bitsandbytes, and the sources of four more:

    pip install --no-deps auto-gptq autoawq gptqmodel nvidia-modelopt

Each folder is one checkpoint. expected.json gives each weight's shape and the SHA-256 of the
float32 values that the library decodes it to, or null if it is to be set apart. A library decodes
to the type of its scales, so these are widened to float32 first.
"""

import ast
import copy
import hashlib
import importlib.util
import json
import math
import shutil
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import bitsandbytes as bnb
import numpy as np
import safetensors.torch
import torch
import transformers.pytorch_utils
from compressed_tensors import quantization as ct
from compressed_tensors.compressors import ModelCompressor
from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
from torch import Tensor, nn
from transformers.integrations import finegrained_fp8, mxfp4

OUT = Path(__file__).resolve().parent.parent / "internal/tensorfile/testdata/quantized"
EXPECTED: dict[str, dict[str, Any]] = {}

State = dict[str, Tensor]
Layer = tuple[State, Tensor | None]  # What is stored, and what it stands for.


def borrow(package: str, sources: dict[str, str], **names: object) -> SimpleNamespace:
    """Run some definitions of a package without importing it, which would need a GPU build."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.submodule_search_locations, f"{package} is not installed"
    scope: dict[str, Any] = {"torch": torch, "nn": nn, "np": np, "math": math, **names}
    scope["transformers"] = transformers
    for file, wanted in sources.items():
        tree = ast.parse(Path(spec.submodule_search_locations[0], file).read_text())
        for node in ast.walk(tree):
            name = ""
            if isinstance(node, ast.Assign) and node in tree.body:
                name = ast.unparse(node.targets[0])
            if getattr(node, "name", name) in wanted.split():
                exec("from __future__ import annotations\n" + ast.unparse(node), scope)
    return SimpleNamespace(**scope)


AUTOGPTQ = borrow(
    "auto_gptq",
    {"nn_modules/qlinear/qlinear_cuda.py": "QuantLinear"},
    _autogptq_cuda_available=False,
    autogptq_cuda_64=None,
    autogptq_cuda_256=None,
)
GPTQMODEL = borrow(
    "gptqmodel",
    {
        "nn_modules/qlinear/__init__.py": "pack_original",
        "utils/model.py": "convert_gptq_v2_to_v1_format_module",
    },
    t=torch,
    _ConvNd=nn.Conv2d,
    THREADPOOLCTL=MagicMock(),
    log=MagicMock(),
    BaseQuantLinear=object,
)
AWQ = borrow(
    "awq",
    {
        "modules/linear/gemm.py": "WQLinear_GEMM",
        "modules/linear/gemv.py": "make_divisible calculate_zeros_width WQLinear_GEMV",
        "utils/packing_utils.py": "AWQ_REVERSE_ORDER unpack_awq reverse_awq_order dequantize_gemm",
    },
    get_best_device=lambda: "cpu",
)
MODELOPT = borrow(
    "modelopt",
    {
        "torch/quantization/utils/core_utils.py": "_FP8_DTYPES reduce_amax reduce_block_amax"
        " reduce_block_padding",
        "torch/quantization/qtensor/base_qtensor.py": "BaseQuantizedTensor",
        "torch/quantization/qtensor/nvfp4_tensor.py": "e2m1_bounds e2m1_values"
        " _cast_per_block_scale_to_fp8 NVFP4QTensor",
    },
    DTensor=type(None),
    E2M1_MAX=6.0,
    E4M3_MAX=448.0,
)


def summarize(weight: Tensor | None) -> dict[str, Any] | None:
    if weight is None:
        return None
    assert weight.dtype == torch.float32 and weight.isfinite().all()
    values = (weight.detach() + 0.0).contiguous().numpy()  # The libraries differ on -0.
    return {"shape": list(values.shape), "sha256": hashlib.sha256(values.tobytes()).hexdigest()}


def save(
    case: str,
    layers: Mapping[str, Layer],
    config: Mapping[str, Any] | None = None,
    config_file: str = "config.json",
    pickled: bool = False,
) -> None:
    """Write layers, each under the name of its weight."""
    folder = OUT / case
    folder.mkdir(parents=True, exist_ok=True)
    state = {
        f"{name.rpartition('.')[0]}.{key}": tensor.detach()
        for name, (stored, _) in layers.items()
        for key, tensor in stored.items()
    }
    if pickled:  # Column-major, as a packer that ends on .t() leaves its tensors.
        state = {k: v.T.contiguous().T if v.ndim == 2 else v for k, v in state.items()}
        torch.save(state, folder / "pytorch_model.bin")
    else:
        state = {k: v.contiguous() for k, v in state.items()}
        safetensors.torch.save_file(state, folder / "model.safetensors")
    if config is not None:
        config = {"quantization_config": config} if config_file == "config.json" else config
        (folder / config_file).write_text(json.dumps(config) + "\n")
    EXPECTED[case] = {name: summarize(weight) for name, (_, weight) in layers.items()}


def linear(rows: int, cols: int) -> nn.Linear:
    layer = nn.Linear(cols, rows, bias=False).requires_grad_(False)
    layer.weight.copy_((torch.randn(rows, cols) + 0.3) * (0.01 + torch.rand(rows, 1) / 20))
    return layer


def on_a_grid(
    bits: int, rows: int, groups: Tensor, zeros: range
) -> tuple[nn.Linear, Tensor, Tensor]:
    """A layer of random codes, with its float16 scales and its zero points, [rows, groups]."""
    shape = (rows, int(groups.max()) + 1)
    scale = (0.001 + torch.rand(shape) / 100).half().float()
    zero = torch.randint(zeros.start, zeros.stop, shape).float()
    layer = linear(rows, len(groups))
    codes = torch.randint(2**bits, layer.weight.shape)
    layer.weight.copy_((codes - zero[:, groups]) * scale[:, groups])
    return layer, scale, zero


def autogptq(bits: int, cols: int, group: int, shuffle: bool = False, sym: bool = False) -> Layer:
    module = AUTOGPTQ.QuantLinear(bits, group, cols, 32, False)
    groups = module.g_idx[torch.randperm(cols)] if shuffle else module.g_idx
    middle = 2 ** (bits - 1)
    zeros = range(middle, middle + 1) if sym else range(1, 2**bits)  # It cannot pack a 0.
    module.pack(*on_a_grid(bits, 32, groups, zeros), groups)
    return {**module.state_dict(), "scales": module.scales.half()}, module(torch.eye(cols)).T


def gptqmodel(bits: int, rows: int, zeros: range, v1: bool = False) -> Layer:
    groups = torch.arange(64, dtype=torch.int32) // 32
    layer, scale, zero = on_a_grid(bits, rows, groups, zeros)
    module: Any = nn.Module()
    vars(module).update(bits=bits, maxq=2**bits - 1, planar=False, qzero_format=MagicMock())
    vars(module).update(pack_dtype=torch.int32, pack_dtype_bits=32, pack_factor=32 // bits)
    vars(module).update(pack_np_dtype=np.int32, pack_np_math_dtype=np.uint32)
    GPTQMODEL.pack_original(module, layer, scale, zero, groups)
    if v1:
        GPTQMODEL.convert_gptq_v2_to_v1_format_module(module, module)
    return module.state_dict(), layer.weight  # It lies on its grid, so packing loses nothing.


def record_gptq() -> None:
    layers = {f"int{bits}.weight": autogptq(bits, 64, 32) for bits in (2, 3, 4, 8)}
    layers["channel.weight"] = autogptq(4, 64, -1)
    layers["ragged.weight"] = autogptq(4, 96, 64)
    del layers["ragged.weight"][0]["g_idx"]  # The first releases had none.
    save("gptq", layers, {"quant_method": "gptq", "bits": 4, "group_size": 64, "sym": False})
    layers = {f"int{bits}.weight": autogptq(bits, 96, 32, shuffle=True) for bits in (3, 4)}
    config: dict[str, Any] = {"bits": 4, "group_size": 32, "desc_act": True}
    save("gptq-act-order", layers, config, "quantize_config.json", pickled=True)
    save("gptq-symmetric", {"proj.weight": autogptq(4, 64, 32, sym=True)})

    config = {"quant_method": "gptq", "bits": 4, "meta": {"quantizer": ["gptqmodel:7.7.0"]}}
    layers = {f"int{bits}.weight": gptqmodel(bits, 32, range(2**bits)) for bits in (2, 3, 4, 8)}
    layers["narrow.weight"] = gptqmodel(4, 20, range(16))
    save("gptq-v2", layers, {**config, "checkpoint_format": "gptq_v2"})
    layers = {f"int{b}.weight": gptqmodel(b, 32, range(4), v1=True) for b in (2, 4, 8)}
    save("gptq-v1-borrowing", layers, {**config, "checkpoint_format": "gptq"})
    save("gptq-v2-symmetric", {"proj.weight": gptqmodel(4, 32, range(8, 9))})


def record_awq() -> None:
    layer, scale, zero = on_a_grid(4, 32, torch.arange(128) // 64, range(16))
    m = AWQ.WQLinear_GEMM.from_linear(layer, 4, 64, scales=scale.T, zeros=zero.T)
    weight = AWQ.dequantize_gemm(m.qweight, m.qzeros, m.scales.float(), 4, 64).T
    config = {"quant_method": "awq", "bits": 4, "group_size": 64, "zero_point": True}
    save("awq", {"proj.weight": (m.state_dict(), weight)}, {**config, "version": "gemm"})
    m = AWQ.WQLinear_GEMV.from_linear(layer, 4, 64, scales=scale, zeros=zero)
    config = {"w_bit": 4, "q_group_size": 64, "zero_point": True, "version": "GEMV"}
    save("awq-gemv", {"proj.weight": (m.state_dict(), None)}, config, "quant_config.json")


def calibrate(layer: Any, args: Any) -> None:  # noqa: ANN401
    """Min-max, in place of llm-compressor's observers."""
    w = layer.weight.data
    height, width = args.block_structure or (1, args.group_size or w.shape[1])
    if args.strategy == "tensor":
        height = w.shape[0]
    low, high = (
        sign * torch.max_pool2d(sign * w[None], (height, width), ceil_mode=True)[0]
        for sign in (-1, 1)
    )
    whole = None
    if hasattr(layer, "weight_global_scale"):
        layer.weight_global_scale.data = whole = generate_gparam(w.min(), w.max())
    scale, zero = calculate_qparams(low, high, args, whole)
    layer.weight_scale.data = scale.bfloat16().float().reshape(layer.weight_scale.shape)
    if hasattr(layer, "weight_zero_point"):
        layer.weight_zero_point.data = zero.reshape(layer.weight_scale.shape)


def compressed(case: str, schemes: dict[str, Any], rows: int = 12, cols: int = 64) -> None:
    model = nn.ModuleDict({name: linear(rows, cols) for name in schemes})
    groups = {
        name: ct.QuantizationScheme(targets=[name], weights=args) for name, args in schemes.items()
    }
    ct.apply_quantization_config(model, ct.QuantizationConfig(config_groups=groups))
    for name, layer in model.items():
        calibrate(layer, groups[name].weights)
    compressor = ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    (OUT / case).mkdir(parents=True)
    compressor.update_config(str(OUT / case))
    config = json.loads((OUT / case / "config.json").read_text())["quantization_config"]
    stored = {name: copy.deepcopy(layer.state_dict()) for name, layer in model.items()}
    compressor.decompress_model(model)
    layers: dict[str, Layer] = {}
    for name, args in schemes.items():
        state, decoded = stored[name], model[name].state_dict()
        weight = decoded["weight"]
        if state["weight_scale"].dtype == torch.float32:
            state["weight_scale"] = state["weight_scale"].bfloat16()
        if args.type == "float" and args.num_bits == 4:  # Decoded to bfloat16 unless told.
            packed = importlib.import_module("compressed_tensors.compressors.nvfp4.helpers")
            codes = packed.unpack_fp4_from_uint8(state["weight_packed"], rows, cols, torch.float32)
            scale, whole = decoded["weight_scale"].float(), state.get("weight_global_scale")
            exact = ct.dequantize(codes, scale, args=args, global_scale=whole)
            torch.testing.assert_close(exact, weight.float(), rtol=0.02, atol=0)
            weight = exact
        layers[f"{name}.weight"] = state, None if args.num_bits == 6 else weight.float()
    save(case, layers, config)


def record_compressed() -> None:
    def preset(name: str) -> Any:  # noqa: ANN401
        return ct.preset_name_to_scheme(name, []).weights

    def integers(bits: int, **more: object) -> Any:  # noqa: ANN401
        return ct.QuantizationArgs(num_bits=bits, **more)

    def floats(**more: object) -> Any:  # noqa: ANN401
        return ct.QuantizationArgs(num_bits=8, type="float", **more)

    schemes = {f"int{bits}": integers(bits, group_size=32) for bits in (2, 3, 4, 8)}
    schemes["asymmetric"] = integers(4, group_size=32, symmetric=False)
    schemes["asymmetric5"] = integers(5, strategy="channel", symmetric=False)
    schemes["tensor"] = integers(4, strategy="tensor", symmetric=False)
    compressed("compressed-packed", schemes)
    schemes = {"row": floats(strategy="channel"), "tensor": floats(strategy="tensor")}
    schemes["block"] = floats(strategy="block", block_structure=[8, 16])
    compressed("compressed-fp8", schemes, cols=24)
    schemes = {name: preset(f"{name}A16".upper()) for name in ("nvfp4", "mxfp4", "mxfp6", "mxfp8")}
    compressed("compressed-microscaled", schemes)

    # Two layouts that the model compressor does not choose: W8A8's, and act-order, whose g_idx
    # only older releases write.
    config = {"quant_method": "compressed-tensors"}
    codecs = importlib.import_module("compressed_tensors.compressors")
    layers: dict[str, Layer] = {}
    for name, args in {
        "symmetric": integers(8, strategy="channel"),
        "asymmetric": integers(8, strategy="channel", symmetric=False),
        "shuffled": integers(4, group_size=16),
    }.items():
        layer, scheme = linear(12, 64), ct.QuantizationScheme(targets=[], weights=args)
        ct.initialize_module_for_quantization(layer, scheme)
        calibrate(layer, args)
        if name != "shuffled":
            state = codecs.IntQuantizationCompressor.compress(layer.state_dict(), scheme)
            weight = codecs.IntQuantizationCompressor.decompress(state, scheme)["weight"]
        else:
            codes = ct.quantize(layer.weight, layer.weight_scale, None, args, torch.int8)
            order = torch.randperm(64)
            weight = ct.dequantize(codes, layer.weight_scale, args=args)[:, order]
            state = codecs.PackedQuantizationCompressor.compress(layer.state_dict(), scheme)
            state["weight_packed"] = codecs.pack_to_int32(codes[:, order], 4)
            state["weight_g_idx"] = (order // 16).int()
        layers[f"{name}.weight"] = state, weight
    save("compressed-int8-and-g_idx", layers, config)


def record_fp8() -> None:
    layers: dict[str, Layer] = {}
    for name, shape, scale_format in [
        ("proj.weight", (16, 32), "float"),
        ("exponents.weight", (16, 32), "ue8m0"),
        ("experts.down_proj", (3, 16, 32), "float"),
    ]:
        config = SimpleNamespace(weight_block_size=(8, 16), scale_fmt=scale_format)
        quantizer = finegrained_fp8.Fp8Quantize(SimpleNamespace(quantization_config=config))
        state = quantizer.convert({name: torch.randn(shape) * torch.rand(shape[-2], 1)})
        weight = quantizer.reverse_op._dequantize_one(*state.values(), torch.float32)
        layers[name] = {key.rpartition(".")[2]: t for key, t in state.items()}, weight
    save("fp8", layers, {"quant_method": "fp8", "weight_block_size": [8, 16]})

    # The same, with the codes in one shard and the scales in another.
    folder = OUT / "fp8-shards"
    shutil.copytree(OUT / "fp8", folder, ignore=shutil.ignore_patterns("*.safetensors"))
    state = safetensors.torch.load_file(OUT / "fp8/model.safetensors")
    for shard in (1, 2):
        part = {k: v for k, v in state.items() if k.endswith("_scale_inv") == (shard == 2)}
        safetensors.torch.save_file(part, folder / f"model-0000{shard}-of-00002.safetensors")
    EXPECTED["fp8-shards"] = EXPECTED["fp8"]


def record_fp4() -> None:
    blocks = torch.randint(256, (2, 6, 3, 16), dtype=torch.uint8)
    scales = torch.randint(115, 130, (2, 6, 3), dtype=torch.uint8)
    # transformers goes on to swap the last two axes, for its own matrix product.
    weight = mxfp4.convert_moe_packed_tensors(blocks, scales, dtype=torch.float32).transpose(1, 2)
    state = {"down_proj_blocks": blocks, "down_proj_scales": scales}
    save("mxfp4", {"experts.down_proj": (state, weight)}, {"quant_method": "mxfp4"})

    codes, scales, whole = MODELOPT.NVFP4QTensor.quantize(linear(12, 64).weight.data, 16)
    weight = codes.dequantize(scale=scales, double_scale=whole, block_sizes={-1: 16})
    state = {"weight": codes._quantized_data, "weight_scale": scales, "weight_scale_2": whole}
    save("modelopt", {"proj.weight": (state, weight)}, {"quant_method": "modelopt"})


def bnb4(rows: int, cols: int, **options: object) -> Layer:
    layer = bnb.nn.Linear4bit(cols, rows, bias=False, **options)
    layer.load_state_dict(linear(rows, cols).state_dict())
    layer.to("cpu")
    weight = bnb.functional.dequantize_4bit(layer.weight.data, layer.weight.quant_state)
    return layer.state_dict(), weight


def record_bitsandbytes() -> None:
    plain = {"compress_statistics": False}
    layers = {
        "nf4.weight": bnb4(8, 64, quant_type="nf4", **plain),
        "fp4.weight": bnb4(8, 64, quant_type="fp4", **plain),
        "odd.weight": bnb4(7, 27, quant_type="nf4", **plain),
        "nested.weight": bnb4(130, 128, quant_type="nf4"),  # More than one block of scales.
        "fsdp.weight": bnb4(8, 64, quant_type="nf4", quant_storage=torch.bfloat16, **plain),
    }
    layer = bnb.nn.Linear8bitLt(24, 8, bias=False, has_fp16_weights=False)
    layer.load_state_dict(linear(8, 24).state_dict())
    state = layer.to("cpu").state_dict()
    weight = bnb.functional.int8_vectorwise_dequant(state["weight"], state["SCB"])
    layers["int8.weight"] = state, weight
    save("bitsandbytes", layers)
    del layers["nested.weight"]
    save("bitsandbytes-pickled", layers, pickled=True)


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    for record in (
        record_gptq,
        record_awq,
        record_compressed,
        record_fp8,
        record_fp4,
        record_bitsandbytes,
    ):
        torch.manual_seed(7)
        record()
    cases = (f" {json.dumps(case)}: {json.dumps(weights)}" for case, weights in EXPECTED.items())
    (OUT / "expected.json").write_text("{\n" + ",\n".join(cases) + "\n}\n")


if __name__ == "__main__":
    main()
