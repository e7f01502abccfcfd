//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/quantscope/quantscope/internal/cli"
)

// waitLimit only bounds a failure: no passing test waits for it.
const waitLimit = time.Minute

// Keys, as a terminal sends them.
const (
	up, down, right, left = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	shiftRight            = "\x1b[1;2C"
	enter, escape         = "\r", "\x1b"
	ctrlC, ctrlR, ctrlZ   = "\x03", "\x12", "\x1a"
)

var binary string

func TestMain(m *testing.M) {
	runtime.KeepAlive(cli.Main) // a change to the program must void these tests' cached results
	dir, err := os.MkdirTemp("", "quantscope-e2e")
	if err == nil {
		binary, err = findOrBuild(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.RemoveAll(dir)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func findOrBuild(dir string) (string, error) {
	if path := os.Getenv("QUANTSCOPE_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	path := filepath.Join(dir, "quantscope")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "..").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building quantscope: %w\n%s", err, output)
	}
	return path, nil
}

// terminal is a program in a pseudo-terminal, and an emulator of its screen.
type terminal struct {
	t             testing.TB
	cmd           *exec.Cmd
	master, slave *os.File
	cooked        term.State // the line discipline before the program ran
	exited        chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	output   bytes.Buffer
	arrived  time.Time // the latest of it
	modes    map[ansi.Mode]bool
	mute     bool // it answers no query
}

// prepare makes an 80×24 terminal for a command, which sees no GPU.
func prepare(t testing.TB, name string, args ...string) *terminal {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	s := &terminal{t: t, cmd: exec.Command(name, args...), master: master, slave: slave,
		exited: make(chan struct{}), emulator: vt.NewEmulator(80, 24), modes: map[ansi.Mode]bool{}}
	s.emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { s.modes[mode] = false },
	})
	s.resize(80, 24)
	s.cooked = s.lineDiscipline()
	s.cmd.Dir = t.TempDir()
	s.cmd.Env = append(os.Environ(), "TERM=xterm-256color", "COLORTERM=truecolor", "LC_ALL=C.UTF-8",
		"NO_COLOR=", "QUANTSCOPE_THEME=", "TMUX=", "CUDA_VISIBLE_DEVICES=", "HOME="+s.cmd.Dir, "XDG_STATE_HOME="+s.cmd.Dir)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = slave, slave, slave
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	return s
}

// open starts the lab and waits for its first screen.
func open(t testing.TB, args ...string) *terminal {
	t.Helper()
	return prepare(t, binary, args...).start().see("Settings", "q quit")
}

func (s *terminal) setenv(pairs ...string) *terminal {
	s.cmd.Env = append(s.cmd.Env, pairs...)
	return s
}

func (s *terminal) start() *terminal {
	s.t.Helper()
	s.check(s.cmd.Start())
	go func() {
		_ = s.cmd.Wait() // wait reads the status
		close(s.exited)
	}()
	go func() { _, _ = io.Copy(s, s.master) }()
	replies := io.Writer(s.master)
	if s.mute {
		replies = io.Discard
	}
	go func() {
		// The emulator blocks unless its replies are read, even when nobody takes them.
		_, _ = io.Copy(replies, s.emulator)
		_, _ = io.Copy(io.Discard, s.emulator)
	}()
	s.t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		s.slave.Close()
		s.master.Close()
		<-s.exited
		s.emulator.InputPipe().(io.Closer).Close()
	})
	return s
}

func (s *terminal) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Write takes the program's output.
func (s *terminal) Write(p []byte) (int, error) {
	arrived := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived = arrived
	s.output.Write(p)
	return s.emulator.Write(p)
}

func (s *terminal) screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

func (s *terminal) written() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.String()
}

func (s *terminal) lineDiscipline() term.State {
	state, err := term.GetState(int(s.master.Fd()))
	s.check(err)
	return *state
}

func (s *terminal) resize(width, height int) *terminal {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	s.check(pty.Setsize(s.master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	return s
}

// send types keys in one burst.
func (s *terminal) send(keys ...string) *terminal {
	s.t.Helper()
	_, err := s.master.WriteString(strings.Join(keys, ""))
	s.check(err)
	return s
}

func (s *terminal) until(what string, done func() bool) *terminal {
	s.t.Helper()
	for deadline := time.Now().Add(waitLimit); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s. The screen:\n%s", what, s.screen())
		}
	}
	return s
}

// match waits for a pattern on the screen, where any run of spaces and line
// ends counts as one space, and returns its groups.
func (s *terminal) match(pattern string) (groups []string) {
	s.t.Helper()
	re := regexp.MustCompile(pattern)
	s.until(strconv.Quote(pattern), func() bool {
		groups = re.FindStringSubmatch(strings.Join(strings.Fields(s.screen()), " "))
		return groups != nil
	})
	return groups
}

// see waits for each text in turn.
func (s *terminal) see(texts ...string) *terminal {
	s.t.Helper()
	for _, text := range texts {
		s.match(regexp.QuoteMeta(text))
	}
	return s
}

func (s *terminal) gone(text string) *terminal {
	s.t.Helper()
	return s.until(strconv.Quote(text)+" to go", func() bool { return !strings.Contains(s.screen(), text) })
}

// find waits for a text, and returns its first cell as the mouse counts: from 1.
func (s *terminal) find(text string) (x, y int) {
	s.t.Helper()
	s.until(strconv.Quote(text), func() bool {
		before, _, found := strings.Cut(s.screen(), text)
		x, y = ansi.StringWidth(before[strings.LastIndex(before, "\n")+1:])+1, strings.Count(before, "\n")+1
		return found
	})
	return x, y
}

// The mouse's buttons, as a terminal reports them.
const leftButton, leftDrag, wheelUp = 0, 32, 64

func press(button, x, y int) string { return fmt.Sprintf("\x1b[<%d;%d;%dM", button, x, y) }

func release(x, y int) string { return fmt.Sprintf("\x1b[<0;%d;%dm", x, y) }

func (s *terminal) click(text string) *terminal {
	s.t.Helper()
	x, y := s.find(text)
	return s.send(press(leftButton, x, y), release(x, y))
}

// restored waits for the terminal to be as a shell needs it.
func (s *terminal) restored() {
	s.t.Helper()
	s.until("the terminal to be restored", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !s.emulator.IsAltScreen() && !s.emulator.CursorHidden() && s.lineDiscipline() == s.cooked &&
			!s.modes[ansi.ModeMouseButtonEvent] && !s.modes[ansi.ModeMouseExtSgr] && !s.modes[ansi.ModeBracketedPaste]
	})
}

func (s *terminal) exits() *terminal {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(waitLimit):
		s.t.Fatalf("the program is still running. The screen:\n%s", s.screen())
	}
	if !s.cmd.ProcessState.Success() {
		s.t.Fatalf("%v. The screen:\n%s", s.cmd.ProcessState, s.screen())
	}
	return s
}
