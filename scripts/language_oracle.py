"""What `quantscope eval` measures, done with transformers and PyTorch's own quantizers."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.ao.quantization import MinMaxObserver, PerChannelMinMaxObserver
from transformers import DynamicCache
from transformers.pytorch_utils import Conv1D

Model = Any  # one of transformers' causal language models


@dataclass(frozen=True)
class Grid:
    """Signed if it is symmetric, and else unsigned."""

    bits: int
    symmetric: bool = False

    def observer(self, per_row: bool) -> Any:  # noqa: ANN401
        low = -(2 ** (self.bits - 1)) if self.symmetric else 0
        scheme = ("per_channel_" if per_row else "per_tensor_") + (
            "symmetric" if self.symmetric else "affine"
        )
        return (PerChannelMinMaxObserver if per_row else MinMaxObserver)(
            dtype=torch.qint8 if self.symmetric else torch.quint8,
            qscheme=getattr(torch, scheme),
            quant_min=low,
            quant_max=low + 2**self.bits - 1,
        )

    def round(self, x: Tensor, run: int) -> Tensor:
        """Gives each run of so many values a scale, from its extremes."""
        rows, observer = x.reshape(-1, run), self.observer(per_row=True)
        observer(rows)
        scale, zero_point = observer.calculate_qparams()
        return torch.fake_quantize_per_channel_affine(
            rows, scale, zero_point.int(), 0, observer.quant_min, observer.quant_max
        ).reshape(x.shape)


@dataclass(frozen=True)
class Recipe:
    weights: Grid | None = None
    run: int | str = "row"  # the values that share a scale: a number, "row" or "tensor"
    activations: Grid | None = None
    static: bool = False
    kv: Grid | None = None


def block_layers(model: Model) -> list[str]:
    return [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear | Conv1D) and name != "lm_head"
    ]


def round_weight(module: Any, grid: Grid, run: int | str) -> None:  # noqa: ANN401
    transposed = isinstance(module, Conv1D)
    weight = module.weight.T if transposed else module.weight
    size = run if isinstance(run, int) else {"row": weight.shape[1], "tensor": weight.numel()}[run]
    rounded = grid.round(weight, size)
    module.weight = nn.Parameter(rounded.T if transposed else rounded)  # which also unties it


def static_rounding(
    model: Model, name: str, grid: Grid, calibration: Tensor
) -> Callable[[Tensor], Tensor]:
    observer = grid.observer(per_row=False)
    with model.get_submodule(name).register_forward_pre_hook(lambda _, x: observer(x[0])):
        model(calibration)
    scale, zero_point = observer.calculate_qparams()
    return lambda x: torch.fake_quantize_per_tensor_affine(
        x, float(scale), int(zero_point), observer.quant_min, observer.quant_max
    )


def round_input(rounding: Callable[[Tensor], Tensor], _: nn.Module, x: tuple[Tensor]) -> Tensor:
    return rounding(x[0])


def with_rounded_cache(grid: Grid, _: nn.Module, args: Any, kwargs: Any) -> Any:  # noqa: ANN401
    class Cache(DynamicCache):  # type: ignore[misc, unused-ignore]
        def update(self, k: Tensor, v: Tensor, *rest: Any, **more: Any) -> Any:  # noqa: ANN401
            head = k.shape[-1]
            return super().update(grid.round(k, head), grid.round(v, head), *rest, **more)

    return args, {**kwargs, "cache": Cache(), "use_cache": True}


def quantize(
    model: Model, recipe: Recipe, layers: Iterable[str], calibration: Tensor | None = None
) -> Model:
    """Returns a copy. Static ranges are those of the float model's inputs."""
    quantized = copy.deepcopy(model)
    for name in layers:
        module, grid = quantized.get_submodule(name), recipe.activations
        if recipe.weights:
            round_weight(module, recipe.weights, recipe.run)
        if grid and not isinstance(module, nn.Embedding):
            rounding: Callable[[Tensor], Tensor]
            if recipe.static and calibration is not None:
                rounding = static_rounding(model, name, grid, calibration)
            else:
                width = module.weight.shape[0 if isinstance(module, Conv1D) else 1]
                rounding = partial(grid.round, run=width)
            module.register_forward_pre_hook(partial(round_input, rounding))
    if recipe.kv:
        quantized.register_forward_pre_hook(
            partial(with_rounded_cache, recipe.kv), with_kwargs=True
        )
    return quantized


def scored(x: Tensor) -> Tensor:
    """Keeps the positions context/2 to context-2 of each window."""
    return x[:, x.shape[1] // 2 : -1]


def compare(model: Model, quantized: Model, windows: Tensor) -> dict[str, float]:
    parts = []
    for window in windows.split(max(512 // windows.shape[1], 1)):
        p, q = (scored(m(window).logits).double().log_softmax(-1) for m in (model, quantized))
        targets = scored(window.roll(-1, 1))[..., None]
        losses = [-side.gather(-1, targets)[..., 0] for side in (p, q)]
        same = (p.argmax(-1) == q.argmax(-1)).double()
        parts.append(torch.stack([*losses, (p.exp() * (p - q)).sum(-1), same]).flatten(1))
    float_loss, loss, kl, agreement = torch.cat(parts, 1)
    return {
        "tokens": len(kl),
        "float_perplexity": float(float_loss.mean().exp()),
        "perplexity": float(loss.mean().exp()),
        "kl": float(kl.mean()),
        "kl_error": float(kl.std() / len(kl) ** 0.5),
        "top1_agreement": float(agreement.mean()),
    }
