//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestTerminalIsRestored(t *testing.T) {
	signal := func(sig syscall.Signal) func(*terminal) {
		return func(s *terminal) { s.check(s.cmd.Process.Signal(sig)) }
	}
	for name, leave := range map[string]func(*terminal){
		"q":       func(s *terminal) { s.send("q") },
		"command": func(s *terminal) { s.send(":quit", enter) },
		"ctrl+c":  func(s *terminal) { s.send(":bi", ctrlC) },
		"SIGINT":  signal(syscall.SIGINT),
		"SIGTERM": signal(syscall.SIGTERM),
		"SIGHUP":  signal(syscall.SIGHUP),
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			if s.lineDiscipline() == s.cooked {
				t.Fatal("the lab did not put the terminal in raw mode")
			}
			leave(s)
			s.exits().restored()
		})
		t.Run(name+" while busy", func(t *testing.T) {
			t.Parallel()
			s := open(t, "--size", "2^24")
			s.send(":stream 1000", enter, right).see("esc stop", "bits ◀ 5 ▶")
			leave(s)
			s.exits().restored()
		})
	}
}

// Suspending needs job control, so the lab runs under a shell that has it on.
func TestSuspend(t *testing.T) {
	const script = `set -m; sh -c 'echo $$ >pid; exec "$0"' "$0"; echo at the shell; read line; fg >/dev/null`
	for name, suspend := range map[string]func(*terminal){
		"ctrl+z": func(s *terminal) { s.send(ctrlZ) },
		"SIGTSTP": func(s *terminal) {
			pid, err := strconv.Atoi(strings.TrimSpace(s.file("pid")))
			s.check(err)
			s.check(syscall.Kill(pid, syscall.SIGTSTP))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := prepare(t, "sh", "-c", script, binary).start().see("q quit")
			suspend(s.send(right).see("of 32"))
			s.see("at the shell").restored()
			s.send(enter).see("bits ◀ 5 ▶", "q quit").send(right).see("of 64")
			s.send("q").exits().restored()
		})
	}
}

func TestCtrlCKeepsAFileThatWaitsForSlowWork(t *testing.T) {
	s := open(t, "--size", "2^24")
	s.send(right, ":stream 1000", enter, ":save m.yaml", enter, "q").see("Quitting once the file is saved").match(`(catching up|busy) \d+ %`)
	s.send(ctrlC).exits().see("left undone: stream 1000", "Saved this moment").restored()
	mustContain(t, s.file("m.yaml"), "{bits: 5}")
}

func TestAnInterruptedCastLeavesNothing(t *testing.T) {
	s := prepare(t, binary, "play", "slow.yaml", "--cast", "out.cast")
	s.with("slow.yaml", "version: 1\nsettings: {size: 4194304}\nsteps: [stream: 100000]").start()
	files := func() int { entries, _ := os.ReadDir(s.cmd.Dir); return len(entries) }
	s.until("the cast to begin", func() bool { return files() > 1 })
	s.send(ctrlC)
	<-s.exited
	if status := s.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGINT || files() != 1 {
		t.Errorf("%v, leaving %d files", s.cmd.ProcessState, files())
	}
}

func TestAnInterruptedOutputLeavesNoTemporaryFile(t *testing.T) {
	for _, signals := range [][]syscall.Signal{{syscall.SIGINT, syscall.SIGTERM}, {syscall.SIGHUP}} {
		s := prepare(t, binary, "quantize", "gaussian", "--size", "2^23", "--backend", "cpu", "--out", "y.npz").start()
		hidden := func() []string { names, _ := filepath.Glob(filepath.Join(s.cmd.Dir, ".*.tmp")); return names }
		s.until("the output to begin", func() bool {
			_, err := os.Stat(filepath.Join(s.cmd.Dir, "y.npz")) // a quick disk may be done between two looks
			return err == nil || slices.ContainsFunc(hidden(), func(name string) bool {
				info, err := os.Stat(name)
				return err == nil && info.Size() > 0
			})
		})
		for _, signal := range signals {
			_ = s.cmd.Process.Signal(signal)
		}
		if <-s.exited; hidden() != nil {
			t.Errorf("%v leaves %v", signals, hidden())
		}
	}
}

func TestAMemoryLimitIsNamed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces these limits")
	}
	s := prepare(t, "sh", "-c", `ulimit -d 1000000; exec "$0" quantize gaussian --size 2^28 --backend cpu`, binary).start()
	<-s.see("1.0 GiB are needed, and ulimit -d leaves").exited
	if status := s.cmd.ProcessState.ExitCode(); status != 1 {
		t.Errorf("exit status %d", status)
	}
}
