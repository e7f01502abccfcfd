"""Record the fixtures of internal/tensorfile/onnx with onnx and ONNX Runtime's quantizers.

Usage: python scripts/record_onnx.py

expected.npz holds, as FILE/TENSOR, every tensor that a file should list, apart from activations'
scales and zero points: what onnx reads, or what ONNX Runtime computes from the codes.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import matmul_bnb4_quantizer as bnb4
from onnxruntime.quantization import matmul_nbits_quantizer as nbits

OUT = Path(__file__).resolve().parent.parent / "internal/tensorfile/onnx/testdata"
RNG = np.random.default_rng(7)
FLOAT = TensorProto.FLOAT

Array = NDArray[Any]
Arrays = dict[str, Array]
Proto = Any

node = helper.make_node


def normal(*shape: int) -> Array:
    return RNG.normal(size=shape).astype(np.float32)


def build(nodes: Sequence[Proto], stored: Arrays, inputs: Arrays, outputs: Sequence[str]) -> Proto:
    graph = helper.make_graph(
        nodes,
        "g",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in stored.items()],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def run(model: Proto, inputs: Arrays) -> Arrays:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return dict(zip([y.name for y in model.graph.output], session.run(None, inputs), strict=True))


def initializers(model: Proto) -> Arrays:
    return {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}


def assert_near(decoded: Arrays, original: Arrays, tolerance: float) -> None:
    """Shows that what was recorded is the original weight, the right way round."""
    for name, x in decoded.items():
        assert x.shape == original[name].shape, name
        assert np.linalg.norm(x - original[name]) < tolerance * np.linalg.norm(x), name


def record_types() -> Arrays:
    """Every type, raw and in its typed field, with an odd count; Constant nodes; a subgraph."""
    tensors = []
    for name, kind in TensorProto.DataType.items():
        if name in ("UNDEFINED", "STRING", "COMPLEX64", "COMPLEX128"):
            continue
        values = normal(3, 5) * 3
        if name.startswith("U") or name == "FLOAT8E8M0":  # These have no sign.
            values = abs(values)
        values = values.astype(helper.tensor_dtype_to_np_dtype(kind))
        tensors.append(numpy_helper.from_array(values, name.lower()))
        tensors.append(helper.make_tensor(name.lower() + "_typed", kind, (3, 5), values))
    expected = {t.name: numpy_helper.to_array(t) for t in tensors}
    expected |= {"constant": normal(2, 2), "floats": normal(3), "inner": normal(4)}
    expected |= {"empty": normal(0, 2), "scalar": normal()}
    branch = build([], {"inner": expected["inner"]}, {}, ["inner"]).graph
    nodes = [
        node("Constant", [], ["constant"], value=numpy_helper.from_array(expected["constant"])),
        node("Constant", [], ["floats"], value_floats=expected["floats"].tolist()),
        node("Constant", [], ["shape"], value=numpy_helper.from_array(np.array([2, -1]))),
        node("If", ["flag"], ["y"], then_branch=branch, else_branch=build([], {}, {}, []).graph),
    ]
    others = {"complex": np.array([1j]), "text": np.array(["a"], object)}
    model = build(nodes, {name: expected[name] for name in ["empty", "scalar"]} | others, {}, [])
    model.graph.initializer.extend(tensors)
    helper.set_model_props(model, {"task": "test"})
    onnx.save(model, OUT / "types.onnx")
    return expected


class Batches(quantization.CalibrationDataReader):  # type: ignore[misc,unused-ignore]
    def __init__(self, inputs: Arrays) -> None:
        self.batches = iter([inputs])

    def get_next(self) -> Arrays | None:
        return next(self.batches, None)


def dequantize(codes: Array, scale: Array, zero: Array, axis: int) -> Array:
    operator = node("DequantizeLinear", ["q", "s", "z"], ["y"], axis=axis)
    return run(build([operator], {"q": codes, "s": scale, "z": zero}, {}, ["y"]), {})["y"]


def decode_int8(path: Path, original: Arrays) -> Arrays:
    """Puts each weight's codes through DequantizeLinear, by the names that the quantizer gave."""
    stored, decoded = initializers(onnx.load(path)), {}
    for name in original:
        turned = name + "_Transposed_quantized" in stored
        stem = name + "_Transposed" * turned
        if stem + "_quantized" not in stored:
            decoded[name] = stored[name]
            continue
        codes = stored[stem + "_quantized"]
        if name.endswith(".bias"):
            source = {"conv.bias": "image", "gemm.bias": "x"}[name]
            scale = stored[source + "_scale"] * stored[name.replace("bias", "weight_scale")]
            zero = np.zeros(scale.shape, np.int32)
        else:
            scale, zero = stored[stem + "_scale"], stored[stem + "_zero_point"]
        if name.startswith("lstm"):  # Stored transposed, with one direction.
            codes = codes.transpose(0, 2, 1)
        axis = 1 if turned or name.startswith(("matmul", "lstm")) else 0
        values = dequantize(codes, scale.squeeze(), zero.squeeze(), axis)
        decoded[name] = values.T if turned else values
    assert_near(decoded, original, 0.03)
    return decoded


