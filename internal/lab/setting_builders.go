package lab

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The builders below give a row of the table its parsing, printing and
// turning, from the field that holds its value.

// SwitchSetting is on or off.
func SwitchSetting(d Setting, field func(*State) *bool) Setting {
	d.Kind = Switch
	d.Parse = func(s *State, text string) (err error) {
		*field(s), err = parseSwitch(d.Name, text)
		return err
	}
	d.Text = func(s *State) string { return strconv.FormatBool(*field(s)) }
	d.Turn = func(s *State, _ int, _ bool) string { return strconv.FormatBool(!*field(s)) }
	return d
}

// OptionalSwitchSetting is on, off or auto, which stands for what derived gives.
func OptionalSwitchSetting(d Setting, derived func(*State) bool, field func(*State) *Optional[bool]) Setting {
	const auto = "auto"
	d.Kind, d.Choices = Switch, []string{auto}
	d.Parse = func(s *State, text string) error {
		if strings.EqualFold(text, auto) {
			*field(s) = Optional[bool]{}
			return nil
		}
		on, err := parseSwitch(d.Name, text)
		*field(s) = Some(on)
		return err
	}
	d.Text = func(s *State) string {
		if value := field(s); value.Set {
			return strconv.FormatBool(value.Value)
		}
		return auto
	}
	d.Effective = func(s *State) string { return onOff(field(s).Or(derived(s))) }
	d.Turn = func(s *State, _ int, _ bool) string { return strconv.FormatBool(!field(s).Or(derived(s))) }
	return d
}

// Stepper returns the value one step from another.
type Stepper func(value float64, direction int, coarse bool) float64

// ByAdding steps by one amount, or by another if coarse.
func ByAdding(fine, coarseStep float64) Stepper {
	return func(value float64, direction int, coarse bool) float64 {
		if coarse {
			return Significant(value+float64(direction)*coarseStep, 12)
		}
		return Significant(value+float64(direction)*fine, 12)
	}
}

// ByLadder climbs through rungs, three at a time if coarse.
func ByLadder(rungs ...float64) Stepper {
	return func(value float64, direction int, coarse bool) float64 {
		index, onRung := slices.BinarySearch(rungs, value)
		if !onRung && direction > 0 {
			index--
		}
		if coarse {
			direction *= 3
		}
		next := rungs[min(max(index+direction, 0), len(rungs)-1)]
		if (next-value)*float64(direction) < 0 {
			return value
		}
		return next
	}
}

// Decades returns 1, 2 and 5 times each power of ten from 10^from to 10^to.
func Decades(from, to int) []float64 {
	var rungs []float64
	for power := from; power < to; power++ {
		for _, digit := range []float64{1, 2, 5} {
			rungs = append(rungs, Significant(digit*math.Pow10(power), 1))
		}
	}
	return append(rungs, math.Pow10(to))
}

// PowersOfTwo returns 2^from to 2^to.
func PowersOfTwo(from, to int) []float64 {
	var rungs []float64
	for power := from; power <= to; power++ {
		rungs = append(rungs, math.Ldexp(1, power))
	}
	return rungs
}

// Significant rounds to so many decimal digits.
func Significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', digits-1, 64), 64)
	return rounded
}

func kindOf[T int | float64]() Kind {
	if _, whole := any(T(0)).(int); whole {
		return Integer
	}
	return Number
}

// Limited writes a value, kept within the setting's limits.
func (d Setting) Limited(value float64) string { return NumberText(min(max(value, d.Min), d.Max)) }

// NumberSetting takes a number between d.Min and d.Max.
func NumberSetting[T int | float64](d Setting, step Stepper, field func(*State) *T) Setting {
	d.Kind = kindOf[T]()
	d.Parse = func(s *State, text string) error {
		value, err := d.Number(text)
		*field(s) = T(value)
		return err
	}
	d.Text = func(s *State) string { return NumberText(*field(s)) }
	d.Value = func(s *State) float64 { return float64(*field(s)) }
	if d.Turn == nil {
		d.Turn = func(s *State, direction int, coarse bool) string {
			return d.Limited(step(float64(*field(s)), direction, coarse))
		}
	}
	return d
}

// OptionalSetting takes a number, or the word in d.Choices to stay unset.
// Turning an unset one starts from the value that derived gives.
func OptionalSetting[T int | float64](d Setting, step Stepper, derived func(*State) T, field func(*State) *Optional[T]) Setting {
	d.Kind = kindOf[T]()
	d.Parse = func(s *State, text string) error {
		if strings.EqualFold(text, d.Choices[0]) {
			*field(s) = Optional[T]{}
			return nil
		}
		value, err := d.Number(text)
		*field(s) = Some(T(value))
		return err
	}
	d.Text = func(s *State) string {
		if value := field(s); value.Set {
			return NumberText(value.Value)
		}
		return d.Choices[0]
	}
	if d.Value == nil {
		d.Value = func(s *State) float64 {
			if value := field(s); value.Set {
				return float64(value.Value)
			}
			return math.NaN()
		}
	}
	if d.Turn == nil {
		d.Turn = func(s *State, direction int, coarse bool) string {
			return d.Limited(step(float64(field(s).Or(derived(s))), direction, coarse))
		}
	}
	return d
}

// ChoiceSetting takes one of the values, by its printed name.
func ChoiceSetting[T comparable](d Setting, values []T, field func(*State) *T) Setting {
	d.Kind = Choice
	for _, value := range values {
		d.Choices = append(d.Choices, fmt.Sprint(value))
	}
	d.Parse = func(s *State, text string) error {
		index, err := d.choice(text)
		*field(s) = values[index]
		return err
	}
	d.Text = func(s *State) string { return fmt.Sprint(*field(s)) }
	if d.Turn == nil {
		// Step over the choices that the other settings exclude.
		d.Turn = func(s *State, direction int, _ bool) string {
			next := d.Text(s)
			for range values {
				next = Cycle(d.Choices, next, direction)
				if trial := s.Clone(); d.Parse(trial, next) == nil && trial.validate() == nil {
					break
				}
			}
			return next
		}
	}
	return d
}

// Cycle returns the word after or before current, going round.
func Cycle(words []string, current string, direction int) string {
	index := slices.Index(words, current)
	if index < 0 && direction < 0 {
		index = 0
	}
	return words[(index+direction+len(words))%len(words)]
}

// Stride is the length of a step: 1, unless it is coarse.
func Stride(coarse bool, stride int) int {
	if coarse {
		return stride
	}
	return 1
}
