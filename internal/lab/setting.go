package lab

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Kind is the type of a setting's value, or of a verb's argument.
type Kind int

// The kinds. Every value travels as text.
const (
	Nothing Kind = iota // a verb without an argument
	Switch              // true or false; also on and off
	Integer
	Number
	Numbers // one number, or a comma list
	Choice
	Text
)

// Setting is one row of the table from which flags, scenario keys, commands,
// the settings panel, completion and the reference page are made.
type Setting struct {
	Name    string
	Section string
	Kind    Kind
	// Choices are the values of a Choice, and for the other kinds the words
	// that are taken besides, such as auto.
	Choices  []string
	Min, Max float64
	Default  string // empty if the lab derives it
	Help     string
	Display  bool // it changes only what is shown, and undo leaves it alone
	// IsPath tells that a value other than the Choices is data that may be in a file, which a scenario finds from its own folder.
	IsPath bool
	// Before names the setting that it stands before, if not at its section's end.
	Before string

	Parse func(s *State, text string) error
	// Text returns the value as Parse reads it.
	Text func(*State) string
	Turn TurnFunc
	// Value returns the number that a numeric setting stands at, or NaN if it has none.
	Value func(*State) float64
	// Effective, if set, returns what a screen should show instead of Text.
	Effective func(*State) string
	// Unused, if set, says why the setting has no effect at present.
	Unused func(*State) string
	// Same, if set, compares two values more quickly than Text would.
	Same func(a, b *State) bool

	catalog *Catalog
}

// TurnFunc returns a setting's value one step up (direction 1) or down (-1).
type TurnFunc func(s *State, direction int, coarse bool) string

// DisplaySection holds the settings that change only what is shown.
const DisplaySection = "Display"

// InSection puts rows in a section of the table.
func InSection(section string, rows ...Setting) []Setting {
	for i := range rows {
		rows[i].Section, rows[i].Display = section, section == DisplaySection
	}
	return rows
}

// Show returns the value as a screen should show it: on for true, the effective
// value for auto, the selected set's scale.
func (d Setting) Show(s *State) string {
	switch {
	case d.Effective != nil:
		return d.Effective(s)
	case d.Kind == Switch:
		return onOff(d.Text(s) == "true")
	}
	return d.Text(s)
}

// UnusedIn says why the setting has no effect with these knobs, in any view, or is empty.
func (d Setting) UnusedIn(s *State) string {
	if d.Unused == nil {
		return ""
	}
	return d.Unused(s)
}

func (d Setting) same(a, b *State) bool {
	if d.Same != nil {
		return d.Same(a, b)
	}
	return d.Text(a) == d.Text(b)
}

// Check reports whether text is a value of the setting, whatever the others are.
func (d Setting) Check(text string) error {
	return d.Parse(d.catalog.defaults.Clone(), strings.TrimSpace(text))
}

// Values describes what the setting takes: "2 to 16, or auto".
func (d Setting) Values() string {
	words := d.Choices
	switch d.Kind {
	case Switch:
		words = append([]string{"true", "false"}, words...)
	case Integer, Number, Numbers:
		words = append([]string{limitText(d.Min) + " to " + limitText(d.Max)}, words...)
	}
	return numfmt.Listed(words, "or")
}

func limitText(limit float64) string {
	if limit == math.Trunc(limit) && math.Abs(limit) <= 1<<53 {
		return strconv.FormatFloat(limit, 'f', -1, 64)
	}
	return numfmt.Sig(limit, 3)
}

func parseSwitch(name, text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "on", "yes", "1":
		return true, nil
	case "false", "off", "no", "0":
		return false, nil
	}
	return false, UsageErrorf("%s is on or off (true or false), not %s", name, safetext.Quoted(text))
}

// parseNumber reads a decimal number, a power such as 2^20, or a fraction such as 1/127.
func parseNumber(text string, bitSize int) (float64, bool) {
	text = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(text), "−", "-"), "_", "")
	if power, ok := strings.CutPrefix(text, "2^"); ok {
		exponent, err := strconv.Atoi(power)
		return math.Pow(2, float64(exponent)), err == nil
	}
	if above, below, ok := strings.Cut(text, "/"); ok {
		numerator, err1 := strconv.ParseFloat(above, 64)
		denominator, err2 := strconv.ParseFloat(below, 64)
		return numerator / denominator, err1 == nil && err2 == nil
	}
	value, err := strconv.ParseFloat(text, bitSize)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

// Number reads a value within the setting's limits.
func (d Setting) Number(text string) (float64, error) {
	bitSize := 64
	if d.Kind == Numbers {
		bitSize = 32 // rounding twice could miss the float32 that was printed
	}
	value, ok := parseNumber(text, bitSize)
	switch {
	case !ok || math.IsNaN(value):
		return 0, UsageErrorf("%s takes a number (%s), not %s", d.Name, d.Values(), safetext.Quoted(text))
	case value < d.Min || value > d.Max:
		return 0, UsageErrorf("%s must be %s, not %s", d.Name, d.Values(), safetext.Quoted(text))
	case d.Kind == Integer && value != math.Trunc(value):
		return 0, UsageErrorf("%s takes a whole number, not %s", d.Name, safetext.Quoted(text))
	}
	return value, nil
}

// Numbers reads one number, or a comma list.
func (d Setting) Numbers(text string) ([]float32, error) {
	var values []float32
	for field := range strings.SplitSeq(strings.Trim(text, "[] "), ",") {
		value, err := d.Number(field)
		if err != nil {
			return nil, err
		}
		values = append(values, float32(value))
	}
	return values, nil
}

func (d Setting) choice(text string) (int, error) {
	if index := slices.Index(d.Choices, strings.ToLower(text)); index >= 0 {
		return index, nil
	}
	return 0, Unknown(d.Name, text, d.Choices)
}

// NumberText writes a number as a setting reads it.
func NumberText[T int | float64](value T) string {
	if whole := float64(value); whole == math.Trunc(whole) && math.Abs(whole) <= 1<<53 {
		return strconv.FormatInt(int64(value), 10)
	}
	return fmt.Sprint(value)
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// ParseFloat32 takes any value that a tensor can hold, inf and nan included.
func ParseFloat32(name, text string) (float32, error) {
	value, ok := parseNumber(text, 32)
	if !ok {
		return 0, UsageErrorf("%s takes a number, not %s", name, safetext.Quoted(text))
	}
	return float32(value), nil
}
