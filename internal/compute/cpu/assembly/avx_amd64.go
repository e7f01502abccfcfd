//go:build !purego

package assembly

import (
	"golang.org/x/sys/cpu"

	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Available lists the instruction sets that this processor has, the fastest last.
func Available() []InstructionSet {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL:
		return []InstructionSet{"avx2", avx512}
	}
	return []InstructionSet{"avx2"}
}

// avx512 has only the two loops that arithmetic bounds, with the very results of AVX2's.
const avx512 InstructionSet = "avx512"

func (s InstructionSet) isWide(q *Quantizer) bool {
	return s == avx512 && device.Kind(q.Kind).IsInt() && q.Run%(2*Lanes) == 0
}

// Summarize is the function [Summarize], on the widest vectors that suit q.
func (s InstructionSet) Summarize(q *Quantizer, x, y []float32, t *vector.Counter, gradients bool, totals *device.Totals) bool {
	if s.isWide(q) {
		return wideSummarize(q, x, y, t, gradients, totals)
	}
	return Summarize(q, x, y, t, gradients, totals)
}

// Backward is the function [Backward], on the widest vectors that suit q.
func (s InstructionSet) Backward(q *Quantizer, x, dy, dx []float32, sums []device.GradientSums) {
	if s.isWide(q) {
		wideBackward(q, x, dy, dx, sums)
	} else {
		Backward(q, x, dy, dx, sums)
	}
}

//go:noescape
func wideSummarize(q *Quantizer, x, y []float32, t *vector.Counter, gradients bool, totals *device.Totals) (underflow bool)

//go:noescape
func wideBackward(q *Quantizer, x, dy, dx []float32, sums []device.GradientSums)
