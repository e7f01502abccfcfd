package tui

import (
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/quantscope/quantscope/tui/canvas"
)

// colours is the terminal's theme.
type colours struct {
	canvas.Theme
	chosen bool // by the user, so the terminal is not asked
}

// detectProfile takes any NO_COLOR at its word. Under tmux it does not wait to
// ask, since tmux takes 24-bit colour and reduces it as its terminal needs.
func detectProfile() colorprofile.Profile {
	switch {
	case os.Getenv("NO_COLOR") != "":
		return colorprofile.ASCII
	case os.Getenv("TMUX") != "":
		return colorprofile.TrueColor
	}
	return colorprofile.Detect(os.Stdout, os.Environ())
}

// looksLight reads COLORFGBG, for the terminals that never tell their background.
func looksLight(foregroundAndBackground string) bool {
	return strings.HasSuffix(foregroundAndBackground, ";7") || strings.HasSuffix(foregroundAndBackground, ";15")
}

// Theme is the user's choice of colours: auto, dark or light. Empty is auto.
type Theme string

func (t Theme) colours(profile colorprofile.Profile, guessLight bool) colours {
	if t == "dark" || t == "light" {
		return colours{canvas.Theme{Profile: profile, Light: t == "light"}, true}
	}
	return colours{Theme: canvas.Theme{Profile: profile, Light: guessLight}}
}

func (c *colours) takeBackground(background tea.BackgroundColorMsg) {
	if !c.chosen {
		c.Light = background.Color != nil && !background.IsDark()
	}
}
