//go:build !js

package terminal

import (
	"os"
	"syscall"

	tea "charm.land/bubbletea/v2"
)

// Bubble Tea finds a process's terminal by itself. page_js.go has these for a browser.

const hangUpSignal = syscall.SIGHUP

func streams() []tea.ProgramOption      { return nil }
func listen(*tea.Program) (stop func()) { return func() {} }
func lend(run func() error) error       { return run() }
func startsLight() bool                 { return looksLight(os.Getenv("COLORFGBG")) }
func followTheme(bool)                  {}
