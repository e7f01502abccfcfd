package measure

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/quantscope/quantscope/internal/lab"
)

// Check bounds one metric. An open end is infinite.
type Check struct {
	Metric   lab.Metric
	Min, Max float64
}

// Wanted describes the bounds for a transcript: "at least 24000".
func (c Check) Wanted() string { return c.describe("at least ", "at most ", false) }

// Goal describes them as a screen writes the metric: "≥ 24,000".
func (c Check) Goal() string { return c.describe("≥ ", "≤ ", true) }

func (c Check) describe(atLeast, atMost string, commas bool) string {
	number := func(x float64) string {
		switch {
		case commas && c.Metric.Unit == lab.Whole && x == math.Trunc(x):
			return c.Metric.Format(x)
		case c.Metric.Unit == lab.Points:
			return fmt.Sprintf("%.6g pt", 100*x)
		case c.Metric.Unit.IsShare():
			return fmt.Sprintf("%.6g %%", 100*x)
		}
		return fmt.Sprintf("%.9g", x)
	}
	unit := ""
	if c.Metric.Unit == lab.Decibels {
		unit = " dB"
	}
	switch {
	case c.Min == c.Max:
		return number(c.Min) + unit
	case math.IsInf(c.Max, 1):
		return atLeast + number(c.Min) + unit
	case math.IsInf(c.Min, -1):
		return atMost + number(c.Max) + unit
	}
	return number(c.Min) + " to " + number(c.Max) + unit
}

// Verdict is a check with the value that it found.
type Verdict struct {
	Check
	Actual float64
	Line   int // of the step that asks for it
}

// Passed reports whether the value is within bounds. A value that is a float32
// also meets a bound that is its printed form.
func (v Verdict) Passed() bool {
	same := func(bound float64) bool { return float64(float32(bound)) == v.Actual }
	return (v.Actual >= v.Min || same(v.Min)) && (v.Actual <= v.Max || same(v.Max))
}

// String gives the wanted and the actual value, with digits enough to see a miss.
func (v Verdict) String() string {
	actual := v.Metric.Format(v.Actual)
	if !v.Passed() && !math.IsNaN(v.Actual) {
		actual = Check{v.Metric, v.Actual, v.Actual}.Wanted()
	}
	return fmt.Sprintf("%s is %s; wanted %s", v.Metric.Name, actual, v.Wanted())
}

// Found is the actual value as a screen shows it, or longer where that would look like a bound that it misses.
func (v Verdict) Found() string {
	shown := v.Metric.Format(v.Actual)
	if !v.Passed() && (shown == v.Metric.Format(v.Min) || shown == v.Metric.Format(v.Max)) {
		sixDigits, _ := strconv.ParseFloat(strconv.FormatFloat(v.Actual, 'g', 6, 64), 64)
		return Check{v.Metric, sixDigits, sixDigits}.Wanted()
	}
	return shown
}

// AllPassed reports whether no verdict failed.
func AllPassed(verdicts []Verdict) bool {
	return !slices.ContainsFunc(verdicts, func(v Verdict) bool { return !v.Passed() })
}
