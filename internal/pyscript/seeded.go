package pyscript

import (
	"strings"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// The helpers are package synth in NumPy, rounding for rounding.
const (
	mixHelper = `def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31`

	unitHelper = `def unit(bits):
    return ((bits >> 33).astype(np.float32) + 0.5) * np.float32(2**-31)`

	lnHelper = `def ln(x):
    m, e = np.frexp(x)
    m, e = np.where(m < 0.70710677, [m * 2, e - 1], [m, e]).astype(np.float32)
    t = (m - 1) / (m + 1)
    return np.polyval(np.float32([0.28571429, 0.4, 0.66666667, 2]), t * t) * t + e * 0.69314718`

	gaussianHelper = `def gaussian(bits):
    angle = ((bits >> 8 & 0xFFFFFF).astype(np.float32) * 2**-24 - 0.5) * 3.14159265
    sine = np.float32([2.7557319e-6, -1.9841270e-4, 8.3333333e-3, -0.16666667, 1])
    return np.sqrt(ln(unit(bits)) * -2) * (np.polyval(sine, angle * angle) * angle)`

	signLine = "sign = 1 - 2 * (bits & 1).astype(np.float32)\n"
)

// samplers turn bits into x. ROW stands for the length of a row.
var samplers = map[device.Source]string{
	device.Gaussian: "x = gaussian(bits)",
	device.Laplace:  signLine + "x = -ln(unit(bits)) * 0.70710678 * sign",
	device.Uniform:  "x = (bits >> 40).astype(np.float32) * 2**-23 - 1",
	device.PostReLU: "x = np.maximum(gaussian(bits), 0)",
	device.HeavyTailed: "more = mix(bits)\n" +
		"x = gaussian(bits) / np.sqrt(ln(unit(more) * unit(more << 32)) * -0.5 + 2**-20)",
	device.Outliers: "more = mix(bits)\n" + signLine +
		"x = np.where(more & 0xFFF == 0, (unit(more) * 15 + 15) * sign, gaussian(bits))",
	device.Bimodal: signLine + "x = gaussian(bits) * 0.5 + 2 * sign",
	device.UnevenChannels: "rank = ((index // ROW * 13 + 20) % 32).astype(np.int32)\n" +
		"x = gaussian(bits) * np.ldexp(1 + rank % 4 / 4, rank // 4 - 6).astype(np.float32)",
}

func (s *script) writeSeeded() {
	recipe := s.Input.Recipe
	sampler, known := samplers[recipe.Source]
	if !known {
		s.writeInline()
		return
	}
	s.use("import numpy as np")
	s.define(mixHelper)
	if strings.Contains(sampler, "ln(") || strings.Contains(sampler, "gaussian(") {
		s.define(unitHelper, lnHelper)
	}
	if strings.Contains(sampler, "gaussian(") {
		s.define(gaussianHelper)
	}
	s.linef("# The built-in source %s, seed %d, batch %d, bit for bit.", s.Data, s.Seed, s.Input.Batch)
	s.linef("index = np.arange(%d, dtype=np.uint64)", s.Input.Len)
	s.linef("bits = mix((index + 1) * 0x9E3779B97F4A7C15 + 0x%X)", recipe.Key)
	s.lines(strings.ReplaceAll(sampler, "ROW", commas([]int{recipe.RowLen})))
	if recipe.Gain != 1 || recipe.Offset != 0 {
		s.linef("x = x * %s + %s", number(recipe.Gain), number(recipe.Offset))
	}
	s.linef("x = torch.tensor(x).reshape(%s)", commas(s.Input.Shape))
}
