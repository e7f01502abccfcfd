package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/stopwatch"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/worker"
)

// model is the Bubble Tea model.
type model struct {
	screen.Screen
	options Options
	worker  *worker.Worker

	pending []*worker.Task // not yet in an update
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
	colours       terminal.Colours
	canvas        *canvas.Canvas
	placement     screen.Placement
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
	start := stopwatch.Start()
	snapshot, err := l.Poll(context.Background())
	if err != nil {
		return nil, err
	}
	m := &model{options: o, worker: worker.New(l), canvas: &canvas.Canvas{ASCII: o.ASCII}}
	m.worker.Close = o.Close
	m.Screen = screen.Screen{
		Views: o.Views, KeyTable: m.keyRows(keyTableOf(o.Views)), Vocabulary: allCommands(), Memory: new(panel.Memory),
		Message: screen.Message{Text: snapshot.Notice}, Newcomer: o.Newcomer,
	}
	m.show(snapshot, start.Elapsed())
	m.welcome()
	if o.Record != "" {
		if err := m.worker.Recorder.Start(l, o.Record); err != nil {
			return nil, err
		}
		m.Recording = o.Record
	}
	return m, nil
}

func (m *model) Init() tea.Cmd {
	m.later(terminal.AskBackground())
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
		m.colours.TakeBackground(msg)
	case *worker.Task:
		m.enqueue(msg)
	case worker.Update:
		m.receive(msg)
	case worker.Applied:
		if msg.Notice != "" && !m.Message.Failed {
			m.Notify(msg.Notice)
		}
		m.pace(msg)
	case screen.Message:
		m.Message = msg
	case advice:
		if m.Message.Text == "" {
			m.Notify(string(msg))
		}
	case courseLeft:
		m.leaveCourse(msg.err)
	case pythonText:
		m.showScript(string(msg))
	case tick:
		return m.tick(msg)
	case cue:
		return m.takeCue(msg)
	case played:
		m.reviewPlay(msg)
	case worker.Recording:
		m.Recording, m.Message = msg.Path, screen.Message{Text: msg.Notice}
		if msg.Err != nil {
			m.fail(msg.Err)
		}
	case fed:
		m.takeBatch(msg)
	case overdue:
		return m.hurry(msg.task)
	case poll:
		if m.pollDue = false; len(m.pending) == 0 && !m.Outdated {
			m.enqueue(&worker.Task{Run: func(context.Context, *lab.Lab) (tea.Msg, error) { return nil, nil }})
		}
		return false
	case gpuOpened:
		m.enqueue(&worker.Task{Run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
			return nil, l.AdoptGPU(context.WithoutCancel(ctx))
		}})
	case worker.Crashed:
		m.crash = msg.Err
		m.later(tea.Quit)
	default:
		return false
	}
	return true
}

func (m *model) View() tea.View {
	m.draw()
	return m.colours.View(m.frame)
}

// draw brings the frame and the placement up to date.
func (m *model) draw() {
	if m.drawn {
		return
	}
	m.canvas.Reset(m.width, m.height)
	m.placement = m.Draw(m.canvas)
	m.KnobTop = m.placement.KnobTop
	if m.Blank {
		m.placement, m.frame, m.drawn = screen.Placement{}, m.colours.Black(m.width, m.height), true
		return
	}
	m.frame, m.drawn = m.canvas.ANSI(m.colours.Theme), true
}

func (m *model) later(command tea.Cmd) { m.commands = append(m.commands, command) }

func (m *model) takeCommands() tea.Cmd {
	batch := tea.Batch(m.commands...)
	m.commands = nil
	return batch
}

