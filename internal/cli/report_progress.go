package cli

import (
	"fmt"
	"strings"
	"time"

	progressbar "charm.land/bubbles/v2/progress"
	"github.com/charmbracelet/x/ansi"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// progress is one line on stderr, if that is a terminal and the work takes a while.
type progress struct {
	*app
	tensors            []tensorfile.Info
	done, values, goal int
	drawn              time.Time
	width              int // of the line that stands there
}

func newProgress(a *app, tensors []tensorfile.Info) *progress {
	p := &progress{app: a, tensors: tensors, drawn: time.Now()}
	for _, t := range tensors {
		p.goal += t.Len()
	}
	return p
}

func (p *progress) advance() {
	p.values, p.done = p.values+p.tensors[p.done].Len(), p.done+1
	if time.Since(p.drawn) < 100*time.Millisecond || !isTerminal(p.stderr) {
		return
	}
	bar := progressbar.New(progressbar.WithWidth(24), progressbar.WithoutPercentage(), progressbar.WithFillCharacters('#', ' '))
	share := float64(p.values) / float64(max(p.goal, 1))
	line := fmt.Sprintf("[%s] %3.0f %%, %s of %s tensors", ansi.Strip(bar.ViewAs(share)), 100*share, numfmt.Count(p.done), numfmt.Count(len(p.tensors)))
	fmt.Fprint(p.stderr, "\r", line)
	p.drawn, p.width = time.Now(), len(line)
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(p.stderr, "\r", strings.Repeat(" ", p.width), "\r")
		p.width = 0
	}
}
