//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
)

const pageUp, pageDown, end = "\x1b[5~", "\x1b[6~", "\x1b[F"

const demo = `version: 1
title: One more bit
settings: {size: 4096, bits: 4}
steps:
  - say: There are {levels} levels.
  - sweep: {setting: bits, to: 6, seconds: 0.2}
  - say: Now there are {levels}.
  - stream: 2
  - say: This is batch {batch}.
`

// file returns a file in the program's folder, or "" if there is none.
func (s *terminal) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.cmd.Dir, name))
	return string(text)
}

func (s *terminal) with(name, text string) *terminal {
	s.check(os.WriteFile(filepath.Join(s.cmd.Dir, name), []byte(text), 0o600))
	return s
}

// runPiped runs the program again in the same folder, with no terminal, and returns its output.
func (s *terminal) runPiped(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = s.cmd.Dir, s.cmd.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func TestPresenting(t *testing.T) {
	s := prepare(t, binary, "play", "demo.yaml").with("demo.yaml", demo).start()
	s.see("One more bit", "There are 16 levels.", "1/3", "space next")
	s.send(":symmetric", enter, "N").see("off script", "batch 100", "space resume")
	s.send(pageDown).see("Now there are 64.", "2/3", "symmetric off", "batch 0").gone("off script")
	s.send(pageUp).see("There are 16 levels.", "bits ◀ 4 ▶")
	s.send("j").see("Jump to").send(down, down, enter).see("This is batch 2.", "the end")
	s.send("q").exits().restored()
}

func TestAutoplay(t *testing.T) {
	prepare(t, binary, "play", "demo.yaml", "--autoplay", "--speed", "50").with("demo.yaml", demo).start().see("This is batch 2.")
	prepare(t, binary, "play", "tour").start().see("autoplay", "a pause")
}

func TestLessonKeepsProgress(t *testing.T) {
	s := prepare(t, binary, "learn").start().see("Lessons", "0 of")
	s.send(down, down, down, enter).see("Six decibels a bit", "space next")
	mustContain(t, s.runPiped("learn"), "3 started bits")
	s.send(end, pageUp).see("Challenge").send("  ").see("✗ SQNR", "Not solved yet")
	s.send(strings.Repeat(right, 6), " ").see("✓ Solved").send(" ").see("space next lesson")
	s.send(" ").see("1 of", "✓ done", "▸ 4 Symmetric or affine")
	s.send(enter).see("This grid is affine").send("q").exits().restored()
	mustContain(t, s.runPiped("learn"), "3 done bits", "4 started symmetric", "Next: quantscope learn why")

	lab := prepare(t, binary).setenv("XDG_STATE_HOME="+s.cmd.Dir).start().see("q quit", "Most of the error")
	if strings.Contains(lab.screen(), "New here?") {
		t.Error("someone who has taken a lesson is still pointed to the course")
	}
}

func TestLessonRunsWithoutAStateDirectory(t *testing.T) {
	s := prepare(t, binary, "learn", "bits").with("quantscope", "a file in the folder's place").start()
	s.see("progress cannot be saved").send(end, pageUp, strings.Repeat(right, 6), " ").see("✓ Solved")
	s.send("  ").see("✓ done").send("q").exits()
}

func TestRecordingReplays(t *testing.T) {
	for name, leave := range map[string]func(*terminal){
		"q":      func(s *terminal) { s.send("q").exits().see("recorded to take.yaml") },
		"SIGHUP": func(s *terminal) { s.check(s.cmd.Process.Signal(syscall.SIGHUP)); s.exits() },
		"SIGKILL": func(s *terminal) {
			s.until("the recording", func() bool { return strings.Contains(s.file("take.yaml"), "stream: 3") })
			s.check(s.cmd.Process.Kill())
			<-s.exited
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, "--record", "take.yaml").see("● REC")
			sqnr := s.send(right, right, right, "nnn").match(`batch 3 .* SQNR ([\d.]+ dB)`)[1]
			leave(s)
			mustContain(t, s.file("take.yaml"), "steps: - set: {bits: 7} - stream: 3 - expect:")
			mustContain(t, s.runPiped("play", "take.yaml", "--headless"), "sqnr-db is "+sqnr)
		})
	}
}

func TestRecordingHasTheKeysBeforeQuit(t *testing.T) {
	s := open(t, "--record", "take.yaml").send(right, "N", right, "q").exits()
	mustContain(t, s.file("take.yaml"), "{bits: 5} - stream: 100 - set: {bits: 6}")
}

func TestRecordingFollowsAPlayingStream(t *testing.T) {
	s := open(t, "--speed", "100").send("* ").see("● REC")
	s.until("batches in the recording", func() bool { return strings.Contains(s.file("recording-1.yaml"), "stream: ") })
	s.check(s.cmd.Process.Kill())
	<-s.exited
	mustContain(t, s.runPiped("play", "recording-1.yaml", "--headless"), "1 of 1 expectations hold")
}

// A terminal that is sent a cast's events ends on the scenario's last screen.
func TestCastPlays(t *testing.T) {
	s := prepare(t, binary).with("demo.yaml", demo)
	s.runPiped("play", "demo.yaml", "--cast", "demo.cast", "--cols", "80", "--rows", "24")
	lines := bufio.NewScanner(strings.NewReader(s.file("demo.cast")))
	lines.Buffer(nil, 1<<20)
	var header struct{ Version, Width, Height int }
	lines.Scan()
	s.check(json.Unmarshal(lines.Bytes(), &header))
	if header.Version != 2 || header.Width != 80 || header.Height != 24 {
		t.Fatalf("%+v", header)
	}
	screen, latest := vt.NewEmulator(header.Width, header.Height), 0.0
	for lines.Scan() {
		var at float64
		var kind, output string
		s.check(json.Unmarshal(lines.Bytes(), &[]any{&at, &kind, &output}))
		if at < latest || kind != "o" {
			t.Fatalf("after %v s: %s", latest, lines.Text())
		}
		latest = at
		_, err := screen.WriteString(output)
		s.check(err)
	}
	mustContain(t, screen.String(), "This is batch 2.", "bits ◀ 6 ▶", "of 64", "3/3")
}
