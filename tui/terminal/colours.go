package terminal

import (
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/quantscope/quantscope/tui/canvas"
)

// Theme is the user's choice of colours: auto, dark or light. Empty is auto.
type Theme string

// Colours is a theme as one terminal shows it.
type Colours struct {
	canvas.Theme
	chosen bool // by the user, or by an answer, so no later answer counts
}

// Detect returns the colours for this process's terminal.
func (t Theme) Detect() Colours {
	return t.Colours(detectProfile(), startsLight())
}

// Colours returns the colours for a profile. The guess counts only if the theme is auto.
func (t Theme) Colours(profile colorprofile.Profile, guessLight bool) Colours {
	if t == "dark" || t == "light" {
		return Colours{canvas.Theme{Profile: profile, Light: t == "light"}, true}
	}
	return Colours{Theme: canvas.Theme{Profile: profile, Light: guessLight}}
}

// AskBackground asks the terminal for its colour. An old tmux does not answer,
// but may pass a second question on to the terminal that it runs in.
func AskBackground() tea.Cmd {
	if os.Getenv("TMUX") == "" {
		return tea.RequestBackgroundColor
	}
	return tea.Raw(ansi.RequestBackgroundColor + ansi.TmuxPassthrough(ansi.RequestBackgroundColor))
}

// TakeBackground follows the terminal's first answer, unless the user has chosen.
func (c *Colours) TakeBackground(background tea.BackgroundColorMsg) {
	if !c.chosen {
		c.Light, c.chosen = background.Color != nil && !background.IsDark(), true
	}
}

// View returns a frame that has the whole screen and the mouse.
func (c Colours) View(frame string) tea.View {
	followTheme(c.Light)
	return tea.View{Content: frame, AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

// Black returns a screen with nothing on it, as dark as the terminal can make it.
func (c Colours) Black(width, height int) string {
	screen := canvas.New(width, height)
	if c.Light {
		screen.Fill(screen.Bounds(), ' ', canvas.Text.Reverse())
	}
	return screen.ANSI(c.Theme)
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