def record_int8() -> dict[str, Arrays]:
    """The matrices are square, so that a scale along the wrong axis would still fit."""
    weights = {"matmul.weight": normal(6, 6), "gemm.weight": normal(6, 6), "gemm.bias": normal(6)}
    weights |= {"conv.weight": normal(3, 3, 2, 2), "conv.bias": normal(3)}
    weights |= {"table": normal(5, 4), "lstm.w": normal(1, 8, 3), "lstm.r": normal(1, 8, 2)}
    inputs = {"x": normal(2, 6), "image": normal(1, 3, 4, 4), "steps": normal(2, 1, 3)}
    inputs["ids"] = np.arange(5)
    nodes = [
        node("MatMul", ["x", "matmul.weight"], ["a"], "matmul"),
        node("Gemm", ["x", "gemm.weight", "gemm.bias"], ["b"], "gemm", transB=1),
        node("Conv", ["image", "conv.weight", "conv.bias"], ["c"], "conv"),
        node("Gather", ["table", "ids"], ["d"], "gather"),
        node("LSTM", ["steps", "lstm.w", "lstm.r"], ["e"], "lstm", hidden_size=2),
    ]
    model = onnx.shape_inference.infer_shapes(build(nodes, weights, inputs, list("abcde")))
    source = OUT / "float.onnx"
    onnx.save(model, source)
    formats, int8 = quantization.QuantFormat, quantization.QuantType.QInt8
    linear = ["MatMul", "Gemm", "Conv"]
    static: dict[str, dict[str, Any]] = {
        "qdq": {"quant_format": formats.QDQ},
        "qdq-channel": {"quant_format": formats.QDQ, "per_channel": True},
        "qlinear": {"quant_format": formats.QOperator, "per_channel": True},
    }
    for name, options in static.items():
        path = OUT / f"{name}.onnx"
        quantization.quantize_static(
            source, path, Batches(inputs), op_types_to_quantize=linear, **options
        )
    quantization.quantize_dynamic(source, OUT / "dynamic.onnx", per_channel=True, weight_type=int8)
    expected = {name: decode_int8(OUT / f"{name}.onnx", weights) for name in [*static, "dynamic"]}
    external = {"location": "external.onnx.data", "size_threshold": 40}
    onnx.save(model, OUT / "external.onnx", save_as_external_data=True, **external)
    return expected | {"float": weights, "external": weights}


