// Package kquant finds the scales and minimums of GGUF's K-quants, q2_k to q6_k.
//
// No formula gives them, so a search does. It runs on the host for every device,
// and in float64 without fused multiply-adds, so all machines find the same blocks.
package kquant

import (
	"cmp"

	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// blocksPerPart is a thread's share of super-blocks at a time.
const blocksPerPart = 16

// Fit is [device.Kernels.BlockScales] for every format. For a K-quant, q's sets are the
// sub-blocks, and it writes their minimums to q.ZeroPoint. The last super-block may be short.
// importance, unless nil, says how much each column's squared error counts, in rows of whole super-blocks.
func Fit(k device.Kernels, q device.Quantizer, x device.Buffer, importance []float32) error {
	if !q.Kind.IsKQuant() {
		return k.BlockScales(q, x)
	}
	c, l, values := formula.CodecOf(q.Kind), q.Layout, device.View[float32](x)
	if values == nil {
		values = make([]float32, l.Len())
		if err := k.Download(device.Bytes(values), x); err != nil {
			return err
		}
	}
	scales, minimums := make([]float32, l.Sets()), make([]float32, l.Sets())
	partLen := blocksPerPart * c.BlockLen
	cpu.ParallelFor((len(values)+partLen-1)/partLen, func(part int) {
		for from := part * partLen; from < min((part+1)*partLen, len(values)); from += c.BlockLen {
			n, set := min(c.BlockLen, len(values)-from), from/c.SubLen
			b := search(c, values[from:][:n], importance[from%max(len(importance), 1):])
			for g := 0; g*c.SubLen < n; g++ {
				scales[set+g], minimums[set+g] = b.Sub(g)
			}
		}
	})
	return cmp.Or(k.Upload(q.Scale, device.Bytes(scales)), k.Upload(q.ZeroPoint, device.Bytes(minimums)))
}

// Encode quantizes one super-block as [Fit] and a device together do.
func Encode(kind device.Kind, x, importance []float32) formula.Block {
	c := formula.CodecOf(kind)
	b := search(c, x, importance)
	var s formula.Scalar
	var v formula.Value
	for i := range x {
		scale, minimum := b.Sub(i / c.SubLen)
		s.Set(kind, c.Codes, scale, minimum, 0).Quantize(&v, x[i])
		b.Codes[i] = byte(v.Code)
	}
	return b
}
