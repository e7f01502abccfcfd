package terminal

import (
	"context"
	"os"
	"strings"
	"syscall"
	"syscall/js"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
)

// hangUpSignal never comes.
const hangUpSignal = syscall.SIGQUIT

// page is the object of that name in web/page/worker.js.
var page = js.Global().Get("page")

// events are for whichever program is in front. They have one reader, because a
// read cannot be cancelled here, and a program that has left would swallow a key.
var events = make(chan uv.Event)

var stopListening = func() {}

func init() {
	go func() {
		_ = uv.NewTerminalReader(os.Stdin, os.Getenv("TERM")).StreamEvents(context.Background(), events)
	}()
}

// Send hands a message to the program in front, and waits until there is one.
func Send(msg tea.Msg) { events <- msg }

// Size returns the size of the page's terminal.
func Size() tea.WindowSizeMsg {
	return tea.WindowSizeMsg{Width: page.Get("cols").Int(), Height: page.Get("rows").Int()}
}

func streams() []tea.ProgramOption {
	size := Size()
	return []tea.ProgramOption{tea.WithInput(strings.NewReader("")), tea.WithWindowSize(size.Width, size.Height), tea.WithoutSignalHandler()}
}

func listen(program *tea.Program) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	stopListening = stop
	go func() {
		program.Send(Size()) // it may have changed while the terminal was lent
		for ctx.Err() == nil {
			select {
			case event := <-events:
				program.Send(event)
			case <-ctx.Done():
			}
		}
	}()
	return func() { stopListening() }
}

func lend(run func() error) error {
	stopListening()
	defer listen(inFront.Load())
	return run()
}

func startsLight() bool { return page.Get("light").Bool() }

// followTheme changes the page's background with the colours, which a real terminal would not.
func followTheme(light bool) {
	if light != startsLight() {
		page.Set("light", light)
		page.Call("tell", "theme", light)
	}
}
