package lab

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// MaxSteps is the most batches or steps that one action takes.
const MaxSteps = 100_000

// Action is one thing done to the lab.
type Action struct {
	Verb string
	Arg  string       // the verb's argument, if it takes one
	Set  []Assignment // for the verb Set
	// Batch is for a verb that takes in a live feed.
	Batch *Batch
	// Continues joins the action to the one before, for undo: it is part of a
	// drag, a sweep or a playing stream.
	Continues bool
}

// The verbs that belong to no feature.
const (
	Set   = "set"
	Turn  = "turn"
	Undo  = "undo"
	Redo  = "redo"
	Reset = "reset"
)

// ApplyFunc carries out an action on a clone of the state.
type ApplyFunc func(*Env, *State, Action) error

// Verb is one row of the table of things that can be done. None writes a file.
type Verb struct {
	Name string
	// Kind, Arg, Choices and IsPath describe the argument. It is optional unless Required.
	Kind     Kind
	Arg      string
	Choices  []string
	Required bool
	IsPath   bool
	Help     string
	// Internal verbs cannot be typed or scripted.
	Internal bool
	// KeepsUndo tells that it changes nothing that undo restores, and ClearsUndo
	// that there is no way back. Unrecorded verbs are left out of the [Trail].
	KeepsUndo, ClearsUndo, Unrecorded bool

	// A verb has one of these. Resolve turns the action into another, which is applied and recorded.
	Apply   ApplyFunc
	Resolve func(*State, Action) (Action, error)
}

func settingVerbs() []Verb {
	return []Verb{
		{Name: Set, Internal: true, Help: "Changes settings.", Apply: func(env *Env, s *State, a Action) error { return env.Set(s, a.Set...) }},
		{Name: Turn, Kind: Text, Arg: "SETTING STEP", Required: true, Resolve: resolveTurn,
			Help: "Turns a knob as the arrow keys do: + or - for a fine step, ++ or -- for a coarse one."},
	}
}

// SetAction gives one setting a value.
func SetAction(name, value string) Action {
	return Action{Verb: Set, Set: []Assignment{{name, value}}}
}

// TurnAction turns a knob one step up (direction 1) or down (-1).
func TurnAction(name string, direction int, coarse bool) Action {
	sign := "+"
	if direction < 0 {
		sign = "-"
	}
	return Action{Verb: Turn, Arg: name + " " + strings.Repeat(sign, Stride(coarse, 2))}
}

// Check reports what is wrong with an action in any state.
func (c *Catalog) Check(a Action) error {
	_, err := c.verbOf(a)
	return err
}

func (c *Catalog) verbOf(a Action) (Verb, error) {
	verb, err := c.Verb(a.Verb)
	switch {
	case err != nil, slices.Contains(verb.Choices, a.Arg):
	case a.Arg == "" && verb.Required:
		err = UsageErrorf("%s needs %s", verb.Name, strings.TrimSuffix(verb.Arg+": "+numfmt.Listed(verb.Choices, "or"), ": "))
	case a.Arg == "":
	case verb.Kind == Nothing:
		err = UsageErrorf("%s takes no value, not %s", verb.Name, safetext.Quoted(a.Arg))
	case verb.Kind == Integer:
		_, err = a.Count()
	case verb.Kind == Number:
		_, err = ParseFloat32(verb.Name, a.Arg)
	case verb.Kind == Choice:
		err = Unknown("thing to "+verb.Name+" called", a.Arg, verb.Choices)
	case verb.Name == Turn:
		_, _, _, err = c.parseTurn(a.Arg)
	}
	return verb, err
}

// Count returns the N of a verb that repeats.
func (a Action) Count() (int, error) {
	if a.Arg == "" {
		return 1, nil
	}
	count, err := Setting{Name: a.Verb, Kind: Integer, Min: 1, Max: MaxSteps}.Number(a.Arg)
	return int(count), err
}

// String returns the action as it would be typed.
func (a Action) String() string {
	if a.Verb != Set {
		return strings.TrimSpace(a.Verb + " " + a.Arg)
	}
	parts := make([]string, len(a.Set))
	for i, assignment := range a.Set {
		parts[i] = assignment.Name + " " + assignment.Value
	}
	return strings.Join(parts, ", ")
}

func (c *Catalog) parseTurn(arg string) (setting Setting, direction int, coarse bool, err error) {
	name, step, _ := strings.Cut(arg, " ")
	if setting, err = c.Setting(name); err != nil {
		return setting, 0, false, err
	}
	step = strings.TrimSpace(step)
	if !slices.Contains([]string{"+", "++", "-", "--"}, step) {
		return setting, 0, false, UsageErrorf("turn %s takes +, -, ++ or --, not %s", name, safetext.Quoted(step))
	}
	direction, _ = strconv.Atoi(step[:1] + "1")
	return setting, direction, len(step) == 2, nil
}

func resolveTurn(s *State, a Action) (Action, error) {
	setting, direction, coarse, err := s.catalog.parseTurn(a.Arg)
	if err != nil {
		return a, err
	}
	if own := s.OpenView().Turns[setting.Name]; own != nil {
		setting.Turn = own
	}
	resolved := SetAction(setting.Name, setting.Turn(s, direction, coarse))
	resolved.Continues = a.Continues
	return resolved, nil
}
