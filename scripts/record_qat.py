"""Trains a small network with each of PyTorch's QAT flows, and records what its quantizers do.

Run it from the repository's root. It needs torch, safetensors and torchao, which has PT2E.
"""

import copy
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.ao import quantization as tq
from torch.ao.quantization._learnable_fake_quantize import _LearnableFakeQuantize
from torch.ao.quantization.quantize_fx import prepare_qat_fx
from torchao.quantization.pt2e.quantize_pt2e import prepare_qat_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

from operators.fixture import Fixture

FOLDER = Path("internal/checkpoint/qat/testdata")
SYMMETRIC = (torch.per_tensor_symmetric, torch.per_channel_symmetric)
INT4 = {"quant_min": -8, "quant_max": 7, "dtype": torch.qint8}
BY_CHANNEL = tq.MovingAveragePerChannelMinMaxObserver


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.quant = tq.QuantStub()
        self.conv, self.bn, self.relu = nn.Conv2d(2, 6, 3, bias=False), nn.BatchNorm2d(6), nn.ReLU()
        self.mix, self.fc = nn.Conv2d(6, 6, 1), nn.Linear(24, 3)
        nn.init.uniform_(self.bn.weight, 0.5, 2.5)  # so that folding matters

    def forward(self, x: Tensor) -> Tensor:
        features = self.mix(self.relu(self.bn(self.conv(self.quant(x)))))
        return torch.sigmoid(self.fc(features.flatten(1)))


def batch() -> Tensor:
    return torch.randn(16, 2, 4, 4)


def train(model: nn.Module) -> nn.Module:
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(60):
        x = batch()
        optimizer.zero_grad()
        (model(x) - (x[:, 0, 0, :3] > 0).float()).square().mean().backward()
        optimizer.step()
    return model


def eager(qconfig: tq.QConfig) -> nn.Module:
    model: Any = tq.fuse_modules_qat(Network(), [["conv", "bn", "relu"]])
    model.qconfig = qconfig
    prepared: nn.Module = tq.prepare_qat(model)
    return prepared


def learned() -> nn.Module:
    """Learns 4-bit weight scales and 8-bit activation scales, and then breaks two."""
    learnable: Any = _LearnableFakeQuantize.with_args
    weight = learnable(observer=tq.MinMaxObserver, qscheme=torch.per_tensor_symmetric, **INT4)
    model: Any = eager(tq.QConfig(learnable(observer=tq.MovingAverageMinMaxObserver), weight))
    for module in model.modules():
        if isinstance(module, _LearnableFakeQuantize):
            module.use_grad_scaling = True
    model(batch())
    for module in model.modules():
        if isinstance(module, _LearnableFakeQuantize):
            module.enable_param_learning()
    train(model)
    model.mix.weight_fake_quant.scale.data.fill_(100)
    model.fc.activation_post_process.scale.data.fill_(-0.02)
    result: nn.Module = model
    return result


def whole() -> nn.Module:
    """What no state dict tells: a learned 6-bit grid, an axis of 1, and a BatchNorm's eps."""
    int6 = {"quant_min": -32, "quant_max": 31, "dtype": torch.qint8, "qscheme": SYMMETRIC[0]}
    weight: Any = _LearnableFakeQuantize.with_args(observer=tq.MinMaxObserver, **int6)
    model: Any = eager(tq.QConfig(nn.Identity, weight))
    model.conv.bn.eps = 0.1
    model.mix.weight_fake_quant = tq.FakeQuantize(
        BY_CHANNEL, ch_axis=1, qscheme=SYMMETRIC[1], **INT4
    )
    model(batch())
    for layer in (model.conv, model.fc):
        layer.weight_fake_quant.enable_param_learning()
        layer.weight_fake_quant.scale.data *= 0.7
    for module in model.modules():
        module.qconfig = None  # it cannot be pickled
    result: nn.Module = model
    return result


def pt2e() -> nn.Module:
    config = x86.get_default_x86_inductor_quantization_config(is_qat=True)
    exported = torch.export.export(Network(), (batch(),)).module()
    prepared: nn.Module = prepare_qat_pt2e(exported, x86.X86InductorQuantizer().set_global(config))
    return prepared


def facts(file: str, name: str, module: Any) -> dict[str, object]:  # noqa: ANN401
    """What a state dict does not hold."""
    observer = getattr(module, "activation_post_process", module)
    return {
        "file": file,
        "module": name,
        "qmin": observer.quant_min,
        "qmax": observer.quant_max,
        "symmetric": observer.qscheme in SYMMETRIC,
    }


