package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
)

// staleAfter is how long the charts may lag before the header says so.
const staleAfter = 100 * time.Millisecond

// model is the Bubble Tea model.
type model struct {
	screen
	options Options
	worker  *worker

	// pending has an entry for each job not yet reported: its action, if it is one.
	pending   []lab.Action
	reported  int // the number of jobs that have been
	glanceDue bool
	playback  playback
	feed      feed
	pacing    pacing
	drag      drag
	history   []string // of the command line, oldest first
	inputs    []string // every file that data was read from

	width, height int
	colours       colours
	canvas        *canvas.Canvas
	placement     placement
	frame         string
	drawn         bool // frame and placement are current

	commands []tea.Cmd // for Update to return
	crash    error
}

// overdue asks whether a job has been reported by now.
type overdue struct{ job int }

// glance asks for another look at a view that is still filling in.
type glance struct{}

const glanceEvery = 100 * time.Millisecond

// gpuOpened tells that opening the GPU no longer blocks.
type gpuOpened struct{}

func newModel(l *lab.Lab, o Options) (*model, error) {
	start := time.Now()
	snapshot, err := l.Poll(context.Background())
	if err != nil {
		return nil, err
	}
	m := &model{options: o, worker: newWorker(l), canvas: &canvas.Canvas{ASCII: o.ASCII}}
	m.worker.close = o.Close
	if m.screen, err = newScreen(o.Views); err != nil {
		return nil, err
	}
	m.message, m.newcomer = message{text: snapshot.Notice}, o.Newcomer
	m.show(snapshot, time.Since(start))
	if o.Record != "" {
		if err := m.worker.tape.start(l, o.Record); err != nil {
			return nil, err
		}
		m.recording = o.Record
	}
	return m, nil
}

func (m *model) Init() tea.Cmd {
	m.later(tea.RequestBackgroundColor)
	if open := m.options.OpenGPU; open != nil {
		// Loading the driver would compete with the first screen.
		m.later(tea.Tick(50*time.Millisecond, func(time.Time) tea.Msg {
			_, _ = open() // the lab meets the same error, and says why it stays on the CPU
			return gpuOpened{}
		}))
	}
	m.playFeed()
	return m.takeCommands()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.handle(msg) {
		m.drawn = false
	}
	return m, m.takeCommands()
}

// handle takes in a message, and reports whether the screen may have changed.
func (m *model) handle(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		m.press(tea.Key(msg))
	case tea.MouseMsg:
		return m.mouse(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.colours.takeBackground(msg)
	case report:
		m.receive(msg)
	case applied:
		m.review(msg)
	case message:
		m.message = msg
	case script:
		m.showScript(string(msg))
	case tick:
		return m.tick(msg)
	case cue:
		return m.takeCue(msg)
	case played:
		m.reviewPlay(msg)
	case taping:
		m.recording, m.message = msg.path, msg.message
	case fed:
		m.takeBatch(msg)
	case overdue:
		if m.stale || msg.job <= m.reported {
			return false
		}
		m.stale = true
	case glance:
		m.glanceDue = false
		m.enqueue(job{run: func(*lab.Lab) tea.Msg { return nil }})
		return false
	case gpuOpened:
		m.enqueue(job{run: func(l *lab.Lab) tea.Msg { return failure(l.AdoptGPU(context.Background())) }})
	case crashed:
		m.crash = msg.err
		m.later(tea.Quit)
	default:
		return false
	}
	return true
}

