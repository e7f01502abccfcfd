package numtext

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const noBreakSpace = '\u00a0'

var nan = float32(math.NaN())

// isMissing reports whether a cell is one of the ways to say "no value".
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None":
		return true
	}
	return false
}

func isElision(cell string) bool {
	return strings.HasPrefix(cell, "..") || strings.HasPrefix(cell, "…")
}

// mayBeNumber rules out most words cheaply, since failing to parse them is slow.
func mayBeNumber(text string) bool {
	const longest = 1100 // Enough for any float64 written out in full.
	return text != "" && len(text) <= longest && strings.IndexByte("0123456789+-.,nNiI", text[0]) >= 0
}

// parsePlain reads a number as programs write it. It rounds through float64, as Python does.
func parsePlain(text string) (float32, bool) {
	if !mayBeNumber(text) || strings.ContainsAny(text, "xX_") {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return float32(value), true
	}
	return nan, strings.EqualFold(text, "-nan")
}

// notation is a way of writing the decimal mark, and of grouping thousands.
type notation struct {
	mark    string
	grouped *regexp.Regexp
	ungroup *strings.Replacer
}

func newNotation(mark, group string) notation {
	return notation{
		mark:    mark,
		grouped: regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([` + group + `'’ \x{a0}]\d{3})+([` + mark + `]\d*)?$`),
		ungroup: strings.NewReplacer(group, "", "'", "", "’", "", " ", "", "\u00a0", ""),
	}
}

var (
	decimalPoint = newNotation(".", ",")
	decimalComma = newNotation(",", ".")
)

func (n notation) parse(cell string) (float32, bool) {
	if n.mark == "." || !strings.Contains(cell, ".") {
		if value, ok := parsePlain(strings.Replace(cell, n.mark, ".", 1)); ok {
			return value, true
		}
	}
	if !n.grouped.MatchString(cell) {
		return 0, false
	}
	return parsePlain(strings.Replace(n.ungroup.Replace(cell), n.mark, ".", 1))
}

// isNumber reports whether a cell is a number in either notation.
func isNumber(cell string) bool {
	if !mayBeNumber(cell) {
		return false
	}
	if _, ok := decimalPoint.parse(cell); ok {
		return true
	}
	_, ok := decimalComma.parse(cell)
	return ok
}

// chooseNotation looks for a cell that only one notation can read. A table with no comma in any
// cell has decimal points.
func chooseNotation(rows []row) (notation, error) {
	var doubt error
	var pointSeen bool
	for _, r := range rows {
		for _, cell := range r.cells {
			hasComma := strings.Contains(cell, ",")
			if !hasComma && (pointSeen || !strings.Contains(cell, ".")) {
				continue
			}
			_, point := decimalPoint.parse(cell)
			_, comma := decimalComma.parse(cell)
			switch {
			case comma && !point:
				return decimalComma, nil
			case point && !comma:
				pointSeen = true
			case point && hasComma && doubt == nil:
				doubt = lineError(r.line, "%s is ambiguous: the comma may mark decimals or thousands; save the numbers with decimal points and no grouping", quote(cell))
			}
		}
	}
	if pointSeen {
		return decimalPoint, nil
	}
	return decimalPoint, doubt
}
