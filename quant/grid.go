package quant

import (
	"fmt"
	"math/bits"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

// MaxLevels is the most codes that a grid has.
const MaxLevels = 1 << 16

// Grid is the integer codes from Min to Max: PyTorch's quant_min and quant_max.
type Grid struct{ Min, Max int }

// Unsigned returns the grid 0 … 2^bits - 1, for 1 to 16 bits.
func Unsigned(bits int) Grid { return Grid{0, 1<<min(max(bits, 0), 30) - 1} }

// Signed returns the grid -2^(bits-1) … 2^(bits-1) - 1, for 1 to 16 bits.
func Signed(bits int) Grid {
	half := Unsigned(bits).Levels() / 2
	return Grid{-half, half - 1}
}

// Reduced halves both ends, rounding down, as PyTorch's reduce_range does.
func (g Grid) Reduced() Grid { return Grid{g.Min >> 1, g.Max >> 1} }

// Levels returns the number of codes.
func (g Grid) Levels() int { return g.Max - g.Min + 1 }

// Bits returns the number of bits that hold a code.
func (g Grid) Bits() int { return bits.Len(uint(g.Max - g.Min)) }

// Center returns the zero point that PyTorch's Python observers give symmetric quantization.
func (g Grid) Center() int { return formula.Grid(g).Center() }

// String returns the grid as "-8…7".
func (g Grid) String() string { return fmt.Sprintf("%d…%d", g.Min, g.Max) }

func (g Grid) check(symmetric bool) error {
	switch {
	case g.Min > 0 || g.Max < 0:
		return fmt.Errorf("the grid %v must hold 0", g)
	case g.Min < -MaxLevels || g.Max > MaxLevels || g.Levels() < 2 || g.Levels() > MaxLevels:
		return fmt.Errorf("the grid %v must have 2 to 65,536 levels", g)
	case symmetric && g.Levels() < 3:
		return fmt.Errorf("symmetric needs at least three levels, and the grid %v has two", g)
	case symmetric && g.Min < 0 && g.Min+g.Max != 0 && g.Min+g.Max != -1:
		return fmt.Errorf("symmetric needs a signed grid that is centred on 0, such as -8…7 or -7…7, not %v", g)
	}
	return nil
}
