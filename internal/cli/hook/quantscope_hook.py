"""Brings a PyTorch model's activations to quantscope. It needs torch and numpy.

Samples of every layer's input, for `quantscope report model.pt --inputs inputs.safetensors`:

    with capture(model, "inputs.safetensors"), torch.no_grad():
        for batch in batches:
            model(batch)

One layer's output as a live feed, for `python train.py | quantscope -`:

    watch(model.layer1)
"""

from __future__ import annotations

import contextlib
import io
import json
import math
import os
import stat
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
_TRANSPOSED_CONVOLUTIONS = (nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)


@contextlib.contextmanager
def capture(
    model: nn.Module, path: str | os.PathLike[str], samples: int = 2048, max_bytes: int = 1 << 30
) -> Iterator[None]:
    """Saves NAME.input for each linear or convolution layer NAME that runs within the block.

    A layer keeps a uniform draw of all that it reads: so many samples, or fewer if the
    layers together would take more than max_bytes. After an exception nothing is written.
    """
    modules = dict(model.named_modules())
    widths = {name: width for name, module in modules.items() if (width := _width(module))}
    if not widths:
        raise ValueError("the model has no linear or convolution layer")
    samples = min(samples, max_bytes // (4 * sum(widths.values())))
    if samples < 16:
        raise ValueError("a layer needs at least 16 samples: raise samples or max_bytes")
    if not Path(path).parent.is_dir():  # and not only after the last batch
        raise FileNotFoundError(f"there is no folder for {path}")
    layers = {name: _Reservoir(modules[name], samples, width) for name, width in widths.items()}
    with contextlib.ExitStack() as hooks:
        for layer in layers.values():
            hooks.enter_context(layer.module.register_forward_pre_hook(layer.see, with_kwargs=True))
        yield
    ran = {name: layer for name, layer in layers.items() if len(layer.rows)}
    if not ran:
        raise RuntimeError("no layer ran: call the model within the with block")
    missed = [name for name in layers if name not in ran]
    missed += [name for name, m in modules.items() if isinstance(m, _TRANSPOSED_CONVOLUTIONS)]
    if missed:
        warnings.warn(f"quantscope has no samples for {', '.join(missed)}", stacklevel=3)
    _save(ran, Path(path))


def _is_transposed(module: nn.Module) -> bool:
    """GPT-2's Conv1D is a linear layer whose weight is [in, out]."""
    return type(module).__name__ == "Conv1D" and hasattr(module, "nf")


def _width(module: Any) -> int:  # noqa: ANN401
    """The values in one sample of a layer's input; 0 for any other module."""
    if isinstance(module, _CONVOLUTIONS):
        return module.in_channels * math.prod(module.kernel_size)
    if isinstance(module, nn.Linear):
        return module.in_features
    return int(module.weight.shape[0]) if _is_transposed(module) else 0


def _patches(conv: nn.Conv1d | nn.Conv2d | nn.Conv3d, x: torch.Tensor) -> torch.Tensor:
    """A view of what the kernel meets at each place: [batch, *places, channels, *kernel]."""
    axes = len(conv.kernel_size)
    mode = "constant" if conv.padding_mode == "zeros" else conv.padding_mode
    x = x if x.dim() == axes + 2 else x[None]
    x = nn.functional.pad(x, conv._reversed_padding_repeated_twice, mode)
    for axis in range(axes):
        size, step = conv.kernel_size[axis], conv.dilation[axis]
        x = x.unfold(2 + axis, step * (size - 1) + 1, conv.stride[axis])[..., ::step]
    return x.movedim(1, 1 + axes)


class _Reservoir:
    """One layer's samples, in the order of arrival. Each draws a lot, and the least lots stay."""

    def __init__(self, module: nn.Module, size: int, width: int) -> None:
        self.module, self.size, self.calls = module, size, 0
        self.random = np.random.default_rng(0)  # so the job's own random numbers stay as they were
        self.rows = np.empty((0, width), "<f4")
        self.lots, self.call_of = np.empty(0), np.empty(0, int)

    def see(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if module is not self.module:  # a deep copy, such as an EMA, has the hooks too
            return
        x = (*args, *kwargs.values())[0].detach()
        x = torch.cat(x.unbind()) if x.is_nested else x
        if isinstance(module, _CONVOLUTIONS):
            x = _patches(module, x)
            places = x.shape[: 1 + len(module.kernel_size)]
        else:
            x = torch.atleast_2d(x)
            places = x.shape[:-1]
        held, self.calls = len(self.lots), self.calls + 1
        lots = np.concatenate([self.lots, self.random.random(math.prod(places))])
        kept = np.arange(len(lots))
        if len(lots) > self.size:
            kept = np.sort(np.argpartition(lots, self.size)[: self.size])
        old, new = kept[kept < held], kept[kept >= held] - held
        if len(new):  # only these leave the device
            index = tuple(torch.tensor(i, device=x.device) for i in np.unravel_index(new, places))
            rows = x[index].flatten(1).cpu().float().numpy()
            self.rows, self.lots = np.concatenate([self.rows[old], rows]), lots[kept]
            self.call_of = np.concatenate([self.call_of[old], np.full(len(new), self.calls)])

    def notes(self) -> Iterator[tuple[str, str]]:
        """What quantscope cannot tell from the shapes."""
        if isinstance(self.module, _CONVOLUTIONS):
            yield "groups", str(self.module.groups)
        if _is_transposed(self.module):
            yield "transposed", "true"
        # About the last quarter is held out. It starts with a batch, so no example is in both.
        count, starts = len(self.rows), np.flatnonzero(np.diff(self.call_of)) + 1
        starts = starts[(starts >= 0.4 * count) & (starts <= 0.9 * count)]
        if len(starts):
            yield "held_out", str(starts[np.argmin(abs(starts - 0.75 * count))])


def _save(layers: dict[str, _Reservoir], path: Path) -> None:
    """Writes a safetensors file, whole or not at all."""
    notes, end = {"quantscope.inputs": "1"}, 0
    header: dict[str, object] = {"__metadata__": notes}
    for module, layer in layers.items():
        name = f"{module}.input" if module else "input"
        start, end = end, end + layer.rows.nbytes
        header[name] = {"dtype": "F32", "shape": layer.rows.shape, "data_offsets": [start, end]}
        notes.update((f"{name}.{key}", value) for key, value in layer.notes())
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(len(text).to_bytes(8, "little") + text)
            file.writelines(layer.rows.tobytes() for layer in layers.values())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


_pipes: set[object] = set()  # those that carry a layer, by name and by identity


def watch(module: nn.Module, path: str | os.PathLike[str] = "-") -> None:
    """Sends each output of module to quantscope, through standard output or a named pipe.

    A pipe carries one layer, since it feeds one observer. With standard output, what the
    job prints goes to stderr from here on, so call this before it prints. When quantscope
    quits, the job goes on.
    """
    pipe = _open_pipe(os.fspath(path))
    if pipe is None:
        warnings.warn(f"{path} is not a pipe to quantscope, so nothing is sent", stacklevel=2)
        return

    def send(called: nn.Module, _inputs: object, output: Any) -> None:  # noqa: ANN401
        if called is not module:  # a deep copy
            return
        output = output[0] if isinstance(output, (tuple, list)) else output
        batch = io.BytesIO()  # np.save needs a file that can seek
        np.save(batch, output.detach().cpu().float().numpy())
        rest = batch.getbuffer()
        try:
            while rest:
                rest = rest[os.write(pipe, rest) :]
        except OSError:  # a broken pipe, which on Windows is EINVAL
            hook.remove()
            os.close(pipe)

    hook = module.register_forward_hook(send)


def _open_pipe(path: str) -> int | None:
    """Returns None for a terminal or a file, such as the job's log."""
    taken = f"{path} already carries a layer or the job's log: give each layer a named pipe"
    if path in _pipes:
        raise ValueError(taken)
    # A named pipe waits here until quantscope opens it.
    pipe = os.dup(1) if path == "-" else os.open(path, os.O_WRONLY | getattr(os, "O_BINARY", 0))
    info = os.fstat(pipe)
    identity = (info.st_dev, info.st_ino) if info.st_ino else path  # Windows numbers no pipe
    if not (stat.S_ISFIFO(info.st_mode) or stat.S_ISSOCK(info.st_mode)):
        os.close(pipe)
        return None
    if identity in _pipes or (info.st_ino and os.path.sameopenfile(pipe, 2)):
        os.close(pipe)
        raise ValueError(taken)
    _pipes.update([path, identity])
    if path == "-" or (info.st_ino and os.path.sameopenfile(pipe, 1)):
        os.dup2(2, 1)
    return pipe