def save(file: str, model: nn.Module) -> None:
    state = {name: value.clone() for name, value in model.state_dict().items()}
    if file == "whole.pt":
        torch.save(model, FOLDER / file)
    elif file.endswith(".pt"):
        torch.save(state, FOLDER / file)
    else:
        save_file(state, FOLDER / file)


def record_model(fixture: Fixture, file: str, model: nn.Module) -> None:
    """Saves a checkpoint, and what each weight's quantizer takes and gives under it."""
    save(file, model)

    def add(name: str, module: nn.Module, inputs: tuple[Tensor], y: Tensor) -> None:
        is_weight = len(y) != 16
        tensors = {"x": inputs[0], "y": y} if is_weight else {}
        fixture.add(facts(file, name, module) | {"weight": is_weight}, **tensors)

    for name, module in model.named_modules():
        if hasattr(module, "fake_quant_enabled"):
            module.disable_observer()
            module.register_forward_hook(partial(add, name))
    model(batch())


def lone_modules(x: Tensor) -> nn.ModuleDict:
    """Quantizers of no model, sound and broken. Each has seen x."""

    def made(module: Any, observe: bool = False, **state: list[float]) -> nn.Module:  # noqa: ANN401
        module(x)
        module.enable_observer(observe)
        if isinstance(module, _LearnableFakeQuantize) and not observe:
            module.enable_param_learning()
        for name, values in state.items():
            getattr(module, name).data.copy_(torch.tensor(values))
        result: nn.Module = module
        return result

    plain: Callable[..., Any] = tq.FakeQuantize
    symmetric = INT4 | {"qscheme": torch.per_tensor_symmetric}
    learnable = partial(_LearnableFakeQuantize, tq.MovingAverageMinMaxObserver)
    affine = _LearnableFakeQuantize(BY_CHANNEL, 0, 15, channel_len=4)
    bare = tq.MinMaxObserver()
    bare(x)
    return nn.ModuleDict(
        {
            "narrow": made(tq.fused_wt_fake_quant_range_neg_127_to_127()),
            "signed": made(plain(quant_min=-16, quant_max=15, dtype=torch.qint8)),
            "histogram": made(tq.default_histogram_fake_quant()),
            "embedding": made(tq.default_embedding_fake_quant_4bit()),
            "eps": made(plain(eps=0.25), observe=True),
            "static": made(learnable(**symmetric), observe=True, scale=[100]),
            "fractional": made(affine, zero_point=[3.6, 7.5, 8.5, -0.7]),
            "huge": made(learnable(**symmetric), scale=[100]),
            "clamped": made(learnable(**symmetric), scale=[-0.3], eps=[0.125]),
            "mirrored": made(plain(**symmetric), scale=[-0.3]),
            "zero": made(plain(**symmetric), scale=[0]),
            "nan": made(learnable(**symmetric), scale=[math.nan]),
            "stale": made(tq.FusedMovingAvgObsFakeQuantize(), scale=[-1]),
            "unobserved": tq.default_per_channel_weight_fake_quant(),
            "bare": bare,
        }
    )


def record_modules(fixture: Fixture) -> None:
    """Saves the lone quantizers and a batch, with each one's next forward and backward pass."""
    x, dy = torch.randn(2, 4, 32)
    modules = lone_modules(1.25 * x)
    save("modules.safetensors", modules)
    save("learnable.safetensors", modules["fractional"])
    save_file({"x": x.clone(), "dy": dy.clone()}, FOLDER / "batch.safetensors")
    for name, saved in modules.items():
        module: Any = copy.deepcopy(saved)
        tensors = {"y": module(x)}
        if name == "fractional":
            gradients = torch.autograd.grad(tensors["y"], (module.scale, module.zero_point), dy)
            tensors["grad_scale"], tensors["grad_zero_point"] = gradients
        fixture.add(facts("modules.safetensors", name, module), **tensors)


def main() -> None:
    torch.manual_seed(3)
    fixture = Fixture("torchao")
    fx = prepare_qat_fx(Network(), tq.get_default_qat_qconfig_mapping("x86"), (batch(),))
    record_model(fixture, "eager.pt", train(eager(tq.get_default_qat_qconfig("x86", version=0))))
    record_model(fixture, "fx.safetensors", train(fx))
    record_model(fixture, "pt2e.safetensors", train(pt2e()))
    record_model(fixture, "learned.safetensors", learned())
    record_modules(fixture)
    record_model(fixture, "whole.pt", whole())
    fixture.save(FOLDER / "expected.safetensors")


if __name__ == "__main__":
    main()
