package packed

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// scaleOf returns the scales of codes that are stored one to an element, or nil. Whatever its
// name says, each of these multiplies.
func (f *finder) scaleOf(t *Tensor) *Tensor {
	prefix, leaf := split(t.Name)
	switch {
	case t.DType == "int8":
		return f.first(t.Name, "_scale")
	case !t.isMinifloat() || strings.HasSuffix(leaf, "_scale"):
		return nil
	case leaf != "weight":
		return f.first(t.Name, "_scale_inv", "_scale")
	}
	// The last three are the names of ComfyUI, Mistral and DeepSeek.
	return f.first(prefix, "weight_scale_inv", "weight_scale", "scale_weight", "qscale_weight", "scale")
}

var codeNames = map[string]string{
	"float8_e4m3fn": "fp8-e4m3", "float8_e5m2": "fp8-e5m2", "float8_e4m3fnuz": "fp8-e4m3fnuz",
	"float8_e5m2fnuz": "fp8-e5m2fnuz", "float4_e2m1fn": "fp4-e2m1",
}

// readScaled reads int8 or float8 codes with a scale for the tensor, each row or each block.
func (l *layer) readScaled() error {
	scales, zeros, index := l.take(l.scaleOf(l.codes)), l.part(l.Name, "_zero_point"), l.part(l.Name, "_g_idx")
	config := l.Config()
	if zeros == nil && config.Asymmetric {
		return l.missing("weight_zero_point")
	}
	if index == nil && config.ActOrder {
		return l.missing("weight_g_idx")
	}
	g, granularity, ok := l.gridOf(l.codes.Shape, scales.Shape)
	ok = ok && (scales.isFloat() || scales.isExponents() && l.codes.isMinifloat())
	ok = ok && (zeros == nil || zeros.len() == scales.len()) && (index == nil || index.len() == g.cols)
	if l.part(l.Name, "_scale_2", "_global_scale", "_offset") != nil || !ok {
		return l.misfit("one scale for the tensor, for each row or for each block")
	}
	if config.Method == "" && !strings.HasSuffix(scales.Name, "_scale_inv") {
		l.note("no config names the format, so %s is taken to multiply the codes", strings.TrimPrefix(scales.Name, l.prefix))
	}
	l.Shape, l.DType = l.codes.Shape, l.codes.DType
	l.Stored = cmp.Or(codeNames[l.DType], l.DType) + "/" + granularity
	l.Decode = func(dst []float32) error {
		p, err := g.readParams(scales, zeros.floatsOrNil, index)
		if err = cmp.Or(err, l.codes.Read(dst)); err == nil {
			g.dequantize(dst, p, nil)
		}
		return err
	}
	return nil
}

// isExponents reports whether the scales are powers of two. Older writers had only uint8 for them.
func (t *Tensor) isExponents() bool { return t.DType == "uint8" || t.DType == dtype.Float8E8M0.Name }

func (t *Tensor) scales() ([]float32, error) {
	scales, err := t.floats()
	if err != nil || t.DType != "uint8" {
		return scales, err
	}
	exponents := make([]byte, len(scales))
	for i, exponent := range scales {
		exponents[i] = byte(exponent)
	}
	return scales, dtype.Float8E8M0.Read(scales, bytes.NewReader(exponents))
}
