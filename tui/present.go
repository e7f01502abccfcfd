package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/exercise"
	"github.com/quantscope/quantscope/tui/pager"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/worker"
)

// Show is a scenario to present.
type Show struct {
	// Player stands before its first stop.
	Player   *scenarios.Player
	Autoplay bool
	// Projector starts in presenter mode.
	Projector bool
	// Speed divides every wait; 0 is 1.
	Speed float64
	// Warning is shown until the first key.
	Warning string
	Lesson  *Lesson // nil outside the course
}

// Present is [Run] with a scenario. It reports whether the user went on from a lesson's end.
func Present(show Show, o Options) (goOn bool, err error) {
	m, err := newPresenter(show, o)
	if err != nil {
		return false, err
	}
	err = m.run()
	return m.pacing.wentOn, err
}

// pacing moves a scenario on. There is at most one cue that counts.
type pacing struct {
	lesson *Lesson
	id     int // cues with another are stale
	armed  bool
	hold   time.Duration // of the frame on screen
	wentOn bool
}

type cue struct{ id int }

// played is the result of a task for the player.
type played struct {
	hold time.Duration
	err  error
}

func (p *pacing) cancel() { p.id, p.armed = p.id+1, false }

func newPresenter(show Show, o Options) (*model, error) {
	m, err := newModel(show.Player.Lab(), o)
	if err != nil {
		return nil, err
	}
	if show.Speed == 0 {
		show.Speed = 1
	}
	m.worker.Player, m.Projector = show.Player, show.Projector
	m.Stage = &screen.Stage{Status: show.Player.Status(), Outline: show.Player.Outline(),
		Autoplay: show.Autoplay, Speed: show.Speed, Lesson: show.Lesson != nil}
	m.pacing = pacing{lesson: show.Lesson}
	m.Message = screen.Message{Text: show.Warning, Failed: true}
	m.direct(worker.Long, show.Lesson.open(m))
	return m, nil
}

// playerCall is something for the player to do.
type playerCall func(*scenarios.Player, context.Context) error

// direct has the worker call the player, and then play up to a frame worth showing.
func (m *model) direct(kind worker.Kind, call playerCall) {
	m.pacing.cancel()
	w, least := m.worker, time.Duration(float64(frameTime)*m.Stage.Speed*0.9)
	m.enqueue(&worker.Task{Kind: kind, Run: func(ctx context.Context, _ *lab.Lab) (tea.Msg, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		before := w.Player.Status()
		result := played{err: call(w.Player, ctx)}
		for result.err == nil && result.hold < least && w.Player.Status().Moving {
			var hold time.Duration
			hold, _, result.err = w.Player.Tick(ctx)
			result.hold += hold
		}
		w.Recorder.Changed(w.Lab, before.Moving)
		return result, nil
	}})
}

// halt ends autoplay and any animation, at the stop that it started from.
func (m *model) halt() {
	m.Stage.Autoplay = false
	m.direct(worker.Jumping, func(p *scenarios.Player, ctx context.Context) error { return p.Halt(context.WithoutCancel(ctx)) })
}

func (m *model) reviewPlay(result played) {
	m.pacing.hold = result.hold
	switch {
	case errors.Is(result.err, errUnsolved):
		m.Notify("Not solved yet. h gives a hint, H shows the solution, and k skips it.")
	case errors.Is(result.err, errUnanswered):
		m.Notify("Answer first, and press enter. k skips the question.")
	case worker.Stopped(result.err):
	case errors.Is(result.err, errEnded) && m.Stage.Lesson:
		m.pacing.wentOn = true
		m.later(tea.Quit)
	case errors.Is(result.err, errEnded):
		m.Notify("That was the end. The knobs are yours; home starts again, and q quits.")
	case result.err != nil:
		m.fail(result.err)
		m.Stage.Autoplay = false
	}
}

// follow takes in where the player stands, and sets the cue for what comes next.
func (m *model) follow(now scenarios.Status, took time.Duration) {
	s := m.Stage
	was := s.Status
	s.Status = now
	if now.Stop != was.Stop || now.Moving && !was.Moving && now.Attempt == nil {
		s.Top, s.PageTurned, m.Page = 0, false, 0
	}
	if now.Stop != was.Stop || !slices.Equal(now.Changed, was.Changed) {
		m.selectFeatured()
	}
	if now.Stop != was.Stop || !now.Question.Open() {
		s.Reply = exercise.Reply{}
	}
	m.selectTaught()
	m.keepProgress(was, now)
	if wait, ok := m.untilCue(); ok && !m.pacing.armed && len(m.pending) == 0 {
		m.arm(wait - took)
	}
}

// untilCue returns how long the screen stays as it is, if time alone will move it on.
func (m *model) untilCue() (wait time.Duration, ok bool) {
	s := m.Stage
	if s.Moving {
		return time.Duration(float64(m.pacing.hold) / s.Speed), true
	}
	if !s.Autoplay || s.Strayed || s.Finished() && !s.Question.Open() || s.Attempt != nil || s.Lesson && s.Question.Open() {
		return 0, false
	}
	return m.readingTime(), true
}