def record_blocks() -> dict[str, Arrays]:
    """An identity matrix as input, or every index, makes the weight the model's output."""
    expected = {}
    default, qdq = nbits.DefaultWeightOnlyQuantConfig, quantization.QuantFormat.QDQ
    gather = {"op_types_to_quantize": ("MatMul", "Gather")}
    recipes = {
        "nbits4": default(16, **gather),
        "nbits4-symmetric": default(16, is_symmetric=True, **gather),
        "nbits4-half": default(16),
        "nbits2": default(16, bits=2),
        "nbits8": default(16, bits=8),
        "hqq": nbits.HQQWeightOnlyQuantConfig(16),
        "qdq-blocks": default(16, quant_format=qdq),
        "bnb-fp4": 0,
        "bnb-nf4": 1,
    }
    for name, recipe in recipes.items():
        kind = np.float16 if name.endswith("half") else np.float32
        # 40 is two blocks and a half: the last is padded, and so are the zero points.
        weights = {"w": normal(40, 5).astype(kind), "table": normal(3, 40).astype(kind)}
        inputs: Arrays = {"x": np.eye(40, dtype=kind), "ids": np.arange(3)}
        nodes = [node("MatMul", ["x", "w"], ["a"], "m"), node("Gather", ["table", "ids"], ["b"])]
        model = build(nodes, weights, inputs, ["a", "b"])
        if isinstance(recipe, int):
            quantizer = bnb4.MatMulBnb4Quantizer(model, recipe, 16)
        else:
            quantizer = nbits.MatMulNBitsQuantizer(model, recipe.bits, algo_config=recipe)
        quantizer.process()
        onnx.save(quantizer.model.model, OUT / f"{name}.onnx")
        expected[name] = dict(
            zip(weights, run(quantizer.model.model, inputs).values(), strict=True)
        )
        assert_near(expected[name], weights, 0.5 if name == "nbits2" else 0.15)
    return expected


