package lab

import (
	"slices"
	"strconv"
	"strings"
)

// Action is one thing done to the lab.
type Action struct {
	Verb string
	Arg  string       // the verb's argument, if it takes one
	Set  []Assignment // for the verb Set
	// Batch is for the verb Feed.
	Batch *Batch
	// Continues joins the action to the one before, for undo: it is part of a
	// drag, a sweep or a playing stream.
	Continues bool
}

// The verbs.
const (
	Set           = "set"
	Turn          = "turn"
	Stream        = "stream"
	Outlier       = "outlier"
	Shift         = "shift"
	ResetObserver = "reset-observer"
	Learn         = "learn"
	InitialStep   = "initial-step"
	Assign        = "assign"
	Find          = "find"
	PinResult     = "pin"
	Unpin         = "unpin"
	Compare       = "compare"
	LoadState     = "load-state"
	Undo          = "undo"
	Redo          = "redo"
	Reset         = "reset"
	Feed          = "feed"
)

// Verb is one row of the table of things that can be done. None writes a file.
type Verb struct {
	Name string
	// Kind, Arg and Choices describe the argument. It is optional unless Required.
	Kind     Kind
	Arg      string
	Choices  []string
	Required bool
	Help     string
	// Internal verbs cannot be typed or scripted.
	Internal bool

	apply func(*Lab, *state, Action) error
	// resolve turns the action into another, which is applied and recorded.
	resolve   func(*state, Action) (Action, error)
	keepsUndo bool // it changes nothing that undo restores
}

// Verbs returns the table of verbs.
func Verbs() []Verb {
	return slices.Concat([]Verb{
		{Name: Set, Internal: true, apply: (*Lab).set, Help: "Changes settings."},
		{Name: Turn, Kind: Text, Arg: "SETTING STEP", Required: true, resolve: resolveTurn,
			Help: "Turns a knob as the arrow keys do: + or - for a fine step, ++ or -- for a coarse one."},
		{Name: Stream, Kind: Integer, Arg: "N", apply: (*Lab).stream, Help: "Streams N batches; one if N is left out."},
		{Name: Outlier, Kind: Number, Arg: "VALUE", apply: (*Lab).injectOutlier,
			Help: "Streams one batch that holds VALUE, or else 100 times the data's largest magnitude."},
		{Name: Shift, Kind: Number, Arg: "AMOUNT", Choices: []string{"up", "down"}, apply: (*Lab).shift,
			Help: "Adds AMOUNT, or about a quarter of the data's span, to every batch from the next on, and streams that one."},
		{Name: ResetObserver, apply: (*Lab).resetObserver, Help: "Starts the observer, and any racers, again from the current batch."},
		{Name: Learn, Kind: Integer, Arg: "N", apply: (*Lab).learn,
			Help: "Takes N optimizer steps on the scale and the zero point; one if N is left out."},
		{Name: InitialStep, apply: (*Lab).initialStep, Help: "Sets the scale to LSQ's starting value, 2*mean|x|/sqrt(qmax)."},
		{Name: Assign, Kind: Number, Arg: "VALUE", Choices: []string{"inf", "-inf", "nan"}, Required: true, apply: (*Lab).assign,
			Help: "Stores VALUE at the selected index. The parameters stay as they are."},
		{Name: Find, Kind: Choice, Arg: "WHAT", Choices: findTargets, Required: true, apply: (*Lab).find, keepsUndo: true,
			Help: "Selects the value with the worst error, the largest one, a near-tie, or the worst channel."},
		{Name: PinResult, apply: (*Lab).pin, Help: "Pins the result, or in the Train view the run, so that the metrics show their change against it."},
		{Name: Unpin, apply: (*Lab).unpin, Help: "Drops the pinned result."},
		{Name: Compare, apply: (*Lab).compare, keepsUndo: true,
			Help: "Runs the current step on the CPU and on the GPU, and counts the values that differ."},
		{Name: LoadState, Kind: Text, Arg: "FILE", Required: true, apply: (*Lab).loadStateAction,
			Help: "Loads the state_dict of a FakeQuantize module from a safetensors file."},
		{Name: Undo, Help: "Takes back the last change.",
			apply: func(l *Lab, s *state, _ Action) error { return l.travel(s, l.undo, Undo, "Undone") }},
		{Name: Redo, Help: "Makes an undone change again.",
			apply: func(l *Lab, s *state, _ Action) error { return l.travel(s, l.redo, Redo, "Redone") }},
		{Name: Reset, apply: (*Lab).reset, Help: "Returns to the opening settings and the first batch."},
		{Name: Feed, Internal: true, apply: (*Lab).feed, Help: "Takes in the next batch of a live feed."},
	}, modelVerbs(), trainVerbs())
}