// readingTime is for the part of the narration that is on screen.
func (m *model) readingTime() time.Duration {
	m.measure()
	rows := float64(max(m.placement.NarrationRows, 1))
	share := rows / (rows + float64(m.Stage.Top+m.placement.NarrationLeft))
	return time.Duration(float64(m.Stage.Dwell) * share / m.Stage.Speed)
}

// measure lays out the screen as it is now, and leaves it to be drawn again.
func (m *model) measure() {
	m.canvas.Reset(m.width, m.height)
	m.placement, m.drawn = m.Draw(m.canvas), false
}

func (m *model) arm(wait time.Duration) {
	m.pacing.armed = true
	next := cue{m.pacing.id}
	m.later(tea.Tick(wait, func(time.Time) tea.Msg { return next }))
}

func (m *model) takeCue(c cue) (changed bool) {
	if c.id != m.pacing.id {
		return false
	}
	m.pacing.cancel()
	switch {
	case m.Stage.Moving:
		m.direct(worker.Long, func(*scenarios.Player, context.Context) error { return nil })
		return false
	case m.Mode() != screen.InLab:
		m.rearm() // autoplay waits for someone who is reading the help, or typing
	default:
		m.Message, m.Explain = screen.Message{}, false // nobody is there to dismiss them
		m.next()
	}
	return true
}

// rearm starts the wait at a stop again. A frame's wait is left to end.
func (m *model) rearm() {
	if m.Stage.Moving {
		return
	}
	m.pacing.cancel()
	if wait, ok := m.untilCue(); ok && len(m.pending) == 0 {
		m.arm(wait)
	}
}

var errUnsolved, errEnded = errors.New("the challenge is not solved"), errors.New("the scenario has ended")

// next asks the player itself whether it may, since keys can be ahead of the screen.
func (m *model) next() {
	if m.ScrollNarration(1) {
		return
	}
	m.Pause()
	lesson := m.pacing.lesson
	clicker := m.Projector // it has no other key to get past an exercise
	mustAnswer := m.Stage.Lesson && !clicker || m.Stage.Reply.Typed != ""
	m.direct(worker.Long, func(p *scenarios.Player, ctx context.Context) error {
		switch s := p.Status(); {
		case s.Moving:
		case s.Question.Open() && mustAnswer:
			return errUnanswered
		case s.Question.Open():
			return answer(ctx, p, "")
		case s.Attempt != nil && !s.Attempt.Answered() && clicker && (s.Attempt.Judged || !s.Strayed):
			return p.Solve(ctx)
		case s.Attempt != nil && !s.Attempt.Answered() && s.Attempt.Judged:
			return errUnsolved
		case s.Attempt != nil && !s.Attempt.Answered():
			return p.Submit(ctx)
		}
		return lesson.goOn(ctx, p)
	})
}

func (m *model) skipChallenge() {
	m.Pause()
	lesson := m.pacing.lesson
	m.direct(worker.Long, func(p *scenarios.Player, ctx context.Context) error {
		switch s := p.Status(); {
		case s.Attempt == nil:
			return nil
		case s.Finished() || lesson != nil && lesson.Retry != nil:
			return lesson.goOn(ctx, p)
		default:
			return p.Jump(ctx, s.Stop+1)
		}
	})
}

func (m *model) back() {
	if m.ScrollNarration(-1) {
		return
	}
	m.Pause()
	m.Stage.Autoplay = false
	m.direct(worker.Backing, func(p *scenarios.Player, ctx context.Context) error {
		s := p.Status()
		if s.Moving {
			return p.Halt(ctx)
		}
		return p.Jump(ctx, s.Stop-1)
	})
}

func (m *model) Jump(stop int) {
	m.Pause()
	m.Pager = nil
	m.direct(worker.Jumping, func(p *scenarios.Player, ctx context.Context) error { return p.Jump(ctx, stop) })
}

// ScrollNarration turns a page of a long text, and reports whether there was one.
func (m *model) ScrollNarration(direction int) bool {
	m.measure()
	s, rows := m.Stage, m.placement.NarrationRows
	by := min(rows, m.placement.NarrationLeft)
	if direction < 0 {
		by = -min(rows, s.Top)
	}
	if by == 0 || s.Moving {
		return false
	}
	s.Top += by
	m.rearm()
	return true
}

func (m *model) toggleAutoplay() {
	m.Stage.Autoplay = !m.Stage.Autoplay
	if m.rearm(); m.Stage.Autoplay && m.Stage.Strayed && m.Stage.Attempt == nil {
		m.next()
	}
}

func (m *model) changePace(direction int) {
	speeds := []float64{0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8}
	at, exact := slices.BinarySearch(speeds, m.Stage.Speed)
	if direction < 0 || exact {
		at += direction
	}
	m.Stage.Speed = speeds[min(max(at, 0), len(speeds)-1)]
	m.Notify(fmt.Sprintf("The scenario plays at %g times its speed.", m.Stage.Speed))
	m.rearm()
}

func (m *model) ShowOutline() {
	m.Pager = pager.Choose("Jump to", exercise.Outline(m.Stage.Outline, m.Stage.Stop), max(m.Stage.Stop, 0))
}
