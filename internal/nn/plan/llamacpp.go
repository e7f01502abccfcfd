package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/quant"
)

// InGGUF reports whether llama-quantize writes a format.
func InGGUF(f quant.Format) bool {
	return slices.Contains([]string{"q2_k", "q3_k", "q4_k", "q5_k", "q6_k", "q4_0", "q8_0", "mxfp4"}, f.String())
}

// TensorTypes returns the plan for llama-quantize's --tensor-type-file. It lists
// the float layers too, which would otherwise get the type on the command line.
func (p Plan) TensorTypes(m *transformer.Model) string {
	var b strings.Builder
	for _, l := range m.Layers {
		if l == m.Head() && l.Tied != "" {
			continue
		}
		format := cmp.Or(map[string]string{"float32": "f32", "bfloat16": "bf16"}[l.DType], "f16")
		if i := slices.IndexFunc(p.Layers, func(each Layer) bool { return each.Name == l.Name }); i >= 0 {
			format = p.Layers[i].String()
		}
		// It searches for each pattern, and output.weight is part of attn_output.weight.
		fmt.Fprintf(&b, "^%s$=%s\n", regexp.QuoteMeta(names.InGGUF(m.Architecture, l.Name)), format)
	}
	return b.String()
}
