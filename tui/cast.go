package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/scenarios/measure"
)

// Film is what a cast came to.
type Film struct {
	Length time.Duration
	// Failed is the expectations that failed, and the goals that a solution missed.
	Failed []measure.Verdict
}

// camera writes screens as asciicast events.
type camera struct {
	Film
	events io.Writer
	shown  []string
}

// Cast autoplays a show in virtual time, and writes its screens as an asciicast
// v2. A challenge is answered by its solution.
func Cast(ctx context.Context, w io.Writer, show Show, o Options, width, height int) (Film, error) {
	show.Autoplay = true
	m, err := newPresenter(show, o)
	if err != nil {
		return Film{}, err
	}
	m.width, m.height, m.Stage.Filmed, m.worker.Snapshot = width, height, true, show.Player.Lab().Snapshot
	m.colours = o.Theme.Colours(colorprofile.TrueColor, false)
	m.worker.Base = ctx
	c := &camera{events: w}
	err = safetext.WriteJSON(c.events, struct {
		Version int               `json:"version"`
		Width   int               `json:"width"`
		Height  int               `json:"height"`
		Title   string            `json:"title,omitempty"`
		Env     map[string]string `json:"env"`
	}{2, width, height, m.Stage.Title, map[string]string{"TERM": "xterm-256color"}})
	for more := true; more && err == nil; {
		more, err = c.shoot(m)
		err = cmp.Or(ctx.Err(), err)
	}
	if err == nil {
		err = c.write(fmt.Sprintf("\x1b[%d;1H\r\n\x1b[?25h", height))
	}
	return c.Film, err
}

// shoot does the work that waits, films the screen for as long as it stays, and orders what follows.
func (c *camera) shoot(m *model) (more bool, err error) {
	if u, ok := m.worker.CatchUp(); ok {
		m.Update(u)
	}
	if m.Message.Failed && m.Message.Text != "" {
		return false, errors.New(m.Message.Text)
	}
	m.drawn = false
	m.draw()
	if err := c.expose(strings.Split(m.frame, "\n")); err != nil {
		return false, err
	}
	s := m.Stage
	if s.Moving {
		wait, _ := m.untilCue()
		c.Length += wait
		m.takeCue(cue{m.pacing.id})
		return true, nil
	}
	c.Length += m.readingTime()
	switch {
	case m.ScrollNarration(1):
		return true, nil
	case s.Question.Open():
		m.answer("")
		return true, nil
	case s.Attempt != nil && !s.Attempt.Answered():
		m.showSolution()
		return true, nil
	case s.Attempt != nil && !measure.AllPassed(s.Attempt.Goal):
		c.Failed = append(c.Failed, s.Attempt.Goal...)
	}
	c.Failed = append(c.Failed, s.Failed...)
	m.next()
	return !s.Finished(), nil
}

// expose writes the lines that have changed.
func (c *camera) expose(lines []string) error {
	var out strings.Builder
	if c.shown == nil {
		c.shown = make([]string, len(lines))
		out.WriteString("\x1b[?25l\x1b[2J")
	}
	for y, line := range lines {
		if line != c.shown[y] {
			fmt.Fprintf(&out, "\x1b[%d;1H%s", y+1, line)
		}
	}
	if c.shown = lines; out.Len() == 0 {
		return nil
	}
	return c.write(out.String())
}

func (c *camera) write(output string) error {
	return safetext.WriteJSON(c.events, []any{math.Round(c.Length.Seconds()*1000) / 1000, "o", output})
}
