//go:build !js

package terminal

import (
	"os"
	"strings"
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

// looksLight reads COLORFGBG, for the terminals that never tell their background.
func looksLight(foregroundAndBackground string) bool {
	return strings.HasSuffix(foregroundAndBackground, ";7") || strings.HasSuffix(foregroundAndBackground, ";15")
}
