package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	progressbar "charm.land/bubbles/v2/progress"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/quantscope/quantscope/internal/numfmt"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalSize returns zeros if stdout is not a terminal.
func (a *app) terminalSize() (width, height int) {
	if file, ok := a.stdout.to.(*os.File); ok {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return width, height
}

// width returns the columns to print in: the terminal's, or COLUMNS, or fallback.
func (a *app) width(fallback int) int {
	if width, _ := a.terminalSize(); width > 0 {
		return width
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		return columns
	}
	return fallback
}

// progress is one line on stderr, if that is a terminal and the work takes a while.
type progress struct {
	to    io.Writer
	drawn time.Time
	width int // of the line that stands there
}

func (a *app) newProgress() *progress {
	if !isTerminal(a.stderr) {
		return &progress{to: io.Discard}
	}
	return &progress{to: a.stderr, drawn: time.Now()}
}

// show draws the share of the work that is done, and how many of its units that is.
func (p *progress) show(share float64, done, total int, units string) {
	if time.Since(p.drawn) < 100*time.Millisecond {
		return
	}
	bar := progressbar.New(progressbar.WithWidth(24), progressbar.WithoutPercentage(), progressbar.WithFillCharacters('#', ' '))
	line := fmt.Sprintf("[%s] %3.0f %%, %s of %s %s", ansi.Strip(bar.ViewAs(share)), 100*share, numfmt.Count(done), numfmt.Count(total), units)
	fmt.Fprintf(p.to, "\r%-*s", p.width, line)
	p.drawn, p.width = time.Now(), len(line)
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(p.to, "\r", strings.Repeat(" ", p.width), "\r")
		p.width = 0
	}
}
