package lab

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// Unit says how a metric is written.
type Unit int

// The units.
const (
	Plain Unit = iota
	Decibels
	Fraction // written as a percentage
	Whole
	Accuracy // a Fraction with a decimal, so that one digit more or less shows
	Points   // a difference between two accuracies
)

// IsShare reports whether a value of 1 is written as 100.
func (u Unit) IsShare() bool { return u == Fraction || u == Accuracy || u == Points }

// Metric is one row of the table of numbers that screens show, narration
// quotes and scenarios expect.
type Metric struct {
	Name, Label string
	Unit        Unit
	// View is the view that computes it.
	View string
	// Better is 1 if more is better, -1 if less is, and 0 if neither.
	Better int
	Help   string

	read             func(charts any) (float64, bool)
	pinnable, padded bool
	one, many        string
}

// NewMetric returns a metric that is read from a view's charts, of the type C.
func NewMetric[C any](view, name, label string, unit Unit, help string, of func(C) float64) Metric {
	return Metric{Name: name, Label: label, Unit: unit, View: view, Help: help, read: func(charts any) (float64, bool) {
		if own, ok := charts.(C); ok {
			return of(own), true
		}
		return math.NaN(), false
	}}
}

// Compared returns the metric as one that is compared with a pin.
func (m Metric) Compared(better int) Metric {
	m.Better, m.pinnable = better, true
	return m
}

// Counted gives the metric a unit that a screen leaves to its label, and a sentence spells out.
func (m Metric) Counted(one, many string) Metric {
	m.one, m.many = one, many
	return m
}

// Padded returns a Plain metric as one that keeps its three digits, and has no exponent unless it is tiny.
func (m Metric) Padded() Metric {
	m.padded = true
	return m
}

// Of reads the metric from a snapshot of its view. It is NaN if there is no such number.
func (m Metric) Of(s *Snapshot) float64 {
	value, _ := m.read(s.Charts)
	return value
}

// Pinned reads the metric from the pin, if there is one and it has it.
func (m Metric) Pinned(s *Snapshot) (float64, bool) {
	if s.Pinned == nil || !m.pinnable {
		return 0, false
	}
	return m.read(s.Pinned.Charts)
}

// Format writes a value of the metric, with its unit.
func (m Metric) Format(value float64) string {
	switch {
	case math.IsNaN(value):
		return "none"
	case m.Unit == Decibels && math.IsInf(value, 1):
		return "exact"
	case m.Unit == Decibels:
		return numfmt.Decibels(value)
	case m.Unit == Fraction:
		return numfmt.Percent(value)
	case m.Unit == Accuracy:
		return numfmt.Points(value) + " %"
	case m.Unit == Points:
		return numfmt.Points(value) + " pt"
	case m.Unit == Whole && math.Abs(value) < 1<<53:
		return numfmt.Count(int64(value))
	case m.padded:
		return numfmt.Padded(value, 3)
	}
	return numfmt.Brief(value)
}

// Quote writes a value for a sentence that goes on with rest. It spells out
// the unit, unless rest does.
func (m Metric) Quote(value float64, rest string) string {
	number := m.Format(value)
	if m.Unit == Points && !math.IsNaN(value) {
		number, m.one, m.many = numfmt.Points(value), "point", "points"
	}
	next, _ := utf8.DecodeRuneInString(rest)
	switch {
	case m.one == "", math.IsNaN(value), next == '×', unicode.IsLetter(next), strings.HasPrefix(strings.TrimLeft(rest, " \n-"), m.one):
		return number
	case number == "1":
		return number + " " + m.one
	}
	return number + " " + m.many
}

// IfPresent reads a number from a part of some charts. It is NaN if they lack the part.
func IfPresent[T any](part *T, of func(*T) float64) float64 {
	if part == nil {
		return math.NaN()
	}
	return of(part)
}