// Do sends an action to the lab, and moves its knob at once.
func (m *model) Do(a lab.Action) {
	if slices.Contains([]string{lab.Undo, lab.Redo, lab.Reset}, a.Verb) && !m.onFeed() {
		m.Pause() // the next tick would bury what came back
	}
	if before := m.Views.Named(m.Snapshot.View).Before; before != nil {
		before(m, a)
	}
	m.pacing.cancel()
	t := &worker.Task{Action: a, Run: func(ctx context.Context, _ *lab.Lab) (tea.Msg, error) { return m.worker.Apply(ctx, a) }}
	if m.playback.left == 0 {
		t.Name = a.String()
	}
	if verb, _ := feature.All.Verb(a.Verb); verb.Kind == lab.Integer && a.Arg != "" && a.Arg != "1" || m.Stage != nil && m.Stage.Moving {
		t.Kind = worker.Long
	}
	m.enqueue(t)
	m.setPreview(m.Preview.Preview(a))
}

func (m *model) receive(u worker.Update) {
	if m.Message.Transient {
		m.Message = screen.Message{}
	}
	done := m.pending[:u.Tasks]
	m.pending = slices.Clone(m.pending[u.Tasks:])
	m.Stale, m.Percent, m.Outdated = m.Stale && len(m.pending) > 0, 0, u.Err != nil
	if u.Err != nil {
		m.keepSnapshot(done, u.Err)
	} else {
		acted := slices.ContainsFunc(done, func(t *worker.Task) bool { return t.Action.Verb != "" && !worker.Stopped(t.Err) })
		if notice := u.Snapshot.Notice; notice != "" && m.isNews(u.Snapshot, acted) {
			m.Notify(notice)
		}
		m.show(u.Snapshot, u.Took)
	}
	for _, t := range done {
		m.review(t)
	}
	if text := stoppedText(done); text != "" {
		m.Message.Text = strings.TrimSpace(text + " " + m.Message.Text)
	}
	if m.Stage != nil {
		m.follow(u.Status, u.Took)
	}
	if m.resume(); m.quitting && !m.unsaved() {
		m.farewell = m.Message.Text
		m.later(tea.Quit)
	} else if m.quitting {
		m.Message = quittingMessage
	}
}

// keepSnapshot leaves the last numbers on screen when no new ones came, with the knobs as they now are.
func (m *model) keepSnapshot(done []*worker.Task, err error) {
	if m.Pause(); worker.Stopped(err) {
		m.Notify("Stopped. The charts are out of date until the next change.")
	} else {
		m.fail(err)
	}
	for _, t := range done {
		if t.Err == nil {
			m.settled = m.settled.Preview(t.Action)
		}
	}
	m.previewPending()
}

// isNews reports whether a snapshot's notice is worth showing. A scenario
// explains its own steps, but not a GPU that fails during them.
func (m *model) isNews(next *lab.Snapshot, acted bool) bool {
	if m.Stage != nil {
		return next.Device.Backend() != m.Snapshot.Device.Backend() && next.Backend == "cpu"
	}
	return acted || next.Notice != m.Snapshot.Notice
}

// review is where every task's outcome arrives, in order.
func (m *model) review(t *worker.Task) {
	if m.handle(t.Result); t.Err != nil && !worker.Stopped(t.Err) {
		m.fail(t.Err)
		m.quitting = false // so that it can be read
		if m.plays(t.Action.Verb) {
			m.Pause()
		}
	}
}

func (m *model) show(snapshot *lab.Snapshot, took time.Duration) {
	m.Snapshot, m.Summary, m.Took = snapshot, m.Views.Named(snapshot.View).Summary(snapshot), took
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
		preview = preview.Preview(t.Action)
	}
	m.setPreview(preview)
}

// setPreview also gives a newly opened view its first page and one of its own knobs.
func (m *model) setPreview(preview *lab.Snapshot) {
	if m.Preview == nil || m.Preview.View != preview.View {
		m.Page, m.KnobTop = 0, 0
		if own := m.Views.Named(preview.View).Knobs; !slices.Contains(own, m.Knob) && !slices.Contains(m.FeaturedKnobs(preview.View), m.Knob) {
			m.Knob = own[0]
		}
	}
	m.Preview = preview
}

func (m *model) Notify(text string) {
	m.Message, m.playback.noticeAge = screen.Message{Text: text}, 0
}

func (m *model) fail(err error) { m.Message = screen.Message{Text: err.Error(), Failed: true} }