def record_graphs() -> Arrays:
    """What exporters other than ONNX Runtime's write. Each output is a weight."""

    def typed(values: object, kind: int) -> Array:
        return np.array(values).astype(helper.tensor_dtype_to_np_dtype(kind))

    def codes(*shape: int) -> Array:
        return RNG.integers(0, 256, shape, np.uint8)

    def scales(*shape: int) -> Array:
        return RNG.uniform(0.1, 0.3, shape).astype(np.float32)

    stored: Arrays = {"low": np.array(-3, np.int8), "high": np.array(3, np.int8)}
    nodes = []
    for name, scale, zero, attributes in [
        ("pair", scales() / 20, np.array(100, np.uint8), {}),
        ("pair_axis", scales(4), np.arange(4, dtype=np.int8), {"axis": -2}),
        ("pair_int4", scales(4, 2), typed([[1, -2]] * 4, TensorProto.INT4), {"block_size": 4}),
        ("pair_fp8", scales() / 50, typed(0, TensorProto.FLOAT8E4M3FN), {}),
        ("pair_clip", scales(), np.array(0, np.int8), {}),
    ]:
        stored |= {name: normal(4, 6), name + "_s": scale, name + "_z": zero}
        parameters, q = [name + "_alias", name + "_z"], name + "_q"
        nodes.append(node("Identity", [name + "_s"], [name + "_alias"]))
        nodes.append(node("QuantizeLinear", [name, *parameters], [q], **attributes))
        if name == "pair_clip":
            nodes.append(node("Clip", [q, "low", "high"], [q := "clipped"]))
        nodes.append(node("DequantizeLinear", [q, *parameters], [name + "_y"], **attributes))
    names = {n.output[0]: n.output[0][:-2] for n in nodes if n.op_type == "DequantizeLinear"}

    stored |= {"fc_int8": codes(3, 4), "fc_z": np.array(7)}
    stored |= {"nested": codes(4, 8), "nested_s": codes(4, 2), "nested_ss": scales()}
    stored |= {"act.qweight": codes(3, 2, 8), "act_s": scales(3, 2)}
    # Beside a group index, ONNX Runtime's CPU kernel ignores packed zero points; these are floats.
    stored["act_z"] = scales(3, 2) * 40
    stored["act_g"] = RNG.permutation(np.arange(32, dtype=np.int32) // 16)
    stored |= {"bytes_Q4": codes(3, 24), "bytes_s": scales(3, 3), "bytes_z": codes(3, 2)}
    stored |= {"dynamic": codes(32, 3), "dynamic_s": scales(3), "dynamic_z": codes(3)}
    blocks = {"domain": "com.microsoft", "block_size": 16, "bits": 4}
    act_order = ["x", "act.qweight", "act_s", "act_z", "act_g"]
    nodes += [
        node("Constant", [], ["fc_s"], value_float=0.25),
        node("Cast", ["fc_z"], ["fc_z8"], to=TensorProto.UINT8),
        node("DequantizeLinear", ["fc_int8", "fc_s", "fc_z8"], ["fc"]),
        node("DequantizeLinear", ["nested_s", "nested_ss"], ["nested_scales"]),
        node("DequantizeLinear", ["nested", "nested_scales"], ["nested_y"], block_size=4),
        node("MatMulNBits", act_order, ["act_y"], K=32, N=3, **blocks),
        node("GatherBlockQuantized", ["bytes_Q4", "ids", "bytes_s", "bytes_z"], ["by"], **blocks),
        node("DynamicQuantizeLinear", ["x"], ["xq", "xs", "xz"]),
        node("MatMulInteger", ["xq", "dynamic", "xz", "dynamic_z"], ["sums"]),
        node("Cast", ["sums"], ["float_sums"], to=FLOAT),
        node("Mul", ["xs", "dynamic_s"], ["both"]),
        node("Mul", ["float_sums", "both"], ["dynamic_y"]),
    ]
    names |= {"fc": "fc", "nested_y": "nested", "act_y": "act.weight"}
    names |= {"by": "bytes", "dynamic_y": "dynamic"}
    inputs: Arrays = {"x": np.eye(32, dtype=np.float32), "ids": np.arange(3)}
    model = build(nodes, stored, inputs, list(names))
    onnx.save(model, OUT / "graphs.onnx")

    stored = {"experts": codes(2, 4, 4), "experts_scales": scales(2, 4), "norm": normal(4)}
    stored |= {"orphan": codes(4, 4), "misfit": codes(4, 4), "misfit_s": scales(3)}
    nodes = [
        node("QMoE", ["x", "routes", "experts", "experts_scales"], ["a"], domain="com.microsoft"),
        node("MatMulInteger", ["x", "orphan"], ["b"]),
        node("DequantizeLinear", ["misfit", "misfit_s"], ["c"]),
    ]
    onnx.save(build(nodes, stored, {}, []), OUT / "undecodable.onnx")
    return {names[output]: values for output, values in run(model, inputs).items()}


def record_act_order() -> Arrays:
    """Packed zero points beside a g_idx. The CPU kernel ignores those, so it runs on floats."""
    zeros = RNG.integers(0, 16, (5, 4), np.uint8)  # three blocks, and padding
    stored: Arrays = {"w_Q4": RNG.integers(0, 256, (5, 3, 8), np.uint8), "s": abs(normal(15)) / 8}
    stored["g"] = RNG.permutation(np.arange(40, dtype=np.int32) // 16)
    inputs: Arrays = {"x": np.eye(40, dtype=np.float32)}
    blocks: dict[str, Any] = {"domain": "com.microsoft", "bits": 4, "block_size": 16}
    nodes = [node("MatMulNBits", ["x", "w_Q4", "s", "z", "g"], ["y"], K=40, N=5, **blocks)]
    packed = (zeros[:, ::2] | zeros[:, 1::2] << 4).ravel()
    onnx.save(build(nodes, stored | {"z": packed}, inputs, ["y"]), OUT / "act-order.onnx")
    floats = zeros[:, :3].ravel().astype(np.float32)
    return {"w": run(build(nodes, stored | {"z": floats}, inputs, ["y"]), inputs)["y"]}


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    files = {"types": record_types(), "graphs": record_graphs()} | record_int8() | record_blocks()
    files["act-order"] = record_act_order()
    expected = {
        f"{file}/{name}": values.astype(np.float32)
        for file, tensors in files.items()
        for name, values in tensors.items()
    }
    np.savez_compressed(OUT / "expected.npz", allow_pickle=False, **expected)


if __name__ == "__main__":
    main()
