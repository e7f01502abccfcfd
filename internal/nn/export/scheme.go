package export

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/quant"
)

// scheme is how a layer is stored: one of config.json's config_groups.
type scheme struct {
	Format  string    `json:"format"`
	Weights arguments `json:"weights"`
	Inputs  arguments `json:"input_activations,omitzero"`
}

// arguments are compressed-tensors' QuantizationArgs. Its integers are always signed.
type arguments struct {
	Bits      int    `json:"num_bits"`
	Type      string `json:"type"`
	Symmetric bool   `json:"symmetric"`
	Dynamic   bool   `json:"dynamic"`
	Strategy  string `json:"strategy"`
	Group     int    `json:"group_size,omitzero"`
	Block     [2]int `json:"block_structure,omitzero"`
	ScaleType string `json:"scale_dtype,omitzero"`
}

// The layouts of the codes.
const (
	packedInts = "pack-quantized"
	plainInts  = "int-quantized"
	plainFP8   = "float-quantized"
	nvfp4      = "nvfp4-pack-quantized"
	mxfp4      = "mxfp4-pack-quantized"
)

// Exact reports whether transformers runs a format as eval does, in any layer and under any method.
func Exact(f quant.Format) bool { return f == quant.Int || f == quant.FP8E4M3 }

func isFP4(f quant.Format) bool { return f == quant.NVFP4 || f == quant.MXFP4 }

// integers stores a zero point for two symmetric cases: an unsigned grid with its longer
// side above the centre, and the fused observer, which is affine for a range of one sign.
func integers(c quant.ObserverConfig) arguments {
	fits := 2*(c.Grid.Max-c.Grid.Center()) < 1<<c.Grid.Bits()
	return arguments{Bits: c.Grid.Bits(), Type: "int", Symmetric: c.Symmetric && fits && c.Method != quant.Fused}
}

func inputsOf(r lm.Recipe) (arguments, error) {
	a := integers(r.Activations)
	if a.Strategy = "tensor"; r.Static {
		return a, nil
	}
	r.Activations.Method = quant.MinMax
	a = integers(r.Activations)
	if a.Strategy, a.Dynamic = "token", true; a.Symmetric != r.Activations.Symmetric {
		return a, errors.New("activations on a symmetric grid that is not signed")
	}
	return a, nil
}

// schemeOf is for a weight of this shape. If its rows are rescaled, each needs scales of its own.
func schemeOf(c checkpoint.Choice, shape []int, inputs arguments, rescaled bool) (scheme, error) {
	s := scheme{packedInts, integers(c.ObserverConfig), inputs}
	w := &s.Weights
	switch {
	case c.Format == quant.IntFloatZeroPoint:
		return s, errors.New("a float zero point")
	case c.Format.IsInt() && w.Bits > 8:
		return s, fmt.Errorf("weights of %d bits; the most is 8", w.Bits)
	case c.Format.IsInt() && w.Bits == 8 && inputs.Bits == 8:
		s.Format = plainInts
	case c.Format.IsInt():
	case c.Format == quant.FP8E4M3:
		s.Format, *w = plainFP8, arguments{Bits: 8, Type: "float", Symmetric: true}
	case !isFP4(c.Format):
		return s, fmt.Errorf("the format %v; it has int, fp8-e4m3, nvfp4 and mxfp4", c.Format)
	case !checkpoint.Fits(c.Format, shape):
		return s, fmt.Errorf("%v in rows of %d values, which are no whole blocks", c.Format, shape[1])
	case rescaled:
		return s, fmt.Errorf("%v with awq or smooth, whose factors do not fit its 8-bit scales", c.Format)
	case c.Format == quant.NVFP4:
		return scheme{nvfp4, arguments{Bits: 4, Type: "float", Symmetric: true, Strategy: "tensor_group", Group: 16, ScaleType: "torch.float8_e4m3fn"}, inputs}, nil
	default:
		return scheme{mxfp4, arguments{Bits: 4, Type: "float", Symmetric: true, Strategy: "group", Group: 32, ScaleType: "torch.uint8"}, inputs}, nil
	}
	axis, perChannel := c.Granularity.Axis()
	group, grouped := c.Granularity.Group()
	switch perColumn := perChannel && slices.Contains([]int{1, -1}, axis); {
	case perColumn && rescaled:
		return s, errors.New("a scale for each column with awq or smooth, which need one for each row")
	case perColumn:
		w.Strategy, w.Block = "block", [2]int{shape[0], 1}
	case grouped && shape[1]%group == 0:
		w.Strategy, w.Group = "group", group
	case grouped && group < shape[1]: // a row's last group is short, which only a block may be
		w.Strategy, w.Block = "block", [2]int{1, group}
	case grouped || perChannel || rescaled:
		w.Strategy = "channel"
	default:
		w.Strategy = "tensor"
	}
	return s, nil
}

// block returns the height and the width of the values that share a scale.
func (a arguments) block(rows, cols int) (height, width int) {
	switch a.Strategy {
	case "tensor":
		return rows, cols
	case "channel":
		return 1, cols
	case "block":
		return a.Block[0], a.Block[1]
	}
	return 1, a.Group
}

// origin returns the code of a grid that is stored as 0.
func (a arguments) origin(g quant.Grid) int {
	if a.Symmetric {
		return g.Center()
	}
	return g.Min + 1<<(a.Bits-1)
}
