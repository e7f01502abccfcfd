// Package numfmt writes numbers briefly, for screens and reports.
//
// Values that are not finite are "inf", "-inf" and "nan", zero has no sign, and
// an exponent has no padding (1.2e-7).
package numfmt

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Sig rounds v to a number of significant digits and drops trailing zeros.
// From 0.001 up to a million it is plain, and keeps every digit before the
// point (0.0123, 24576); elsewhere it has an exponent unless that is longer.
func Sig(v float64, digits int) string {
	if s, ok := special(v); ok {
		return s
	}
	digits = min(max(digits, 1), 17)
	mantissa, exponent := scientific(v, digits-1, 64)
	short := mantissa + "e" + strconv.Itoa(exponent)
	if exponent < -3 || exponent >= max(6, digits) {
		return short
	}
	plain := trimZeros(strconv.FormatFloat(v, 'f', max(digits-1-exponent, 0), 64))
	if exponent >= 6 && len(short) < len(plain) {
		return short
	}
	return plain
}

// Padded is [Sig] for figures that are read against each other. It keeps
// trailing zeros, and is plain from 0.00001 on (14.0, 0.000695).
func Padded(v float64, digits int) string {
	if _, exponent := scientific(v, digits-1, 64); v != 0 && Finite(v) && exponent >= -5 && exponent < 6 {
		return strconv.FormatFloat(v, 'f', max(digits-1-exponent, 0), 64)
	}
	return Sig(v, digits)
}

// Rounded returns the number that [Sig] writes.
func Rounded(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(Sig(v, digits), 64)
	return rounded
}

// Float32 is the shortest decimal that reads back as exactly v.
func Float32(v float32) string {
	if s, ok := special(float64(v)); ok {
		return s
	}
	if mantissa, exponent := scientific(float64(v), -1, 32); exponent < -4 || exponent >= 8 {
		return mantissa + "e" + strconv.Itoa(exponent)
	}
	return strconv.FormatFloat(float64(v), 'f', -1, 32)
}

// Widened returns what to write for v to a reader that goes through float64, as
// Python and most JSON libraries do. That is v's shortest decimal, unless
// rounding it twice would give a neighbour.
func Widened(v float32) float64 {
	short, err := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	if err != nil || float32(short) != v {
		return float64(v)
	}
	return short
}

// Percent writes a fraction as "38 %", "9.5 %" or "0.02 %". Only none is "0 %"
// and only all is "100 %": their neighbours are "<0.01 %" and ">99.99 %".
func Percent(fraction float64) string {
	if s, ok := special(fraction); ok {
		return s + " %"
	}
	p := fraction * 100
	switch {
	case fraction < -0.0001:
		return "-" + Percent(-fraction)
	case fraction < 0:
		return ">-0.01 %"
	case fraction < 0.0001:
		return "<0.01 %"
	case fraction > 0.9999 && fraction < 1:
		return ">99.99 %"
	case fraction > 1 && fraction < 1.0001:
		return ">100 %"
	case p >= 1e6:
		return Sig(p, 2) + " %"
	}
	// Precision follows the distance from the nearer of none and all.
	decimals := 0
	switch distance := min(p, math.Abs(100-p)); {
	case distance < 0.1, p < 1:
		decimals = 2
	case distance < 1, p < 10:
		decimals = 1
	}
	return trimZeros(strconv.FormatFloat(p, 'f', decimals, 64)) + " %"
}

type integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Count writes n in full, with commas: 24,576.
func Count[T integer](n T) string {
	digits := strconv.FormatUint(uint64(n), 10)
	if n < 0 {
		digits = strconv.FormatInt(int64(n), 10)
	}
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Compact writes a count in about four characters: 950, 1.2k, 25k, 3.4M, 7B.
func Compact[T integer | ~float64](n T) string {
	return scaled(float64(n), 2, []string{"", "k", "M", "B", "T"})
}

// Bytes writes a size in decimal units, as disks and downloads do: 512 B, 1.24 MB.
func Bytes[T integer | ~float64](n T) string {
	return scaled(float64(n), 3, []string{" B", " kB", " MB", " GB", " TB", " PB"})
}

// Duration writes d as "40 µs", "0.3 ms", "12 ms", "1.5 s" or "2 min 5 s".
func Duration(d time.Duration) string {
	s := d.Seconds()
	switch size := math.Abs(s); {
	case d == 0:
		return "0 ms"
	case size < 99.5e-6:
		return Sig(s*1e6, 2) + " µs"
	case size < 0.9995:
		return Sig(s*1e3, 2) + " ms"
	case size < 59.5:
		return Sig(s, 2) + " s"
	}
	whole := int64(math.Round(s))
	return Count(whole/60) + " min " + Count(max(whole%60, -whole%60)) + " s"
}

// Shape writes dimensions as 128×64×3. With none it is "scalar".
func Shape(dims []int) string {
	if len(dims) == 0 {
		return "scalar"
	}
	parts := make([]string, len(dims))
	for i, d := range dims {
		parts[i] = strconv.Itoa(d)
	}
	return strings.Join(parts, "×")
}

// scaled picks the unit, each a thousand of the last, in which v rounds to less than 1000.
func scaled(v float64, digits int, units []string) string {
	rest := v
	for _, unit := range units {
		if math.Abs(rest) < 999.5 {
			return Sig(rest, digits) + unit
		}
		rest /= 1000
	}
	return Sig(v, digits) + units[0]
}

func special(v float64) (string, bool) {
	switch {
	case v == 0:
		return "0", true
	case math.IsNaN(v):
		return "nan", true
	case math.IsInf(v, 1):
		return "inf", true
	case math.IsInf(v, -1):
		return "-inf", true
	}
	return "", false
}

func scientific(v float64, decimals, bitSize int) (mantissa string, exponent int) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', decimals, bitSize), "e")
	exponent, _ = strconv.Atoi(power)
	return trimZeros(mantissa), exponent
}

func trimZeros(s string) string {
	if !strings.Contains(s, ".") {
		return s
	}
	return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
}

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return v-v == 0 }
