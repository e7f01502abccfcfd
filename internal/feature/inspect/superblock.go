package inspect

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/kquant"
	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// SuperBlock is the K-quant block that holds the selected value.
type SuperBlock struct {
	formula.Block
	Codec  *formula.Codec
	Number int       // in the tensor
	X      []float32 // its values
	At     int       // the selected one's place among them
	// MinBits is dmin as it is stored, and SubBits the selected sub-block's scale and minimum.
	MinBits string
	SubBits [2]string
}

// Selected returns the selected value's sub-block.
func (b *SuperBlock) Selected() int { return b.At / b.Codec.SubLen }

// Ends returns the least and the greatest level of a sub-block.
func (b *SuperBlock) Ends(g int) (lo, hi float32) {
	scale, minimum := b.Sub(g)
	first, last := b.Codec.Levels.Level(0)*scale-minimum, b.Codec.Levels.Level(int32(b.Codec.Codes.Max))*scale-minimum
	return min(first, last), max(first, last)
}

// superBlock searches again, since the parameters keep only the products d·sc and dmin·mn.
func (m measuring) superBlock() (*SuperBlock, error) {
	kind, size := device.Kind(m.Format), m.Format.Block()
	b := &SuperBlock{Codec: formula.CodecOf(kind), Number: m.Index / size, At: m.Index % size}
	x, err := m.Batch.Values(b.Number*size, min(size, m.Input.Len-b.Number*size))
	if err != nil {
		return nil, err
	}
	b.X, b.Block = x, kquant.Encode(kind, x, nil)
	_, _, dmin, _ := formula.Float16.Nearest(b.Min)
	b.MinBits = spaced(formula.Float16, uint32(dmin))
	for i, multiple := range []int8{b.SubScales[b.Selected()], b.SubMins[b.Selected()]} {
		stored := int(uint8(multiple))
		if kind == device.Q3K { // with an offset, where q6_k has two's complement
			stored = int(multiple) - b.Codec.SubCodes.Min
		}
		b.SubBits[i] = fmt.Sprintf("%0*b", b.Codec.SubBits(), stored)
	}
	return b, nil
}

func kQuantSteps(w *working) {
	b, text := w.SuperBlock, numfmt.Float32
	g, minimum := b.Selected(), w.m.Params.ZeroPoint[w.m.Set]
	w.storeScale(formula.Float16, b.Scale)
	w.scale = []worked.Line{worked.Step("s", "d·sc", text(b.Scale)+"·"+exact(float32(b.SubScales[g])), text(w.s))}
	if b.Codec.HasMinimum() {
		w.scale = append(w.scale, worked.Step("m", "dmin·mn", fmt.Sprint(text(b.Min), "·", b.SubMins[g]), text(minimum)))
		w.scaled = worked.Step("v", "(x + m)·(1/s)", "("+w.x+" + "+text(minimum)+")·"+exact(1/w.s), w.v)
		w.rounded = worked.Step("q", "round(v)", "round("+w.v+")", w.q)
		w.output.Formula, w.output.Numbers = "q·s − m", w.q+"·"+exact(w.s)+" − "+text(minimum)
		return
	}
	zero := fmt.Sprint(math.Abs(w.Levels[0]))
	w.rounded = worked.Step("q", "round(v) + "+zero, "round("+w.v+") + "+zero, w.q)
	w.output.Formula, w.output.Numbers = "(q − "+zero+")·s", "("+w.q+" − "+zero+")·"+exact(w.s)
}