func (m *model) View() tea.View {
	m.draw()
	return tea.View{Content: m.frame, AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

// draw brings the frame and the placement up to date.
func (m *model) draw() {
	if m.drawn {
		return
	}
	m.canvas.Reset(m.width, m.height)
	m.placement = m.screen.draw(m.canvas)
	m.knobTop = m.placement.knobTop
	m.frame, m.drawn = m.canvas.ANSI(m.colours.Theme), true
}

func (m *model) later(command tea.Cmd) { m.commands = append(m.commands, command) }

func (m *model) takeCommands() tea.Cmd {
	batch := tea.Batch(m.commands...)
	m.commands = nil
	return batch
}

// do sends an action to the lab, and moves its knob at once.
func (m *model) do(a lab.Action) {
	if slices.Contains([]string{lab.Undo, lab.Redo, lab.Reset}, a.Verb) && !m.onFeed() {
		m.pause() // the next tick would bury what came back
	}
	if before := m.views.Named(m.snapshot.View).Before; before != nil {
		before(shell{m}, a)
	}
	m.pacing.cancel()
	m.enqueue(m.worker.applying(a))
	m.pending[len(m.pending)-1] = a
	m.setPreview(m.preview.Preview(a))
}

func (m *model) enqueue(j job) {
	m.worker.submit(j)
	m.pending = append(m.pending, lab.Action{})
	check := overdue{m.reported + len(m.pending)}
	m.later(tea.Tick(staleAfter, func(time.Time) tea.Msg { return check }))
}

func (m *model) receive(r report) {
	acted := slices.ContainsFunc(m.pending[:r.jobs], func(a lab.Action) bool { return a.Verb != "" })
	m.pending, m.reported = slices.Delete(m.pending, 0, r.jobs), m.reported+r.jobs
	m.stale = m.stale && len(m.pending) > 0 || r.err != nil
	if r.err != nil {
		m.fail(r.err)
		m.pause()
		r.snapshot = m.snapshot
	} else if notice := r.snapshot.Notice; notice != "" && m.isNews(r.snapshot, acted) {
		m.notify(notice)
	}
	m.show(r.snapshot, r.took)
	for _, result := range r.results {
		m.handle(result)
	}
	if m.stage != nil {
		m.follow(r.status, r.took)
	}
	m.resume()
}

// isNews reports whether a snapshot's notice is worth showing. A scenario
// explains its own steps, but not a GPU that fails during them.
func (m *model) isNews(next *lab.Snapshot, acted bool) bool {
	if m.stage != nil {
		return next.DeviceBackend != m.snapshot.DeviceBackend && next.Backend == "cpu"
	}
	return acted || next.Notice != m.snapshot.Notice
}

// review is where every action's outcome arrives, in order.
func (m *model) review(outcome applied) {
	if outcome.err != nil {
		m.fail(outcome.err)
	} else if outcome.notice != "" && !m.message.failed {
		m.notify(outcome.notice)
	}
	m.pace(outcome)
}

func (m *model) show(snapshot *lab.Snapshot, took time.Duration) {
	m.snapshot, m.summary, m.took = snapshot, m.views.Named(snapshot.View).Summary(snapshot), took
	if snapshot.Working && !m.glanceDue {
		m.glanceDue = true
		m.later(tea.Tick(glanceEvery, func(time.Time) tea.Msg { return glance{} }))
	}
	for _, path := range m.summary.Files {
		if !slices.Contains(m.inputs, path) {
			m.inputs = append(m.inputs, path)
		}
	}
	for _, a := range m.pending {
		snapshot = snapshot.Preview(a)
	}
	m.setPreview(snapshot)
}

// setPreview also gives a newly opened view its first page and one of its own knobs.
func (m *model) setPreview(preview *lab.Snapshot) {
	if m.preview == nil || m.preview.View != preview.View {
		m.page, m.knobTop = 0, 0
		if own := m.views.Named(preview.View).Knobs; !slices.Contains(own, m.knob) && !slices.Contains(m.featuredKnobs(preview.View), m.knob) {
			m.knob = own[0]
		}
	}
	m.preview = preview
}

func (m *model) notify(text string) {
	m.message, m.playback.noticeAge = message{text: text}, 0
}

func (m *model) fail(err error) { m.message = message{text: err.Error(), failed: true} }

// failure is the result of a job that has nothing to say unless it fails.
func failure(err error) tea.Msg {
	if err == nil {
		return nil
	}
	return message{text: err.Error(), failed: true}
}
