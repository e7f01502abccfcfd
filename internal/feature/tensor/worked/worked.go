// Package worked holds the lines of a formula that is worked out with numbers.
package worked

import (
	"fmt"
	"slices"
	"strings"
)

// Line is one step of a worked formula: Name = Formula = Numbers = Result. A
// remark has only a Formula.
type Line struct {
	Name, Formula, Numbers, Result string
	Role                           Role
}

// Role says what a line's result is.
type Role int

// The roles.
const (
	Intermediate Role = iota
	InputRole
	LevelRole // the code or the level that the value takes
	OutputRole
)

// String joins the parts that the line has.
func (l Line) String() string {
	parts := []string{l.Name, l.Formula, l.Numbers, l.Result}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " = ")
}

// Remark returns a line of prose.
func Remark(format string, args ...any) Line { return Line{Formula: fmt.Sprintf(format, args...)} }

// Step returns a line that has all four parts.
func Step(name, formula, numbers, result string) Line {
	return Line{name, formula, numbers, result, Intermediate}
}
