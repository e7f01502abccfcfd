"""Runs the scripts of `quantize --python` under PyTorch, and compares them with `--out`.

Outputs, input gradients and parameters must agree bit for bit, and sums closely.
Usage: python scripts/check_python.py [FILE:TENSOR ...]
"""

import argparse
import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch.ao.quantization import default_fake_quant

REPOSITORY = Path(__file__).resolve().parent.parent
ODD_NAME = 'a"b\'c\\d\n""" {x} é'
SOURCES = "gaussian laplace uniform post-relu heavy-tailed outliers bimodal uneven-channels"
GRANULARITIES = ["", "--axis 0", "--axis -2", "--group 7", "--group 32"]
FORMATS = ["fp8-e4m3", "fp8-e5m2", "q8_0", "q4_0", "nf4", "mxfp4", "nvfp4"]
K_QUANTS = ["q2_k", "q3_k", "q4_k", "q5_k", "q6_k"]
SETTINGS = [
    "",
    "--bits 4 --symmetric",
    "--bits 3 --signed --observer minmax",
    "--symmetric --signed=false",
    "--bits 16 --symmetric --signed=false",
    "--bits 12 --reduce-range",
    "--qmin -1 --qmax 1 --symmetric --gradient ste",
    "--bits 4 --float-zero-point",
    "--bits 4 --float-zero-point --gradient ste",
    "--bits 4 --signed --scale 0.25 --zero-point -3 --grad-factor auto",
    "--bits 4 --gradient lsq --grad-factor auto",
    "--bits 4 --gradient learnable-2020 --observer percentile --percentile 90",
    "--observer fused --symmetric",
    "--fake-quant=false",
    "--format fp8-e4m3",
]


class Trap:
    """Leaves a folder behind if a script unpickles it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, ("unpickled",)


def recorded_tensors() -> Iterator[str]:
    """Yields a tensor of each stored type from each file and folder that the readers' tests use."""
    for path in sorted(REPOSITORY.glob("internal/**/testdata/**/*")):
        if {"fuzz", "compat", "conformance"} & set(path.relative_to(REPOSITORY).parts):
            continue
        try:
            listed = json.loads(quantscope("report", str(path), "--json", "--backend", "cpu"))
        except subprocess.CalledProcessError:
            continue  # It is no file of tensors.
        by_type = {
            (t.get("dtype"), t.get("stored")): t["name"]
            for t in listed["tensors"]
            if np.prod(t["shape"]) > 16  # A smaller one is embedded.
        }
        yield from (f"{path}:{name}" for name in by_type.values())


