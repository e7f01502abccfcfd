"""Runs the module of `quantscope hook` under PyTorch, and quantscope on what it captures.

Usage: python scripts/check_hook.py [QUANTSCOPE]
"""

import contextlib
import copy
import errno
import importlib
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest import TestCase, mock

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = "./quantscope"
GRID = ["--bits", "4", "--symmetric", "--axis", "0", "--backend", "cpu"]
JOB = """
import sys, torch
from quantscope_hook import watch
model = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Tanh())
watch(model[0])
print("started")
try:
    watch(model[1])
except ValueError:
    print("refused")
for step in range(1, 301):
    model(torch.full((64, 64), float(step), dtype=torch.bfloat16))
print("finished")
"""
expect = TestCase()
hook: Any = None


class Conv1D(nn.Module):
    """GPT-2's linear layer. It is square here, so no shape gives its layout away."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.nf, self.weight = width, nn.Parameter(torch.randn(width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x @ self.weight


def layers() -> dict[str, tuple[nn.Module, tuple[int, ...]]]:
    """Each has no bias, and comes with the shape of a batch."""
    return {
        "linear": (nn.Linear(24, 10, bias=False), (3, 7, 24)),
        "gpt2": (Conv1D(12), (3, 7, 12)),
        "conv1d": (nn.Conv1d(3, 8, 4, padding="same", dilation=2, bias=False), (2, 3, 11)),
        "conv2d": (nn.Conv2d(3, 8, (3, 2), (2, 1), (1, 0), bias=False), (2, 3, 7, 5)),
        "conv3d": (nn.Conv3d(2, 4, 2, bias=False), (2, 3, 4, 4)),
        "grouped": (nn.Conv2d(4, 6, 3, groups=2, bias=False), (2, 4, 6, 6)),
        "depthwise": (nn.Conv2d(4, 4, 3, 1, 1, 1, 4, False, "reflect"), (2, 4, 5, 5)),
    }


def quantscope(*args: str) -> Any:  # noqa: ANN401
    return json.loads(subprocess.check_output([BINARY, *args, "--json"]))


def decibels(exact: np.ndarray, other: np.ndarray) -> float:
    return float(10 * np.log10(np.sum(exact**2) / np.sum((exact - other) ** 2)))


def rounded(weight: torch.Tensor) -> torch.Tensor:
    """4 bits, symmetric, with a scale for each index of the first axis."""
    rows = weight.detach().flatten(1).numpy()
    scale = np.abs(rows).max(1, keepdims=True) / np.float32(7.5)
    return torch.tensor(np.clip(np.rint(rows * (1 / scale)), -8, 7) * scale).view(weight.shape)


def check_outputs() -> None:
    """All samples fit, so the held-out ones are the last batch, which the layer itself can run."""
    model = nn.ModuleDict({name: layer for name, (layer, _) in layers().items()})
    batches = [{k: torch.randn(s) ** 3 + 1 for k, (_, s) in layers().items()} for _ in range(4)]
    random_state = torch.get_rng_state()
    with hook.capture(model, "inputs.safetensors"):
        for batch in batches:
            for name, x in batch.items():
                model[name](x)
                copy.deepcopy(model[name])(100 * x)
    assert torch.equal(random_state, torch.get_rng_state())
    assert not any(layer._forward_pre_hooks for layer in model.values())

    other = copy.deepcopy(model)
    other.load_state_dict({name: rounded(w) for name, w in model.state_dict().items()})
    save_file(model.state_dict(), "model.safetensors")
    save_file(other.state_dict(), "rounded.safetensors")
    inputs = ["--inputs", "inputs.safetensors"]
    report = quantscope("report", "model.safetensors", *inputs, *GRID)["tensors"]
    diff = quantscope("diff", "model.safetensors", "rounded.safetensors", *inputs)["tensors"]
    for name, x in batches[-1].items():
        want = decibels(model[name](x).detach().numpy(), other[name](x).detach().numpy())
        found = [line for line in report + diff if line["name"] == f"{name}.weight"]
        found.append(quantscope("quantize", f"model.safetensors:{name}.weight", *inputs, *GRID))
        np.testing.assert_allclose([f["output_sqnr_db"] for f in found], [want] * 3, atol=1e-3)


def check_draw() -> None:
    """A long run leaves a bounded, even draw, in order, whatever the type."""
    for dtype in [torch.float16, torch.bfloat16, torch.float64]:
        layer = nn.Linear(8, 2, dtype=dtype)
        with hook.capture(layer, "draw.safetensors", max_bytes=4 * 8 * 400), torch.inference_mode():
            for step in range(200):
                layer(input=torch.full((50, 8), step, dtype=dtype))
        with safe_open("draw.safetensors", "np") as file:
            steps, split = file.get_tensor("input")[:, 0], int(file.metadata()["input.held_out"])
        assert len(steps) == 400 and np.all(np.diff(steps) >= 0) and abs(steps.mean() - 99.5) < 10
        assert steps[split - 1] < steps[split] and abs(split - 300) < 10


def check_mistakes() -> None:
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    with expect.assertRaises(RuntimeError), hook.capture(model, "none.safetensors"):
        pass
    with expect.assertRaises(KeyError), hook.capture(model, "none.safetensors"):
        model(torch.ones(32, 4))
        raise KeyError
    assert not list(Path().glob("none.*")) and not model[0]._forward_pre_hooks
    with expect.assertWarnsRegex(UserWarning, "for 1$"), hook.capture(model, "part.safetensors"):
        model[0](torch.ones(32, 4))


def check_feed() -> None:
    """quantscope sees one layer and quits early. The job's log stays text, and the job goes on."""
    with Path("log").open("wb") as log:
        job = subprocess.Popen([sys.executable, "-c", JOB], stdout=subprocess.PIPE, stderr=log)
        observe = [BINARY, "observe", "-", "--json", "--batches", "3", "--observer", "minmax"]
        lines = subprocess.check_output([*observe, "--backend", "cpu"], stdin=job.stdout)
        assert job.stdout
        job.stdout.close()
        assert job.wait() == 0
    scales = [json.loads(line)["scale"][0] for line in lines.splitlines()]
    np.testing.assert_allclose(scales, np.array([1, 2, 3]) / 255, rtol=1e-6)
    assert Path("log").read_text().split() == ["started", "refused", "finished"]

    with Path("log").open("wb") as log:
        subprocess.run([sys.executable, "-W", "ignore", "-c", JOB], stdout=log, check=True)
    assert Path("log").read_text().split() == ["started", "finished"]

    layer, (reader, writer) = nn.ReLU(), os.pipe()
    hook.watch(layer, f"/dev/fd/{writer}")
    with expect.assertRaises(ValueError):
        hook.watch(nn.ReLU(), f"/dev/fd/./{writer}")
    with mock.patch("os.write", side_effect=OSError(errno.EINVAL, "as on Windows")):
        layer(torch.ones(3))
    assert not layer._forward_hooks
    os.close(reader)
    os.close(writer)


def main() -> None:
    global hook
    warnings.filterwarnings("ignore", "Using padding='same'")
    torch.manual_seed(0)
    given = [Path(path).resolve() for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if given:
            Path(BINARY).symlink_to(given[0])
        else:
            subprocess.run(["go", "build", "-o", folder, "."], cwd=REPOSITORY, check=True)
        Path("quantscope_hook.py").write_bytes(subprocess.check_output([BINARY, "hook"]))
        sys.path.insert(0, folder)
        hook = importlib.import_module("quantscope_hook")
        for check in [check_outputs, check_draw, check_mistakes, check_feed]:
            check()
    print(f"the hook's samples and its feed are right, {torch.__version__}")


if __name__ == "__main__":
    main()
