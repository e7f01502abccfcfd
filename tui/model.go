package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/canvas"
)

// model is the Bubble Tea model.
type model struct {
	screen
	options Options
	worker  *worker

	pending []*task // not yet in an update
	// settled is the snapshot, with the settings of any later actions that no snapshot followed.
	settled                     *lab.Snapshot
	pollDue, gpuAsked, quitting bool
	playback                    playback
	feed                        feed
	pacing                      pacing
	drag                        drag
	history                     []string // of the command line, oldest first
	inputs                      []string // every file that data was read from

	width, height int
	colours       colours
	canvas        *canvas.Canvas
	placement     placement
	frame         string
	drawn         bool // frame and placement are current

	commands []tea.Cmd // for Update to return
	crash    error
	farewell string // the last message, if the screen went before it could be read
}

// poll asks for another snapshot of a view that is still filling in.
type poll struct{}

const pollEvery = 100 * time.Millisecond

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
		if err := m.worker.recorder.start(l, o.Record); err != nil {
			return nil, err
		}
		m.recording = o.Record
	}
	return m, nil
}

func (m *model) Init() tea.Cmd {
	m.later(tea.RequestBackgroundColor)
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
	case update:
		m.receive(msg)
	case applied:
		if msg.notice != "" && !m.message.failed {
			m.notify(msg.notice)
		}
		m.pace(msg)
	case message:
		m.message = msg
	case pythonText:
		m.showScript(string(msg))
	case tick:
		return m.tick(msg)
	case cue:
		return m.takeCue(msg)
	case played:
		m.reviewPlay(msg)
	case recordingChanged:
		m.recording, m.message = msg.path, msg.message
	case fed:
		m.takeBatch(msg)
	case overdue:
		return m.hurry(msg.task)
	case poll:
		if m.pollDue = false; len(m.pending) == 0 {
			m.enqueue(&task{run: func(context.Context, *lab.Lab) (tea.Msg, error) { return nil, nil }})
		}
		return false
	case gpuOpened:
		m.enqueue(&task{run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
			return nil, l.AdoptGPU(context.WithoutCancel(ctx))
		}})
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
	t := &task{action: a, run: func(ctx context.Context, _ *lab.Lab) (tea.Msg, error) { return m.worker.apply(ctx, a) }}
	if m.playback.left == 0 {
		t.name = a.String()
	}
	if verb, _ := feature.All.Verb(a.Verb); verb.Kind == lab.Integer && a.Arg != "" && a.Arg != "1" || m.stage != nil && m.stage.Moving {
		t.kind = long
	}
	m.enqueue(t)
	m.setPreview(m.preview.Preview(a))
}

func (m *model) receive(u update) {
	if m.message.transient {
		m.message = message{}
	}
	done := m.pending[:u.tasks]
	m.pending = slices.Clone(m.pending[u.tasks:])
	m.stale, m.percent, m.outdated = m.stale && len(m.pending) > 0, 0, u.err != nil
	if u.err != nil {
		m.keepSnapshot(done, u.err)
	} else {
		acted := slices.ContainsFunc(done, func(t *task) bool { return t.action.Verb != "" && !stopped(t.err) })
		if notice := u.snapshot.Notice; notice != "" && m.isNews(u.snapshot, acted) {
			m.notify(notice)
		}
		m.show(u.snapshot, u.took)
	}
	for _, t := range done {
		m.review(t)
	}
	if text := stoppedText(done); text != "" {
		m.message.text = strings.TrimSpace(text + " " + m.message.text)
	}
	if m.stage != nil {
		m.follow(u.status, u.took)
	}
	if m.resume(); m.quitting && !m.unsaved() {
		m.farewell = m.message.text
		m.later(tea.Quit)
	} else if m.quitting {
		m.message = quittingMessage
	}
}

// keepSnapshot leaves the last numbers on screen when no new ones came, with the knobs as they now are.
func (m *model) keepSnapshot(done []*task, err error) {
	if m.pause(); stopped(err) {
		m.notify("Stopped. The charts are out of date until the next change.")
	} else {
		m.fail(err)
	}
	for _, t := range done {
		if t.err == nil {
			m.settled = m.settled.Preview(t.action)
		}
	}
	m.previewPending()
}

// isNews reports whether a snapshot's notice is worth showing. A scenario
// explains its own steps, but not a GPU that fails during them.
func (m *model) isNews(next *lab.Snapshot, acted bool) bool {
	if m.stage != nil {
		return next.Device.Backend() != m.snapshot.Device.Backend() && next.Backend == "cpu"
	}
	return acted || next.Notice != m.snapshot.Notice
}

// review is where every task's outcome arrives, in order.
func (m *model) review(t *task) {
	if m.handle(t.result); t.err != nil && !stopped(t.err) {
		m.fail(t.err)
		m.quitting = false // so that it can be read
		if m.plays(t.action.Verb) {
			m.pause()
		}
	}
}

func (m *model) show(snapshot *lab.Snapshot, took time.Duration) {
	m.snapshot, m.summary, m.took = snapshot, m.views.Named(snapshot.View).Summary(snapshot), took
	m.settled = snapshot
	if snapshot.Working && !m.pollDue {
		m.pollDue = true
		m.later(tea.Tick(pollEvery, func(time.Time) tea.Msg { return poll{} }))
	}
	// An open GPU holds memory that a training job may need, so the backend cpu leaves it shut.
	if open := m.options.OpenGPU; open != nil && snapshot.Backend != "cpu" && !m.gpuAsked {
		m.gpuAsked = true
		// Loading the driver would compete with the first screen.
		m.later(tea.Tick(50*time.Millisecond, func(time.Time) tea.Msg {
			_, _ = open() // the lab meets the same error, and says why it stays on the CPU
			return gpuOpened{}
		}))
	}
	for _, path := range snapshot.Files {
		if !slices.Contains(m.inputs, path) {
			m.inputs = append(m.inputs, path)
		}
	}
	m.previewPending()
}

func (m *model) previewPending() {
	preview := m.settled
	for _, t := range m.pending {
		preview = preview.Preview(t.action)
	}
	m.setPreview(preview)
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
