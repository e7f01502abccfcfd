"""Probes the places where PyTorch departs from quantscope's formulas, or from itself."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from .forward import fake_quantize
from .gradients import learnable, learnable_terms
from .inputs import Grid, Layout, near_ties
from .streams import build

SIZE = 100_000
BYTE = Grid(0, 255)
LAYOUTS = {"per tensor": Layout((1, SIZE)), "per channel": Layout((1, SIZE), axis=0)}
INF, NAN = float("inf"), float("nan")


def roundings(x: Tensor, s: Tensor, z: Tensor) -> dict[str, Tensor]:
    """Returns the unclamped codes by each way to write the formula."""
    return {
        "rint(x*(1/s))+z": (x * (1 / s)).round() + z,
        "rint(x*(1/s)+z)": (x * (1 / s) + z).round(),
        "rint(fma(x,1/s,z))": (x.double() * (1 / s) + z).float().round(),
        "rint(x/s)+z": (x / s).round() + z,
        "rint(x/s)+z in float64": (x.double() / s).round() + z,
    }


def mismatches(got: Tensor, candidates: dict[str, Tensor]) -> str:
    counts = (f"{name}: {int((got.cpu() != want).sum())}" for name, want in candidates.items())
    return f"values of {got.numel()} that differ from " + ", ".join(counts)


def ties(zero_point: Tensor) -> tuple[Tensor, Tensor]:
    scale = torch.tensor([0.0437])
    return near_ties(BYTE, scale.expand(1, SIZE), zero_point), scale


def forward(device: str) -> Iterator[str]:
    whole = torch.tensor([37], dtype=torch.int32)
    cases = [(name, layout, whole) for name, layout in LAYOUTS.items()]
    for name, layout, z in [*cases, ("float z", LAYOUTS["per channel"], torch.tensor([37.3]))]:
        x, s = ties(z)
        y, mask = fake_quantize(x.to(device), s.to(device), z.to(device), BYTE, layout)
        codes = roundings(x, s, z)
        outputs = {way: ((r.clamp(*BYTE) - z) * s).float() for way, r in codes.items()}
        fused = codes["rint(fma(x,1/s,z))"].clamp(*BYTE)
        outputs["the fma with (q-z)*s in float64"] = ((fused.double() - z) * s).float()
        yield f"{name}, y: " + mismatches(y, outputs)
        yield f"{name}, mask: " + mismatches(
            mask, {w: r == r.clamp(*BYTE) for w, r in codes.items()}
        )


def non_finite(device: str) -> Iterator[str]:
    x = torch.tensor([[INF, NAN, -INF, 3e38, -3e38]], device=device)
    s, z = torch.tensor([0.5], device=device), torch.zeros(1, dtype=torch.int32, device=device)
    for name, layout in LAYOUTS.items():
        y, mask = fake_quantize(x, s, z, Grid(-128, 127), layout)
        yield f"{name}: {x.tolist()} gives {y.tolist()}, mask {mask.tolist()}"
    for method in ("minmax", "fused"):
        for bad in (INF, NAN):
            module = build({"method": method, "averaging": 0.01, **BYTE._asdict()}).to(device)
            try:
                module(torch.tensor([-1, 2, bad], device=device))
                yield f"{method} observer on [-1, 2, {bad}]: scale {module.scale.item()}"
            except (RuntimeError, AssertionError, ValueError) as error:
                yield f"{method} observer on [-1, 2, {bad}]: {str(error).splitlines()[0]}"


def backward(device: str) -> Iterator[str]:
    z = torch.tensor([37.0])
    x, s = ties(z)
    masks = {way: (r == r.clamp(*BYTE)).float() for way, r in roundings(x, s, z).items()}
    for name, layout in LAYOUTS.items():
        dx = learnable([x, s, z], torch.ones_like(x).to(device), BYTE, layout.axis, 1)[1]
        yield f"{name}, dx: " + mismatches(dx, masks)
        inputs = [torch.tensor([[-2.9, -1.9, 4.9, 5.9]]), torch.ones(1), torch.tensor([-2.0])]
        y, dx, _, _ = learnable(inputs, torch.ones(1, 4).to(device), Grid(-4, 3), layout.axis, 1)
        yield f"{name}, z = -2 on -4..3: y {y.tolist()}, dx {dx.tolist()}"
    x, z = torch.rand(SIZE) * 255 * s, torch.zeros(SIZE)
    y, _, ds, _ = learnable_terms([x, s.repeat(SIZE), z], torch.ones(SIZE).to(device), BYTE, 1)
    y = y.flatten()
    errors = {"y-x": y - x, "fma(q,s,-x)": ((y / s).round().double() * s - x).float()}
    yield "ds: " + mismatches(ds, {way: error * (1 / s) for way, error in errors.items()})


def fused(device: str) -> Iterator[str]:
    settings = {"method": "fused", "averaging": 0.01, "qmin": -128, "qmax": 127}
    ranges = [(-1e-4, 1e-4), (0.0, 0.0), (0.5, 2.0), (-2.0, -0.5), (-1.0, 3.0)]
    for symmetric in (False, True):
        for extremes in ranges:
            module = build(settings | {"symmetric": symmetric}).to(device)
            module(torch.tensor(extremes, device=device))
            chosen = f"s {module.scale.item():.9g}, z {module.zero_point.item()}"
            yield f"range {extremes}, symmetric {symmetric}: {chosen}"
    first, second = torch.randn(2, 1000, 1)
    module = build(settings | {"axis": 0, "shape": first.shape}).to(device)
    module(first.to(device))
    module(second.to(device))
    c = torch.tensor(0.01)
    averages = {
        "two roundings": first + c * (second - first),
        "fma": (first + c.double() * (second - first).double()).float(),
    }
    yield "average: " + mismatches(module.activation_post_process.min_val[:, None], averages)


def python_observers(device: str) -> Iterator[str]:
    x = torch.cat([-torch.rand(1000, 1), torch.rand(1000, 1)], dim=1)
    module = build({"method": "minmax", "axis": 0, "shape": x.shape, **BYTE._asdict()}).to(device)
    module(x.to(device))
    span, levels = x[:, 1] - x[:, 0], torch.full((1000,), 255.0)
    scales = {"span/255": span / levels, "span*(1/255)": span * (1 / levels)}
    yield "scale: " + mismatches(module.scale, scales)
    module = build({"method": "minmax", "symmetric": True, **BYTE._asdict()})
    explicit = type(module.activation_post_process)(
        qscheme=torch.per_tensor_symmetric, quant_min=0, quant_max=255
    )
    for name, observer in [("default", module.activation_post_process), ("explicit", explicit)]:
        observer.to(device)(x.to(device))
        yield f"symmetric on the {name} grid 0..255: z {observer.calculate_qparams()[1].item()}"
    counts = torch.histc(torch.zeros(2**25, device=device), 4, -1, 1)
    yield f"histc of 2^25 equal values: {counts.max().item():.0f}"


def stored(device: str) -> Iterator[str]:
    z = torch.tensor([37])
    x, s = ties(z)
    x, scales, zero_points = x.to(device), s.to(device), z.to(device)
    codes = {way: r.clamp(*BYTE) for way, r in roundings(x.cpu(), s, z).items()}
    tensors = {
        "per tensor": torch.quantize_per_tensor(x, s.item(), 37, torch.quint8),
        "per channel": torch.quantize_per_channel(x, scales, zero_points, 0, torch.quint8),
    }
    for name, q in tensors.items():
        yield f"{name}: " + mismatches(q.int_repr(), codes)
        product = (q.int_repr().cpu().float() - z) * s
        yield f"{name}, dequantized: " + mismatches(q.dequantize(), {"(q-z)*s": product})


def report(devices: list[str]) -> str:
    probes: list[Callable[[str], Iterator[str]]]
    probes = [forward, backward, fused, python_observers, stored, non_finite]
    lines = [f"PyTorch {torch.__version__}, CPU {torch.backends.cpu.get_cpu_capability()}"]
    for probe in probes:
        for device in devices:
            torch.manual_seed(7)
            lines.append(f"{probe.__name__} on {device}")
            try:
                lines.extend(f"  {line}" for line in probe(device))
            except Exception as error:  # one probe that a build refuses must not hide the rest
                lines.append(f"  failed: {error}")
    return "\n".join(lines) + "\n"
