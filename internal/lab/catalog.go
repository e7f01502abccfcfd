package lab

import (
	"slices"
	"strings"
)

// Catalog is a set of features, with their tables joined. Flags, scenario keys,
// commands, panels, completion and the reference page are all made from it.
type Catalog struct {
	Settings []Setting // in the order of the panel
	Verbs    []Verb
	Metrics  []Metric
	Views    []View // in the order of the tabs
	Modes    []View // the first that applies wins

	features   []Feature
	resultOnly View
	defaults   *State
}

// NewCatalog joins features to the settings and verbs that they all share.
func NewCatalog(features ...Feature) *Catalog {
	c := &Catalog{features: features, Verbs: settingVerbs()}
	c.defaults = &State{catalog: c}
	var viewNames []string
	for _, f := range features {
		c.Verbs, c.Metrics = append(c.Verbs, f.Verbs...), append(c.Metrics, f.Metrics...)
		if f.State != nil {
			c.defaults.parts = append(c.defaults.parts, f.State)
		}
		for _, v := range f.Views {
			switch {
			case v.Name == ResultOnly:
				c.resultOnly = v
			case v.Tab != "":
				c.Modes = append(c.Modes, v)
			default:
				c.Views, viewNames = append(c.Views, v), append(viewNames, v.Name)
			}
		}
	}
	c.Verbs, c.Settings = append(c.Verbs, historyVerbs()...), sharedSettings(viewNames)
	for _, f := range features {
		for _, setting := range f.Settings {
			c.Settings = slices.Insert(c.Settings, c.placeOf(setting), setting)
		}
	}
	for i, setting := range c.Settings {
		if c.Settings[i].catalog = c; setting.Default == "" {
			continue
		}
		if err := setting.Parse(c.defaults, setting.Default); err != nil {
			panic("the default of " + setting.Name + " does not parse: " + err.Error())
		}
	}
	return c
}

// placeOf is the end of a setting's section, unless it names a place. A new
// section goes before the display settings.
func (c *Catalog) placeOf(setting Setting) int {
	for i, other := range slices.Backward(c.Settings) {
		if other.Name == setting.Before {
			return i
		} else if other.Section == setting.Section && setting.Before == "" {
			return i + 1
		}
	}
	return slices.IndexFunc(c.Settings, func(other Setting) bool { return other.Display })
}

// Setting finds a setting by name, or suggests one.
func (c *Catalog) Setting(name string) (Setting, error) {
	return LookUp("setting", name, c.Settings, func(s Setting) string { return s.Name })
}

// NamesData reports whether an assignment gives such data: see [Setting.IsPath].
func (c *Catalog) NamesData(a Assignment) bool {
	return slices.ContainsFunc(c.Settings, func(s Setting) bool { return s.Name == a.Name && s.IsPath && !slices.Contains(s.Choices, a.Value) })
}

// Verb finds a verb by name, or suggests one.
func (c *Catalog) Verb(name string) (Verb, error) {
	return LookUp("command", name, c.Verbs, func(v Verb) string { return v.Name })
}

// Metric finds a metric by name, or suggests one.
func (c *Catalog) Metric(name string) (Metric, error) {
	return LookUp("metric", name, c.Metrics, func(m Metric) string { return m.Name })
}

// View finds a view or a mode by name, or suggests one.
func (c *Catalog) View(name string) (View, error) {
	if name == ResultOnly {
		return c.resultOnly, nil
	}
	if i := slices.IndexFunc(c.Views, func(v View) bool { return v.Name == name }); i >= 0 { // a frame asks hundreds of times
		return c.Views[i], nil
	}
	return LookUp("view", name, slices.Concat(c.Views, c.Modes), func(v View) string { return v.Name })
}

// Resolve returns the settings that assignments make of the defaults, without opening any data.
func (c *Catalog) Resolve(assignments ...Assignment) (*State, error) {
	s := c.defaults.Clone()
	_, err := s.assign(assignments)
	return s, err
}

// CommandNames returns the words that a command can start with.
func (c *Catalog) CommandNames() []string {
	names := namesOf(c.Settings, func(s Setting) string { return s.Name })
	for _, verb := range c.Verbs {
		if !verb.Internal {
			names = append(names, verb.Name)
		}
	}
	return names
}

// ParseCommand reads a line such as "bits 4", "bits=4" or "stream 100". A
// switch without a value is flipped.
func (c *Catalog) ParseCommand(line string) (Action, error) {
	line = strings.TrimSpace(line)
	name, arg := line, ""
	if cut := strings.IndexAny(line, " \t="); cut >= 0 {
		name, arg = line[:cut], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[cut:]), "="))
	}
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	setting, err := c.Setting(name)
	switch {
	case err == nil && arg != "":
		return SetAction(name, arg), setting.Check(arg)
	case err == nil && setting.Kind == Switch:
		return TurnAction(name, 1, false), nil
	case err == nil:
		return Action{}, UsageErrorf("%s needs a value: %s", name, setting.Values())
	case !slices.Contains(c.CommandNames(), name):
		return Action{}, Unknown("command", name, c.CommandNames())
	}
	a := Action{Verb: name, Arg: arg}
	return a, c.Check(a)
}
