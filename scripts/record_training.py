"""Writes the embedded digits, and one training step of the network as PyTorch takes it.

Run it from the repository's root. It needs torch, safetensors and scikit-learn.
"""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import Tensor
from torch.ao.quantization import FakeQuantize, MovingAverageMinMaxObserver
from torch.nn import functional

from operators.fixture import Fixture

WIDTHS = [64, 64, 32, 10]
BITS = [2, 3, 4]
BATCH = 64
AVERAGING = 0.25

# A quantizer takes a tensor and its bits. It returns the output, and the parameters by name.
Quantizer = Callable[[Tensor, int], tuple[Tensor, dict[str, Tensor]]]


def write_digits(path: Path) -> tuple[Tensor, Tensor]:
    """Writes 64 pixels and a label for each digit, and returns the first training batch."""
    pixels, labels = load_digits(return_X_y=True)
    path.write_bytes(np.column_stack([pixels, labels]).astype(np.uint8).tobytes())
    batch = [i for i in range(len(labels)) if i % 5 != 0][:BATCH]
    return torch.tensor(pixels[batch] / 16, dtype=torch.float32), torch.tensor(labels[batch])


def is_weight(x: Tensor) -> bool:
    return x.is_leaf


def ste(x: Tensor, bits: int) -> tuple[Tensor, dict[str, Tensor]]:
    """PyTorch's module, whose observer has seen a narrower range before."""
    module = FakeQuantize(
        MovingAverageMinMaxObserver,
        quant_min=0,
        quant_max=2**bits - 1,
        averaging_constant=AVERAGING,
    )
    earlier = torch.stack([x.min(), x.max()]).detach() * 0.6
    module(earlier)
    return module(x), {"range": earlier, "scale": module.scale}


def learnable(x: Tensor, bits: int) -> tuple[Tensor, dict[str, Tensor]]:
    """PyTorch's learnable operators, with a scale for each row of the weights."""
    top = 2**bits - 1
    if is_weight(x):
        scale = (x.detach().abs().amax(1) * 1.3 / top).requires_grad_()
        zero = torch.full_like(scale, 2 ** (bits - 1)).requires_grad_()
        y = torch._fake_quantize_learnable_per_channel_affine(x, scale, zero, 0, 0, top, 1.0)
    else:
        scale = (x.detach().max().reshape(1) * 0.6 / top).requires_grad_()
        zero = torch.zeros(1, requires_grad=True)
        y = torch._fake_quantize_learnable_per_tensor_affine(x, scale, zero, 0, top, 1.0)
    return y, {"scale": scale, "zero_point": zero}


def lsq(x: Tensor, bits: int) -> tuple[Tensor, dict[str, Tensor]]:
    """LSQ by autograd, with rounding as the identity, on a signed grid for the weights."""
    bottom = -(2 ** (bits - 1)) if is_weight(x) else 0
    top = bottom + 2**bits - 1
    scale = (2 * x.detach().abs().mean().reshape(1) / math.sqrt(top)).requires_grad_()
    factor = 1 / math.sqrt(x.numel() * top)
    step = scale.detach() + (scale - scale.detach()) * factor
    v = (x / step).clamp(bottom, top)
    return (v.round().detach() + (v - v.detach())) * step, {"scale": scale}


def step(
    quantize: Quantizer, start: dict[str, Tensor], x: Tensor, labels: Tensor
) -> dict[str, Tensor]:
    """Returns the loss, the quantizers' parameters, and the gradient of everything learned."""
    tensors = {name: tensor.clone().requires_grad_() for name, tensor in start.items()}
    for layer, bits in enumerate(BITS):
        if layer > 0:
            x, found = quantize(x.relu(), bits)
            tensors |= {f"input{layer}.{name}": tensor for name, tensor in found.items()}
        weights, found = quantize(tensors[f"weights{layer}"], bits)
        tensors |= {f"weights{layer}.{name}": tensor for name, tensor in found.items()}
        x = functional.linear(x, weights, tensors[f"bias{layer}"])
    loss = functional.cross_entropy(x, labels)
    loss.backward()
    gradients = {f"{name}.grad": t.grad for name, t in tensors.items() if t.grad is not None}
    parameters = {name: tensor for name, tensor in tensors.items() if name not in start}
    return {"loss": loss.reshape(1)} | parameters | gradients


def adam() -> dict[str, Tensor]:
    """Returns five gradients for eight parameters, and where Adam takes those from 0."""
    gradients = torch.randn(5, 8) * torch.logspace(-6, 1, 8)
    parameters = torch.zeros(8, requires_grad=True)
    optimizer = torch.optim.Adam([parameters], lr=0.01)
    for gradient in gradients:
        parameters.grad = gradient
        optimizer.step()
    return {"gradients": gradients, "parameters": parameters}


def main() -> None:
    x, labels = write_digits(Path("internal/nn/digits/digits.bin"))
    torch.manual_seed(7)
    start = {}
    for layer in range(len(BITS)):
        start[f"weights{layer}"] = torch.randn(WIDTHS[layer + 1], WIDTHS[layer]) * 0.2
        start[f"bias{layer}"] = torch.randn(WIDTHS[layer + 1]) * 0.1
    fixture = Fixture("scikit-learn")
    fixture.add({"case": "start"}, **start)
    for quantize in (ste, learnable, lsq):
        fixture.add({"case": quantize.__name__}, **step(quantize, start, x, labels))
    fixture.add({"case": "adam"}, **adam())
    fixture.save(Path("internal/nn/network/testdata/step.safetensors"))


if __name__ == "__main__":
    main()
