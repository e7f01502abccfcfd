package canvas

import "math"

// Style is how a cell looks: one of the roles below, changed by its methods,
// as in Accent.Bold().On(Selection). The zero Style is Text.
type Style uint16

// The roles. Each has one meaning and one colour, everywhere.
const (
	Text      Style = iota // the terminal's own foreground
	Muted                  // labels, units and axis numbers
	Faint                  // hints, guides and what is disabled
	Border                 // boxes and axes
	Accent                 // the focus, keys, the current value
	Selection              // the background of a selected row
	Input                  // data before quantization
	Output                 // data after it
	Clipped                // values beyond the grid, and their error
	Rounding               // rounding error
	Gradient               // gradients
	Grid                   // the levels of the grid
	Good
	Bad
	Warning
	firstSeries

	roles = firstSeries + seriesRoles
)

const (
	seriesRoles = 7
	shades      = 8

	roleMask   Style = 1<<backShift - 1
	backShift        = 5
	backMask         = roleMask << backShift
	shadeShift       = 10
	shadeMask  Style = (shades - 1) << shadeShift
	bold       Style = 1 << 13
	reverse    Style = 1 << 14
)

// Series is the role of the i-th of several candidates, such as racing observers.
// There are seven colours, which then repeat.
func Series(i int) Style { return firstSeries + Style(uint(i)%seriesRoles) }

// Role is s with nothing but its role.
func (s Style) Role() Style { return s & roleMask }

// Bold is s in bold.
func (s Style) Bold() Style { return s | bold }

// Reverse is s with its foreground and background swapped.
func (s Style) Reverse() Style { return s | reverse }

// On is s on a background: Selection, or a light wash of any other role's colour.
// Without colour, Selection is reverse video and a wash is nothing.
func (s Style) On(background Style) Style { return s&^backMask | background.Role()<<backShift }

// Dim is s faded, by an amount from 0 (full colour) to 1 (dim, but still legible).
// Gradients are made of it.
func (s Style) Dim(amount float64) Style {
	return s&^shadeMask | Style(math.Round(unit(amount)*(shades-1)))<<shadeShift
}

// Span is text in the style s.
func (s Style) Span(text string) Span { return Span{text, s} }

func (s Style) background() Style { return s & backMask >> backShift }

func (s Style) showsOnSpace() bool { return s&(backMask|reverse) != 0 }

// unit limits v to 0…1; NaN is 0.
func unit(v float64) float64 {
	if v > 0 {
		return min(v, 1)
	}
	return 0
}
