// Package output is what the commands print with: tables, JSON numbers and a progress line.
package output

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	progressbar "charm.land/bubbles/v2/progress"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/quantscope/quantscope/internal/numfmt"
)

// IsTerminal takes a reader or a writer.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Progress is one line on stderr, if that is a terminal and the work takes a while.
type Progress struct {
	to    io.Writer
	drawn time.Time
	width int // of the line that stands there
}

// NewProgress draws nothing yet.
func NewProgress(stderr io.Writer) *Progress {
	if !IsTerminal(stderr) {
		return &Progress{to: io.Discard}
	}
	return &Progress{to: stderr, drawn: time.Now()}
}

// Show draws the share of the work that is done, and how many of its units that is.
// With no total, units says what the work is.
func (p *Progress) Show(share float64, done, total int, units string) {
	if time.Since(p.drawn) < 100*time.Millisecond {
		return
	}
	bar := progressbar.New(progressbar.WithWidth(24), progressbar.WithoutPercentage(), progressbar.WithFillCharacters('#', ' '))
	if total > 0 {
		units = fmt.Sprintf("%s of %s %s", numfmt.Count(done), numfmt.Count(total), units)
	}
	line := fmt.Sprintf("[%s] %3.0f %%, %s", ansi.Strip(bar.ViewAs(share)), 100*share, units)
	fmt.Fprintf(p.to, "\r%-*s", p.width, line)
	p.drawn, p.width = time.Now(), len(line)
}

// Clear leaves a blank line.
func (p *Progress) Clear() {
	if p.width > 0 {
		fmt.Fprint(p.to, "\r", strings.Repeat(" ", p.width), "\r")
		p.width = 0
	}
}
