//go:build !unix

package terminal

import (
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
)

// catchStops has nothing to catch where there is no job control.
func catchStops(*tea.Program, *atomic.Bool) (release func()) { return func() {} }