// LookUpVerb finds a verb by name, or suggests one.
func LookUpVerb(name string) (Verb, error) {
	return lookUp("command", name, Verbs(), func(v Verb) string { return v.Name })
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
	return Action{Verb: Turn, Arg: name + " " + strings.Repeat(sign, strideIf(coarse, 2))}
}

// ParseCommand reads a line such as "bits 4", "bits=4" or "stream 100". A
// switch without a value is flipped.
func ParseCommand(line string) (Action, error) {
	line = strings.TrimSpace(line)
	name, arg := line, ""
	if cut := strings.IndexAny(line, " \t="); cut >= 0 {
		name, arg = line[:cut], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[cut:]), "="))
	}
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	setting, err := LookUpSetting(name)
	switch {
	case err == nil && arg != "":
		return SetAction(name, arg), setting.Check(arg)
	case err == nil && setting.Kind == Switch:
		return TurnAction(name, 1, false), nil
	case err == nil:
		return Action{}, usageErrorf("%s needs a value: %s", name, setting.Values())
	case !slices.Contains(CommandNames(), name):
		return Action{}, unknown("command", name, CommandNames())
	}
	a := Action{Verb: name, Arg: arg}
	return a, a.Check()
}

// CommandNames returns the words that a command can start with.
func CommandNames() []string {
	var names []string
	for _, setting := range settingTable {
		names = append(names, setting.Name)
	}
	for _, verb := range Verbs() {
		if !verb.Internal {
			names = append(names, verb.Name)
		}
	}
	return names
}

// Check reports what is wrong with an action in any state.
func (a Action) Check() error {
	_, err := a.lookUp()
	return err
}

func (a Action) lookUp() (Verb, error) {
	verb, err := LookUpVerb(a.Verb)
	switch {
	case err != nil, slices.Contains(verb.Choices, a.Arg):
	case a.Arg == "" && verb.Required:
		err = usageErrorf("%s needs %s", verb.Name, strings.TrimSuffix(verb.Arg+": "+listed(verb.Choices, "or"), ": "))
	case a.Arg == "":
	case verb.Kind == Nothing:
		err = usageErrorf("%s takes no value, not %s", verb.Name, quoted(a.Arg))
	case verb.Kind == Integer:
		_, err = a.Count()
	case verb.Kind == Number:
		_, err = parseFloat32(verb.Name, a.Arg)
	case verb.Kind == Choice:
		err = unknown("thing to "+verb.Name+" called", a.Arg, verb.Choices)
	case verb.Name == Turn:
		_, _, _, err = parseTurn(a.Arg)
	}
	return verb, err
}

// Count returns the N of a verb that repeats.
func (a Action) Count() (int, error) {
	if a.Arg == "" {
		return 1, nil
	}
	count, err := Setting{Name: a.Verb, Kind: Integer, Min: 1, Max: MaxSteps}.number(a.Arg)
	return int(count), err
}

func (a Action) float32(fallback func() (float64, error)) (float32, error) {
	if a.Arg != "" {
		return parseFloat32(a.Verb, a.Arg)
	}
	value, err := fallback()
	return float32(value), err
}

func (a Action) onlyDisplay() bool {
	return a.Verb == Set && !slices.ContainsFunc(a.Set, func(assignment Assignment) bool {
		setting, _ := LookUpSetting(assignment.Name)
		return !setting.Display
	})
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

func parseTurn(arg string) (setting Setting, direction int, coarse bool, err error) {
	name, step, _ := strings.Cut(arg, " ")
	if setting, err = LookUpSetting(name); err != nil {
		return setting, 0, false, err
	}
	step = strings.TrimSpace(step)
	if !slices.Contains([]string{"+", "++", "-", "--"}, step) {
		return setting, 0, false, usageErrorf("turn %s takes +, -, ++ or --, not %s", name, quoted(step))
	}
	direction, _ = strconv.Atoi(step[:1] + "1")
	return setting, direction, len(step) == 2, nil
}

func resolveTurn(s *state, a Action) (Action, error) {
	setting, direction, coarse, err := parseTurn(a.Arg)
	if err != nil {
		return a, err
	}
	resolved := SetAction(setting.Name, setting.turn(s, direction, coarse))
	resolved.Continues = a.Continues
	return resolved, nil
}