def write_inputs() -> list[str]:
    """Fills the working folder, and returns one DATA argument for each kind of file."""
    x, dy = torch.randn(2, 6, 5, 9, generator=torch.Generator().manual_seed(1))
    x = x * 2 + 0.5
    non_finite = x.clone()
    non_finite[0, 0, :3], non_finite[1] = torch.tensor([torch.nan, torch.inf, -torch.inf]), 0
    # Every level and every tie of the scale 0.1, and the floats on either side of each.
    halves = torch.arange(-45, 45) / 2 * 0.1
    ties = torch.stack([halves.nextafter(halves + side) for side in (-1, 0, 1)]).reshape(x.shape)
    tensors = {
        "x": x,
        "dy": dy,
        "non_finite": non_finite,
        "ties": ties,
        "huge": x * 1e8,
        "tiny": x * 1e-38,
        "wide": non_finite.repeat(2, 1, 1).flatten()[:512].reshape(2, 256),
        "wide_dy": dy.repeat(2, 1, 1).flatten()[:512].reshape(2, 256),
    }
    for name, tensor in tensors.items():
        np.save(name, tensor.numpy())
    np.save("fortran", np.asfortranarray(x.numpy().astype(">f8")))
    np.savez("x", a=x.half().numpy(), b=dy.numpy())
    np.savetxt("x.csv", torch.cat([x, dy]).flatten(1).numpy(), delimiter=",")
    save_file({ODD_NAME: x.bfloat16(), "dy": dy.clone()}, "x.safetensors")
    Path("shards").mkdir()
    for number, tensor in enumerate([dy, x], 1):
        save_file({f"w{number}": tensor.clone()}, f"shards/m-0000{number}-of-00002.safetensors")
    torch.save({"model": {"fc.weight": torch.nn.Parameter(x)}, "more": [dy, 3]}, "x.pt")
    torch.save(x.half(), "alone.pt")
    torch.save({"w": x, "args": argparse.Namespace(rate=0.1), "trap": Trap()}, "namespace.pt")
    torch.save({"w": x}, "protocol4.pt", pickle_protocol=4)
    torch.jit.save(torch.jit.script(torch.nn.Linear(9, 5)), "scripted.pt")
    writer, q8 = gguf.GGUFWriter("x.gguf", "test"), gguf.GGMLQuantizationType.Q8_0
    writer.add_tensor(
        "q", gguf.quantize(x.flatten()[:256].reshape(4, 64).numpy(), q8), raw_dtype=q8
    )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    files = "fortran.npy x.npz:a x.csv shards:w2 x.pt:model.fc.weight x.pt:more.0 alone.pt x.gguf"
    files += " namespace.pt:w protocol4.pt scripted.pt:weight"
    return [*files.split(), f"x.safetensors:{ODD_NAME}", "[0.5, -1.25, 3]", "[0, 0]"]


def calls(files: list[str]) -> Iterator[list[str]]:
    for source in SOURCES.split():
        yield [source, "--seed", "7", "--fake-quant=false"]
    for tensor in recorded_tensors():
        yield [tensor]
    for file in files:
        for flags in ["", "--bits 4 --symmetric --axis 0", "--group 32", "--format nf4"]:
            yield [file, *flags.split()]
    matrix = [f"{settings} {sets}" for settings in SETTINGS for sets in GRANULARITIES]
    matrix += [f"--format {name}" for name in FORMATS]
    matrix += [f"--observer {name}" for name in ["histogram", "mse", "entropy"]]
    for flags in matrix:
        yield ["x.npy", *flags.split()]
        for data in ["x.npy", "non_finite.npy"]:
            yield [data, "--upstream", "dy.npy", *flags.split()]
    edges = [f"{data} --format {name}" for data in ["huge.npy", "tiny.npy"] for name in FORMATS]
    for rule in ["ste", "learnable", "learnable-2020", "lsq"]:
        edges += [
            f"ties.npy --bits 5 --scale 0.1 --zero-point 7 --gradient {rule} {sets}"
            for sets in ["", "--axis 0"]
        ]
    for name in K_QUANTS:
        yield ["gaussian", "--format", name]
        yield ["wide.npy", "--format", name, "--upstream", "wide_dy.npy"]
    for call in edges:
        yield [*call.split(), "--upstream", "dy.npy"]


def quantscope(*arguments: str) -> str:
    return subprocess.run(
        ["./quantscope", *arguments], check=True, capture_output=True, encoding="utf-8"
    ).stdout


