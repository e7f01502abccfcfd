"""Record the fixtures of internal/checkpoint/names and internal/checkpoint/diff.

Usage: PYTHONPATH=LLAMA_CPP:LLAMA_CPP/gguf-py python scripts/record_diff.py

LLAMA_CPP is a checkout of llama.cpp, whose own converter writes the GGUF files. The other pairs
come from PyTorch's and ONNX Runtime's quantizers. expected.json has each weight's figures, worked
out here from the tensors that those libraries hold in memory.
"""

import copy
import json
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import conversion
import gguf
import numpy as np
import onnx
import onnxruntime.quantization
import safetensors.torch
import torch
import transformers
from numpy.typing import NDArray
from torch import nn

CHECKPOINT = Path(__file__).resolve().parent.parent / "internal/checkpoint"
NAMES, DIFF = CHECKPOINT / "names/testdata", CHECKPOINT / "diff/testdata"

# A head has six rows: with four, the order of GGUF's would be its own inverse.
TINY = {
    "vocab_size": 5,
    "hidden_size": 4,
    "intermediate_size": 3,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 6,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 1,
}
EXPERTS = {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 2}
MODELS: dict[str, dict[str, Any]] = {
    "llama": TINY | {"attention_bias": True, "tie_word_embeddings": True},
    "mixtral": TINY | {"num_local_experts": 3},
    "granite": TINY,
    "smollm3": TINY,
    "qwen2": TINY,
    "qwen3": TINY,
    "qwen2_moe": TINY | EXPERTS | {"shared_expert_intermediate_size": 3},
    "qwen3_moe": TINY | EXPERTS,
    "gemma": TINY,
    "gemma2": TINY,
    "gemma3_text": TINY,
    "olmo2": TINY,
    "phi3": TINY,
    "gpt2": {"vocab_size": 5, "n_embd": 4, "n_head": 2, "n_layer": 1, "n_positions": 3, "n_ctx": 3},
}

Figures = dict[str, dict[str, Any]]


def convert(kind: str, settings: dict[str, Any], to: Path, file_type: gguf.LlamaFileType) -> None:
    """Writes a random model as TO.safetensors, and the converter's TO.gguf of it."""
    config = transformers.AutoConfig.for_model(kind, **settings)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for parameter in model.parameters():
        nn.init.normal_(parameter)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.to(torch.bfloat16).save_pretrained(folder)
        vocabulary = {"model": {"vocab": list(range(config.vocab_size))}, "added_tokens": []}
        (folder / "tokenizer.json").write_text(json.dumps(vocabulary))
        converter = conversion.get_model_class(type(model).__name__)(
            folder, file_type, to.with_suffix(".gguf"), eager=True, model_name=kind
        )
        converter.set_vocab = lambda: None
        converter.write()
        shutil.copy(folder / "model.safetensors", to.with_suffix(".safetensors"))


def figures(before: NDArray[Any], after: NDArray[Any]) -> dict[str, Any]:
    x = before.astype(np.float64).reshape(len(before) if before.ndim > 1 else 1, -1)
    signal, noise = (x**2).sum(1), ((after.reshape(x.shape) - x) ** 2).sum(1)
    rows = 10 * np.log10(signal / noise)
    return {
        "sqnr": 10 * np.log10(signal.sum() / noise.sum()),
        "median": np.median(rows),
        "worst": int(rows.argmin()),
    }


def language_model() -> Figures:
    """q8_0 treats each row by itself, so the figures need not know the converter's order."""
    wide = {"hidden_size": 32, "intermediate_size": 32, "head_dim": 16, "tie_word_embeddings": True}
    convert("llama", TINY | wide, DIFF / "llama", gguf.LlamaFileType.MOSTLY_Q8_0)
    q8, expected = gguf.GGMLQuantizationType.Q8_0, {}
    for name, tensor in safetensors.torch.load_file(DIFF / "llama.safetensors").items():
        if tensor.ndim == 2:
            x = tensor.float().numpy()
            expected[name] = figures(x, gguf.dequantize(gguf.quantize(x, q8), q8))
    return expected


