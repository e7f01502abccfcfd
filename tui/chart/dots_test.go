package chart

import (
	"math/bits"
	"testing"
)

func TestAHeavyPointHasFourDotsEvenInACorner(t *testing.T) {
	for heavy, want := range map[bool]int{false: 1, true: 4} {
		for _, at := range []spot{{0, 0}, {0.5, 0.5}, {1, 1}} {
			d := dots{w: 3 * dotsAcross, h: 2 * dotsDown, cells: make([]dotCell, 3*2), heavy: heavy}
			d.point(at, pen{stroke: Scatter})
			got := 0
			for _, cell := range d.cells {
				got += bits.OnesCount8(cell.bits)
			}
			if got != want {
				t.Errorf("heavy %v at %v: %d dots, want %d", heavy, at, got, want)
			}
		}
	}
}
