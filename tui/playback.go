package tui

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/worker"
)

const (
	frameTime = time.Second / 30
	// longestTick bounds the wait for a change of speed to be noticed.
	longestTick = time.Second / 4
	// noticeTime is how long a notice stays while something plays.
	noticeTime = 4 * time.Second
)

// playback paces an activity. There is at most one timer, and none while the
// lab is busy, so ticks cannot pile up.
type playback struct {
	id        int // ticks with another are stale
	last, due time.Time
	owed      float64       // steps that the clock has earned
	stepTime  time.Duration // of the latest steps; 0 before the first
	started   bool          // the first step, which undo returns to before, is taken
	waiting   bool          // a tick found the lab busy
	noticeAge time.Duration
	left      int // steps to go in a long command; 0 in plain play
}

type tick struct {
	id int
	at time.Time
}

// feed is the reading of a live feed, one batch at a time.
type feed struct {
	wanted  int
	reading bool
	held    *lab.Batch // it arrived during a pause
	ended   bool
}

type fed struct {
	batch *lab.Batch
	err   error
}

func (m *model) toggle(a *panel.Activity) {
	if m.Activity == a {
		m.Pause()
		return
	}
	m.play(a, 0)
}

// playFeed starts the activity that reads a live feed, if the data is one.
func (m *model) playFeed() {
	for _, k := range m.KeyTable {
		if k.Plays != nil && k.Plays.Streams && m.onFeed() {
			m.play(k.Plays, 0)
		}
	}
}

// playCommand takes over a command whose steps come from a live feed, or are so
// many that it should show its progress and be able to pause. It reports whether it did.
func (m *model) playCommand(a lab.Action) bool {
	const mostAtOnce = 1000
	row := slices.IndexFunc(m.KeyTable, func(k screen.KeyRow) bool { return k.Plays != nil && k.Plays.Verb == a.Verb })
	switch count, _ := a.Count(); {
	case row >= 0 && m.KeyTable[row].Plays.Streams && m.onFeed():
		m.step(m.KeyTable[row].Plays, max(count, 1), false)
	case row >= 0 && count > mostAtOnce:
		m.play(m.KeyTable[row].Plays, count)
	default:
		return false
	}
	return true
}

// play plays so many steps as fast as it can, or with 0 at the set pace for ever.
func (m *model) play(a *panel.Activity, steps int) {
	m.Pause()
	now := time.Now()
	m.Activity, m.playback = a, playback{id: m.playback.id, last: now, due: now, owed: 1, left: steps}
	m.tick(tick{m.playback.id, now})
}

func (m *model) Pause() {
	m.Activity, m.playback, m.feed.wanted = nil, playback{id: m.playback.id + 1}, 0
}

func (m *model) busy() bool { return len(m.pending) > 0 || m.feed.wanted > 0 }

// tick takes the steps that are due, and reports whether the screen changed.
func (m *model) tick(t tick) (changed bool) {
	p := &m.playback
	if t.id != p.id || m.Activity == nil {
		return false
	}
	if p.waiting = m.busy(); p.waiting {
		return false
	}
	if done := m.Activity.Done; done != nil && p.started && done(m.Preview) {
		m.Pause()
		return true
	}
	rate, elapsed := m.Activity.Rate(m.Preview), max(t.at.Sub(p.last), 0)
	if p.left > 0 {
		rate = lab.MaxSteps
	}
	p.last, p.noticeAge = t.at, p.noticeAge+elapsed
	if p.noticeAge > noticeTime && m.Message.Text != "" && !m.Message.Failed {
		m.Message, changed = screen.Message{}, true
	}
	count, continues := p.earn(elapsed, rate), p.started
	p.started = p.started || count > 0
	if p.left > 0 {
		count = min(count, p.left)
		if p.left -= count; p.left == 0 {
			defer m.Pause()
		}
	}

	interval := min(max(time.Duration(float64(time.Second)/rate), frameTime), longestTick)
	if p.due = p.due.Add(interval); p.due.Before(t.at) {
		p.due = t.at
	}
	m.later(tea.Tick(p.due.Sub(t.at), func(at time.Time) tea.Msg { return tick{t.id, at} }))
	if count > 0 {
		m.step(m.Activity, count, continues)
	}
	return changed || m.Activity == nil
}

// earn returns the steps to take now. It forgets those that the device cannot
// take within a frame.
func (p *playback) earn(elapsed time.Duration, rate float64) int {
	const slack = 0.25 // a timer's jitter must not skip a frame
	p.owed += min(elapsed, longestTick).Seconds() * rate
	steps := int(p.owed + slack)
	p.owed -= float64(steps)
	if p.stepTime == 0 {
		return min(steps, 1)
	}
	return min(steps, max(int(frameTime/p.stepTime), 1))
}

// plays reports whether a verb is the one that plays by itself now.
func (m *model) plays(verb string) bool {
	a := m.Activity
	return a != nil && (verb == a.Verb || verb == tensor.Feed && a.Streams)
}

// pace learns from an action how long a step takes.
func (m *model) pace(outcome worker.Applied) {
	if !m.plays(outcome.Action.Verb) {
		return
	}
	steps, _ := strconv.Atoi(outcome.Action.Arg)
	m.playback.stepTime = max(outcome.Took/time.Duration(max(steps, 1)), 1)
}

// resume goes on with what was waiting for the lab.
func (m *model) resume() {
	m.readFeed()
	if m.playback.waiting {
		m.tick(tick{m.playback.id, time.Now()})
	}
}

func (m *model) onFeed() bool { return m.options.Feed != nil && m.Summary.Feed }

func (m *model) step(a *panel.Activity, steps int, continues bool) {
	switch {
	case !a.Streams || !m.onFeed():
		m.Do(lab.Action{Verb: a.Verb, Arg: strconv.Itoa(steps), Continues: continues})
	case m.feed.ended:
		m.Pause()
		m.Notify("The feed has ended.")
	default:
		m.feed.wanted += steps
		m.readFeed()
	}
}

// readFeed moves one batch on, unless several are waiting for the lab already.
func (m *model) readFeed() {
	const backlog = 8
	f := &m.feed
	if !m.onFeed() {
		f.wanted = 0
	}
	if f.wanted > 0 && f.held != nil {
		m.Do(lab.Action{Verb: tensor.Feed, Batch: f.held})
		f.wanted, f.held = f.wanted-1, nil
	}
	if f.wanted > 0 && !f.reading && len(m.pending) < backlog {
		f.reading = true
		read := m.options.Feed
		m.later(func() tea.Msg {
			batch, err := read()
			return fed{batch, err}
		})
	}
}

func (m *model) takeBatch(msg fed) {
	m.feed.reading = false
	if msg.err == nil {
		m.feed.held = msg.batch
		m.readFeed()
		return
	}
	m.feed.ended, m.feed.wanted = true, 0
	if m.Activity != nil && m.Activity.Streams {
		m.Pause()
	}
	if errors.Is(msg.err, io.EOF) {
		m.Notify("The feed has ended.")
	} else {
		m.fail(fmt.Errorf("the feed has stopped: %w", msg.err))
	}
}
