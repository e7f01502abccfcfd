// Package digits holds 1,797 handwritten digits of 8×8 pixels.
//
// They are the test part of "Optical Recognition of Handwritten Digits" by
// E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, 1998,
// doi:10.24432/C50P49), under CC BY 4.0, as scikit-learn ships them.
package digits

import _ "embed"

// The shape of the data.
const (
	Side    = 8
	Pixels  = Side * Side
	Classes = 10

	fullInk      = 16
	heldOutEvery = 5
)

// records has, for each digit, a byte for each pixel and one for the label.
//
//go:embed digits.bin
var records string

// Set is digits with their labels.
type Set struct {
	Pixels []float32 // row by row and digit by digit, from 0 for paper to 1 for ink
	Labels []uint8
}

// Len returns the number of digits.
func (s Set) Len() int { return len(s.Labels) }

// Image returns one digit's pixels.
func (s Set) Image(i int) []float32 { return s.Slice(i, i+1).Pixels }

// Slice returns the digits from … to-1, without copying them.
func (s Set) Slice(from, to int) Set {
	return Set{s.Pixels[from*Pixels : to*Pixels], s.Labels[from:to]}
}

// Split is the digits to learn from, and those to be judged on.
type Split struct{ Training, HeldOut Set }

// Load returns a copy of the digits. Every fifth is held out, starting with the first.
func Load() Split {
	const size = Pixels + 1
	var split Split
	for i := range len(records) / size {
		set, record := &split.Training, records[i*size:][:size]
		if i%heldOutEvery == 0 {
			set = &split.HeldOut
		}
		for pixel := range Pixels {
			set.Pixels = append(set.Pixels, float32(record[pixel])/fullInk)
		}
		set.Labels = append(set.Labels, record[Pixels])
	}
	return split
}