class Network(nn.Module):
    """Two convolutions alike but for their BatchNorms, and two square linear layers."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8)
        self.conv2, self.bn2 = nn.Conv2d(8, 8, 3, bias=False), nn.BatchNorm2d(8, eps=1e-3)
        self.fc1, self.fc2 = nn.Linear(16, 16, bias=False), nn.Linear(16, 16, bias=False)
        for norm in (self.bn1, self.bn2):
            for name, tensor in norm.state_dict().items():
                if name != "num_batches_tracked":
                    tensor.uniform_(0.001, 0.02 if name == "running_var" else 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        y: torch.Tensor = self.fc2(self.fc1(x.flatten(2)).relu())
        return y


def network() -> dict[str, Figures]:
    model, example = Network().eval(), torch.randn(1, 8, 6, 6)
    torch.save(model.state_dict(), DIFF / "network.pt")
    fused = torch.ao.quantization.fuse_modules(model, [["conv1", "bn1"], ["conv2", "bn2"]])
    weights = {k: v.numpy() for k, v in fused.state_dict().items() if k.endswith(".weight")}

    int8 = copy.deepcopy(fused)
    int8.qconfig = torch.ao.quantization.get_default_qconfig("x86")
    torch.ao.quantization.prepare(int8, inplace=True)(example)
    torch.ao.quantization.convert(int8, inplace=True)
    torch.save(int8.state_dict(), DIFF / "network-int8.pt")
    by_torch = {
        name: figures(x, getattr(int8, name.split(".")[0]).weight().dequantize().numpy())
        for name, x in weights.items()
    }

    # This exporter folds the BatchNorms, transposes the linear layers, and drops all four names.
    with tempfile.TemporaryDirectory() as name:
        exported = Path(name) / "float.onnx"
        torch.onnx.export(model, (example,), exported, dynamo=False)
        onnxruntime.quantization.quantize_dynamic(exported, DIFF / "network-int8.onnx")
        nodes = [n for n in onnx.load(exported).graph.node if n.op_type in ("Conv", "MatMul")]
    graph = onnx.load(DIFF / "network-int8.onnx").graph
    stored = {t.name: onnx.numpy_helper.to_array(t).astype(np.float32) for t in graph.initializer}
    by_onnx = {}
    for (name, x), node in zip(weights.items(), nodes, strict=True):
        codes, zero, scale = (
            stored[f"{node.input[1]}_{part}"] for part in ("quantized", "zero_point", "scale")
        )
        y = (codes - zero) * scale
        by_onnx[name] = figures(x, y.T if node.op_type == "MatMul" else y)
    return {"network.pt network-int8.pt": by_torch, "network.pt network-int8.onnx": by_onnx}


def upsampling() -> Figures:
    """A transposed convolution's weight is [in, out, ...], so PyTorch folds along axis 1."""
    torch.manual_seed(8)
    model = nn.Sequential(nn.ConvTranspose2d(8, 8, 2), nn.BatchNorm2d(8)).eval()
    nn.init.uniform_(model.get_parameter("1.weight"), 0.3, 3)
    nn.init.normal_(model.get_parameter("1.bias"))
    safetensors.torch.save_file(model.state_dict(), DIFF / "upsampling.safetensors")
    fused = torch.ao.quantization.fuse_modules(model, ["0", "1"]).state_dict()
    halved = {name: tensor.half().contiguous() for name, tensor in fused.items()}
    safetensors.torch.save_file(halved, DIFF / "upsampling-half.safetensors")
    return {"0.weight": figures(fused["0.weight"].numpy(), halved["0.weight"].numpy())}


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(7)
    for folder in (NAMES, DIFF):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    for kind, settings in MODELS.items():
        convert(kind, settings, NAMES / kind, gguf.LlamaFileType.MOSTLY_BF16)
    expected = {"llama.safetensors llama.gguf": language_model()} | network()
    expected["upsampling.safetensors upsampling-half.safetensors"] = upsampling()
    (DIFF / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
