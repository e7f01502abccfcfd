// Package stopwatch times work that may take only microseconds.
package stopwatch

import "time"

// Watch is the moment at which some work started.
type Watch struct{ start time.Duration }

// Start returns a running watch.
func Start() Watch { return Watch{now()} }

// Elapsed returns the time since the start.
func (w Watch) Elapsed() time.Duration { return now() - w.start }
