"""Times quantscope and PyTorch on the same work, and prints a Markdown table.

    python scripts/bench_pytorch.py --binary ./quantscope --backend cpu

It needs only PyTorch and the built program. A time is the median of a call and its wait, on
unit Gaussian data. Progress goes to stderr. An operator that fails leaves a gap in the table,
and the exit status is then 1; a missed target is only reported.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

# As in internal/bench.
SCALE, ZERO_POINT, QMIN, QMAX = 0.02, 128, 0, 255
COLUMNS, ROW_LENGTH, SMALL = 32, 4096, 2**15

Call = Callable[[], object]
Wrap = Callable[[Any], Any]  # torch.compile, or nothing


def formula_forward(x: Tensor, s: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
    r = torch.round(x * (1 / s)) + z
    return (r.clamp(QMIN, QMAX) - z) * s, (r >= QMIN) & (r <= QMAX)


def formula_backward(dy: Tensor, x: Tensor, s: Tensor, z: Tensor) -> tuple[Tensor, ...]:
    y, mask = formula_forward(x, s, z)
    ds = dy * torch.where(mask, y - x, y) * (1 / s)
    return dy * mask, ds.sum(), torch.where(mask, 0, -dy * s).sum()


def formula_lsq(dy: Tensor, x: Tensor, s: Tensor, z: Tensor) -> tuple[Tensor, ...]:
    v = x / s
    inside = (v > QMIN - z) & (v < QMAX - z)
    derivative = torch.where(inside, torch.round(v) - v, torch.clamp(v, QMIN - z, QMAX - z))
    return dy * inside, (dy * derivative).sum()


def formula_summary(x: Tensor, s: Tensor, z: Tensor, gradients: bool) -> tuple[Tensor, ...]:
    """Returns the codes, the float64 sums and the counts. The data is known to be finite."""
    r = torch.round(x * (1 / s)) + z
    q = r.clamp(QMIN, QMAX)
    y, mask = (q - z) * s, q == r
    error = (y - x).double()
    sums = [x.double().square(), error.square() * mask, error.square() * ~mask]
    counts = [~mask, x == 0, (x != 0) & (y == 0)]
    if gradients:
        derivatives = [mask, torch.where(mask, (y - x) * (1 / s), q - z), torch.where(mask, 0, -s)]
        sums += [2 * error * derivative for derivative in derivatives]
    return q.to(torch.uint8), *(term.sum() for term in sums + counts)


def parameters(x: Tensor, sets: int = 1) -> tuple[Tensor, Tensor]:
    return x.new_full((sets,), SCALE), x.new_full((sets,), ZERO_POINT)


def copy(x: Tensor) -> Call:
    y = torch.empty_like(x)
    return lambda: y.copy_(x)


def minmax(x: Tensor) -> Call:
    return lambda: torch.aminmax(x)


def fake_quant(x: Tensor) -> Call:
    operator = torch.ops.aten.fake_quantize_per_tensor_affine_cachemask
    return lambda: operator(x, SCALE, ZERO_POINT, QMIN, QMAX)


def per_channel(x: Tensor) -> Call:
    operator = torch.ops.aten.fake_quantize_per_channel_affine_cachemask
    table, (s, z) = x.view(-1, COLUMNS), parameters(x, COLUMNS)
    z = z.int()
    return lambda: operator(table, s, z, 1, QMIN, QMAX)


def forward(x: Tensor, wrap: Wrap, sets: int = 1) -> Call:
    function, (s, z) = wrap(formula_forward), parameters(x, sets)
    table = x.view(-1, sets) if sets > 1 else x
    return lambda: function(table, s, z)


def fused(x: Tensor, by_rows: bool = False) -> Call:
    table = x.view(-1, ROW_LENGTH) if by_rows else x
    sets = len(table) if by_rows else 1
    on = torch.ones(1, dtype=torch.long, device=x.device)
    lo, hi = x.new_full((sets,), torch.inf), x.new_full((sets,), -torch.inf)
    s, z = parameters(x, sets)
    z = z.int()
    return lambda: torch.fused_moving_avg_obs_fake_quant(
        table, on, on, lo, hi, s, z, 0.01, QMIN, QMAX, 0, by_rows, False
    )


def learnable_backward(x: Tensor) -> Call:
    operator = torch.ops.aten._fake_quantize_learnable_per_tensor_affine_backward
    dy, (s, z) = torch.randn_like(x), parameters(x)
    return lambda: operator(dy, x, s, z, QMIN, QMAX, 1.0)


def backward(x: Tensor, function: Callable[..., object]) -> Call:
    dy, (s, z) = torch.randn_like(x), parameters(x)
    return lambda: function(dy, x, s, z)


def quantize(x: Tensor) -> Call:
    return lambda: torch.quantize_per_tensor(x, SCALE, ZERO_POINT, torch.quint8)


def histogram_observer(x: Tensor) -> Call:
    from torch.ao.quantization import observer

    module: Any = observer.HistogramObserver().to(x.device)
    return lambda: (module(x), module.calculate_qparams())


def summary(x: Tensor, wrap: Wrap = lambda f: f, gradients: bool = False) -> Call:
    function, (s, z) = wrap(formula_summary), parameters(x)
    return lambda: torch.bincount(function(x, s, z, gradients)[0], minlength=QMAX + 1)


@dataclass
class Row:
    """One operator. A target is the least speed-up over eager and over compiled PyTorch."""

    operator: str
    eager: Callable[[Tensor], Call]
    compiled: Callable[[Tensor, Wrap], Call] | None = None
    cpu: tuple[float, float] = (0, 0)
    cuda: tuple[float, float] = (0, 0)
    size: int = 0
    times: dict[str, float] = field(default_factory=dict)

    def record(self, column: str, microseconds: float) -> None:
        self.times[column] = min(microseconds, self.times.get(column, microseconds))


def all_rows() -> list[Row]:
    """PyTorch has no LSQ operator: its learnable backward pass is the nearest eager one."""
    return [
        Row("copy", copy),
        Row("fake-quant", fake_quant, forward, (15, 6), (1, 0)),
        Row("per-channel", per_channel, lambda x, w: forward(x, w, COLUMNS), (15, 6), (4.3, 1)),
        Row("fused", fused, None, (12, 0), (1.05, 0)),
        Row("fused-rows", lambda x: fused(x, True), cuda=(4, 0)),
        Row(
            "learnable-backward",
            learnable_backward,
            lambda x, wrap: backward(x, wrap(formula_backward)),
            (10, 0),
            (2.2, 0),
        ),
        Row(
            "lsq-backward",
            learnable_backward,
            lambda x, wrap: backward(x, wrap(formula_lsq)),
            cuda=(2.2, 0),
        ),
        Row("minmax", minmax, cpu=(1, 0)),
        Row("quantize", quantize, None, (1, 0), (1.15, 0)),
        Row("histogram-observer", histogram_observer, cuda=(30, 0)),
        Row("summary", summary, summary, (0, 15), (0, 8)),
        Row(
            "summary-gradients",
            lambda x: summary(x, gradients=True),
            lambda x, wrap: summary(x, wrap, True),
            (0, 15),
            (0, 8),
        ),
        Row("fused", fused, cuda=(2, 0), size=SMALL),
    ]


def median_microseconds(call: Call, cuda: bool) -> float:
    warm_ups, times = 2, list[float]()
    while len(times) < warm_ups + 5 or (sum(times[warm_ups:]) < 0.2 and len(times) < 1000):
        start = time.perf_counter()
        call()
        if cuda:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[warm_ups:])


@dataclass
class Run:
    binary: str
    backend: str
    rows: list[Row]
    device: str = ""
    failures: list[str] = field(default_factory=list)

    def fail(self, what: str, why: object) -> None:
        self.failures.append(f"{what}: {str(why).strip().partition(chr(10))[0][:200]}")
        print(f"{what} failed: {why}", file=sys.stderr)

    def time_quantscope(self, rows: list[Row]) -> None:
        """Times rows of one size in one process, or each alone if that fails."""
        names = ",".join(row.operator for row in rows)
        command = [self.binary, "bench", "--json", "--backend", self.backend]
        command += ["--size", str(rows[0].size), "--operator", names]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            report = json.loads(done.stdout)
            self.device = f"{report['device']} ({report['detail']})"
            times = {result["operator"]: result["microseconds"] for result in report["results"]}
            for row in rows:
                row.record("quantscope", times[row.operator])
        elif len(rows) == 1:
            self.fail(f"{names}, quantscope", done.stderr)
        else:
            for row in rows:
                self.time_quantscope([row])

    def time_pytorch(self, row: Row, column: str) -> None:
        try:
            x = torch.randn(row.size, device=self.backend)
            if column == "compiled" and row.compiled:
                call = row.compiled(x, lambda f: torch.compile(f, dynamic=False, fullgraph=True))
            else:
                call = row.eager(x)
            row.record(column, median_microseconds(call, self.backend == "cuda"))
            print(row.operator, row.size, row.times, file=sys.stderr)
        except Exception as error:  # whatever PyTorch raises, the other rows still count
            self.fail(f"{row.operator}, {column}", error)

    def round(self, compile_until: float) -> None:
        for size in sorted({row.size for row in self.rows}):
            self.time_quantscope([row for row in self.rows if row.size == size])
        for row in self.rows:
            self.time_pytorch(row, "eager")
        # Compiling is slow, so the rows with a target that needs it go first.
        for row in sorted(self.rows, key=lambda row: not getattr(row, self.backend)[1]):
            if row.compiled and (time.monotonic() < compile_until or "compiled" in row.times):
                self.time_pytorch(row, "compiled")
            elif row.compiled:
                self.fail(f"{row.operator}, compiled", "out of time; see --compile-seconds")
        if self.backend == "cuda":
            torch.cuda.empty_cache()


def cells(row: Row, backend: str) -> list[str]:
    times, baselines = row.times, ("eager", "compiled")
    ratios = {
        c: times[c] / times["quantscope"] for c in baselines if {c, "quantscope"} <= set(times)
    }
    targets = {c: least for c, least in zip(baselines, getattr(row, backend), strict=True) if least}
    verdict = ""
    if any(ratios.get(c, least) < least for c, least in targets.items()):
        verdict = "**missed**"
    elif targets:
        verdict = "met" if set(targets) <= set(ratios) else "not measured"
    return [
        f"`{row.operator}`",
        f"2^{row.size.bit_length() - 1}" if row.size.bit_count() == 1 else f"{row.size:,}",
        *(f"{times[c]:,.0f}" if c in times else "" for c in ("quantscope", *baselines)),
        *(f"{ratios[c]:.2f}" if c in ratios else "" for c in baselines),
        ", ".join(f"{least:g} over {c}" for c, least in targets.items()),
        verdict,
    ]


def print_table(run: Run) -> None:
    threads = f" with {torch.get_num_threads()} threads" if run.backend == "cpu" else ""
    print(f"{run.device}; PyTorch {torch.__version__}{threads}. Times in µs.\n")
    print(
        "| Operator | Values | quantscope | Eager | Compiled "
        "| Speed-up over eager | Over compiled | Target | Result |"
    )
    print("|---|" + "---:|" * 6 + "---|---|")
    for row in run.rows:
        print("| " + " | ".join(cells(row, run.backend)) + " |")
    for failure in dict.fromkeys(run.failures):
        print(f"\nNot measured: {failure}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Times quantscope beside PyTorch.")
    parser.add_argument("--binary", default="./quantscope", help="the built program")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--size", type=int, help="values (default: 2^20, or 2^28 on cuda)")
    parser.add_argument("--rounds", type=int, default=1, help="keep the lowest median of so many")
    parser.add_argument(
        "--compile-seconds", type=float, default=120, help="start no compilation after this long"
    )
    args = parser.parse_args()
    size = args.size or (2**28 if args.backend == "cuda" else 2**20)
    if size < ROW_LENGTH or size % ROW_LENGTH:
        parser.error(f"--size must be a positive multiple of {ROW_LENGTH}")
    if not shutil.which(args.binary):
        parser.error(f"there is no program {args.binary}; build it, or name it with --binary")
    run = Run(args.binary, args.backend, all_rows())
    for row in run.rows:
        row.size = row.size or size
    compile_until = time.monotonic() + args.compile_seconds
    with torch.no_grad():
        for _ in range(args.rounds):
            run.round(compile_until)
    print_table(run)
    return 1 if run.failures else 0


if __name__ == "__main__":
    sys.exit(main())