def differences(script: str, expected: dict[str, Any]) -> list[str]:
    got: dict[str, Any] = {}
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(script, got)
    except Exception as error:
        return [repr(error)]
    wrong = []
    for name, ours in expected.items():
        theirs = got.get("y" if name == "output" else name)
        if theirs is None and name in ("zero_point", "grad_zero_point") and not np.any(ours):
            continue
        if name in ("output", "grad_input", "scale", "zero_point", "minimum"):
            a, b = np.asarray(ours, np.float32), got["y" if name == "output" else name].detach()
            b = b.float().numpy()
            if name != "output":  # Adding 0 drops the sign of a zero.
                a, b = a + 0, b + 0
            elif a.ndim == 3 and "A row is one expert's" in script:
                a = a.reshape(-1, a.shape[2])
            same = a.tobytes() == b.tobytes() and (name != "output" or a.shape == b.shape)
        elif name in ("mse", "sqnr_db") and ours is not None:
            slack = 1e-4 if name == "sqnr_db" else 0  # 0 dB has no relative error.
            same = bool(np.isclose(got[name], ours, rtol=1e-5, atol=slack))
        elif name in ("grad_scale", "grad_zero_point") and np.any(ours):
            sums = got[name].numpy()[expected.get("set", ...)]
            # PyTorch fuses the multiply-add in (y - x) / s, which shows on a fine grid.
            rounding = (got["qmax"] - got["qmin"]) * 2**-24 * got["dy"].norm().item()
            same = np.allclose(sums, ours, rtol=0, atol=1e-4 * np.abs(ours).max() + rounding)
        else:
            continue
        if not same:
            wrong.append(name)
    return wrong


def cases(extra: list[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for call in calls(write_inputs() + extra):
        summary = json.loads(quantscope("quantize", *call, "--json", "--out", "out.npz"))
        script = quantscope("quantize", *call, "--python")
        yield " ".join(call), script, summary | dict(np.load("out.npz"))
    test = ["go", "test", "./internal/pyscript", "-run", "TestStates", "-args", "-scripts"]
    subprocess.run([*test, Path.cwd()], cwd=REPOSITORY, check=True)
    for path in sorted(Path().glob("state-*.py")):
        yield path.stem, path.read_text(encoding="utf-8"), dict(np.load(path.with_suffix(".npz")))


def check_state_files() -> None:
    """Each side loads the other's state, and observes the same batches again."""
    batches, native, loaded = (
        torch.tensor(np.load("x.npy")),
        default_fake_quant(),
        default_fake_quant(),
    )
    for x in batches:
        native(x)
    save_file(native.state_dict(), "theirs.safetensors")
    observe = ["observe", "x.npy", "--preset", "activation", "--json"]
    quantscope(*observe, "--save-state", "ours.safetensors")
    loaded.load_state_dict(load_file("ours.safetensors"), strict=True)
    torch.testing.assert_close(loaded.state_dict(), native.state_dict(), rtol=0, atol=0)
    lines = quantscope(*observe, "--load-state", "theirs.safetensors").splitlines()
    for x, line in zip(batches, lines, strict=True):
        native(x)
        scale = torch.tensor(json.loads(line)["scale"])
        torch.testing.assert_close(scale, native.scale, rtol=0, atol=0)


def check_recipe() -> None:
    """The recipe in docs/pytorch.md gives, for each preset, a module that goes on observing."""
    page = (REPOSITORY / "docs/pytorch.md").read_text(encoding="utf-8")
    recipe = page.split("```python\n")[1].split("```")[0]
    for preset, name in re.findall(r"\| `([a-z-]+)` \| `(default_\w+)` \|", page):
        quantscope("quantize", "x.npy", "--preset", preset, "--save-state", "state.safetensors")
        names: dict[str, Any] = {}
        exec(recipe.replace("default_weight_fake_quant", name), names)
        names["module"](torch.tensor(np.load("x.npy")) * 10)


def main() -> int:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    extra = [str(Path.cwd() / spec) for spec in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        binary = f"{folder}{os.sep}quantscope"
        subprocess.run(["go", "build", "-o", binary, "."], cwd=REPOSITORY, check=True)
        results = [(name, differences(script, expected)) for name, script, expected in cases(extra)]
        failures = [(name, wrong) for name, wrong in results if wrong]
        for name, wrong in failures:
            print(f"{name!r}: {', '.join(wrong)}")
        print(
            f"{len(results) - len(failures)} of {len(results)} scripts agree, {torch.__version__}"
        )
        assert not Path("unpickled").exists(), "a script ran the code in a checkpoint"
        check_state_files()
        check_recipe()
        print("state files load both ways")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
