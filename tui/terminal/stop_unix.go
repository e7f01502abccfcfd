//go:build unix

package terminal

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	tea "charm.land/bubbletea/v2"
)

// catchStops makes a SIGTSTP from outside suspend as ctrl+z does. Bubble Tea
// restores the terminal and then sends a SIGTSTP of its own. Go cannot give a
// caught signal its default action back, so that one is answered by SIGSTOP.
func catchStops(program *tea.Program, suspending *atomic.Bool) (release func()) {
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTSTP)
	go func() {
		for range stops {
			if suspending.Swap(false) {
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			} else if inFront.Load() == program {
				program.Send(tea.SuspendMsg{})
			}
		}
	}()
	return func() {
		signal.Stop(stops)
		close(stops)
	}
}
