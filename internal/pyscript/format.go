package pyscript

import (
	"cmp"
	"fmt"

	"github.com/quantscope/quantscope/quant"
)

// formula is a format in tensor operations, on rows and their absmax.
type formula struct {
	remark string
	helper string
	// scale defines scale. Then v is scaled, unless inverse overflows, and output is y as rows.
	scale, inverse, scaled string
	output                 string
	// inside is true where a finite value is not clipped. If empty, none is.
	inside string
}

const e2m1Helper = `def e2m1(v):
    spacing = torch.where(v.abs() < 2, 0.5, torch.where(v.abs() < 4, 1, 2))
    return ((v / spacing).round() * spacing).clamp(-6, 6)`

const halfScale = "scale.clamp(-65504, 65504).half().float()"

func fp8(dtype string, largest int) formula {
	return formula{
		remark: "PyTorch has the 8-bit type, but no operator that scales to it.",
		scale:  fmt.Sprintf("scale = absmax / %d", largest),
		scaled: "rows / scale",
		output: fmt.Sprintf("y = v.clamp(-%d, %[1]d).to(torch.%s).float() * scale", largest, dtype),
	}
}

var formulas = map[quant.Format]formula{
	quant.FP8E4M3: fp8("float8_e4m3fn", 448),
	quant.FP8E5M2: fp8("float8_e5m2", 57344),
	quant.Q8_0: {
		remark: "PyTorch has no equal of GGUF's q8_0, so its formula is spelled out.",
		scale:  "scale = absmax / 127",
		output: "codes = (v.double() + 0.5 * v.sign()).clamp(-127, 127).int()  # Halves round away from zero.\n" +
			"y = codes * " + halfScale,
	},
	quant.Q4_0: {
		remark: "PyTorch has no equal of GGUF's q4_0, so its formula is spelled out.",
		scale: "peak = rows.gather(1, (rows.abs() == absmax).int().argmax(1, keepdim=True))\n" +
			"scale = torch.where(absmax > 0, peak, 0) / -8",
		output: "y = ((v + 8.5).trunc().clamp(0, 15) - 8) * " + halfScale,
		inside: "(v + 8.5 < 16)",
	},
	quant.NF4: {
		remark: "PyTorch has no equal of QLoRA's nf4, so its formula is spelled out.",
		scale:  "scale = absmax",
		output: `levels = torch.tensor([
    -1.0, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0.0,
    0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1.0,
])
midpoints = (levels[:-1].double() + levels[1:]) / 2
y = levels[torch.bucketize(v.double().contiguous(), midpoints)] * scale`,
	},
	quant.MXFP4: {
		remark: "PyTorch has no equal of mxfp4, so its formula is spelled out.",
		helper: e2m1Helper,
		scale:  "scale = (absmax.double().log2().floor() - 2).clamp(min=-127).exp2().float()",
		output: "y = e2m1(v) * scale",
		inside: "(v.abs() < 7)",
	},
	quant.NVFP4: {
		remark: "PyTorch has no equal of nvfp4, so its formula is spelled out.",
		helper: e2m1Helper,
		scale: "tensor_scale = absmax.max() / (448 * 6)\n" +
			"scale = (absmax / 6 / tensor_scale).nan_to_num(0).clamp(2**-6, 448).to(torch.float8_e4m3fn).float()",
		inverse: "1 / tensor_scale / scale",
		output:  "y = e2m1(v) * (tensor_scale * scale)",
		inside:  "(v.abs() < 7)",
	},
}

// writeKQuant takes the scales and minimums as given: only quantscope has its search.
func (s *script) writeKQuant() {
	shape, top := []int{s.Sets(), 1}, s.Params.Grid.Max
	lowest := int(quant.Params{Format: s.Format, Scale: []float32{1}}.Scalar(0).Level(0))
	s.blank()
	s.linef("# PyTorch has no equal of GGUF's %v. The sub-blocks' scales and minimums are those that", s.Format)
	s.lines("# quantscope's search found for this x. They do not follow a change to it.")
	s.writeRows("constant")
	s.linef("scale = %s", s.tensor(s.Params.Scale, shape))
	s.linef("minimum = %s", s.tensor(s.Params.ZeroPoint, shape))
	if !s.FakeQuant {
		s.writePassThrough()
		return
	}
	s.lines("inverse = 1 / scale")
	s.lines("v = torch.where(inverse.isfinite(), (rows + minimum) * inverse, 0).nan_to_num(0)")
	s.linef("levels = (v.round() + 0).clamp(%d, %d)", lowest, lowest+top)
	s.linef("y = %s", s.fromRows("(levels * scale - minimum)"))
	if s.gradients {
		s.lines("mask = rows.isfinite() & (levels == v.round())  # The gradient is straight-through.")
		s.writeMaskedGradient()
	}
}

func (s *script) writeFormat() {
	if s.Format.IsKQuant() {
		s.writeKQuant()
		return
	}
	f, known := formulas[s.Format]
	if !known {
		s.fail(fmt.Errorf("there is no script for the format %v", s.Format))
		return
	}
	s.blank()
	s.linef("# %s", f.remark)
	s.writeRows("constant")
	s.lines("absmax = rows.nan_to_num(0, 0, 0).abs().amax(1, keepdim=True)")
	s.lines(f.scale)
	s.lines("zero_point = torch.zeros_like(scale)")
	if !s.FakeQuant {
		s.writePassThrough()
		return
	}
	if f.helper != "" {
		s.define(f.helper)
	}
	s.linef("inverse = %s", cmp.Or(f.inverse, "1 / scale"))
	s.linef("v = torch.where(inverse.isfinite(), %s, 0).nan_to_num(0)", cmp.Or(f.scaled, "rows * inverse"))
	s.lines(f.output)
	s.linef("y = %s", s.fromRows("y"))
	if !s.gradients {
		return
	}
	mask := "rows.isfinite()"
	if f.inside != "" {
		mask += " & " + f.inside
	}
	s.linef("mask = %s  # The gradient is straight-through.", mask)
	s.writeMaskedGradient()
}
