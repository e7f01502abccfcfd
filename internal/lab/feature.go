package lab

// Feature is one thing that the lab can do. Any of its fields may be left out.
// The lab calls a hook on every feature in turn, in the catalog's order.
type Feature struct {
	// State points to the zero value of the feature's own part of the state: see [Part].
	State    any
	Settings []Setting
	Verbs    []Verb
	Metrics  []Metric
	Views    []View

	// Resolve settles conflicts among newly assigned settings, without any data.
	Resolve func(s *State, given Names) error
	// Prepare refuses or adjusts new settings, before any feature follows them.
	Prepare func(*Env, *State, Change) error
	// Follow brings the feature's part in line with new settings.
	Follow func(*Env, *State, Change) error
	// Preview is the part of Follow that moves a knob on screen and computes nothing.
	Preview func(s *State, given Names) error
	// KeepDisplay carries the display settings over to a state that undo or redo goes to.
	KeepDisplay func(to, from *State)
	// Resume readies a state that comes back into force, or moves to another device.
	Resume func(*Env, *State) error
	// Size is roughly the bytes that the feature's part keeps alive: those that
	// an action usually replaces, and those that neighbouring states share.
	Size func(*State) (own, shared int)
}

// Change is one call's new settings.
type Change struct {
	Given Names
	// Before is nil when the lab opens or is reset.
	Before *State
}

// ResultOnly names the view that has no tab and no charts: it measures the
// result that scripts and expectations read by default.
const ResultOnly = ""

// View is one row of the table of views.
type View struct {
	Name, Title, Help string
	// Streams tells that it shows the stream of batches. Subject is what it
	// shows instead of the lab's data, if anything: "the network".
	Streams bool
	Subject string
	// Standalone tells that it needs no tensor, so it opens on a whole checkpoint as that is.
	Standalone bool
	// A mode has no tab of its own: it takes over the view named by Tab, When the state calls for it.
	Tab  string
	When func(*State) bool

	// Measure fills in the snapshot's charts and insight.
	Measure func(*Env, *Snapshot) error
	// Pause stops its background jobs while another view is on screen.
	Pause func(*Env)
	// Checks are what a recording expects of its replay, in place of the tensor's result.
	Checks []Check

	// The rest adapt what is shared while the view is open. Verbs and Turns go by name.
	Verbs  map[string]ApplyFunc
	Turns  map[string]TurnFunc
	Unused func(*State, Setting) string
	// Changes adds to the list of changed settings that undo and redo announce.
	Changes func(from, to *State, settings []string) []string
}

// Check is a metric that a replay must reproduce: exactly, or Within so much.
type Check struct {
	Metric string
	Within float64
	// Floor, if set, asks only for a quarter of the value, and only once it is this large.
	Floor float64
}
