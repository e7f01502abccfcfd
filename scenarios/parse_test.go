package scenarios_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

const oneMoreBit = `version: 1
title: One more bit
settings: {data: gaussian, size: 65536, seed: 1, bits: 4, symmetric: true, observer: mse}
steps:
  - say: Four bits give sixteen levels.
  - expect: {sqnr-db: {min: 18.8, max: 19.7}}
  - set: {bits: 5}
  - stream: 3
  - expect: {sqnr-db: {min: 24}}
`

func panels() []string { return []string{"input", "error"} }

func parse(t testing.TB, text string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse([]byte(text), "demo.yaml", "", panels)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := strings.Replace(oneMoreBit, "Four bits", "Voilà, four bits", 1)
	want, failures := transcript(t, newPlayer(t, parse(t, clean)))
	if failures != 0 || strings.Count(want, "\n") != 5 {
		t.Fatal(want)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"crlf with a mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"cr":               strings.ReplaceAll(clean, "\n", "\r"),
		"utf-16":           string(wide),
		"windows-1252":     strings.Replace(clean, "à", "\xe0", 1),
		"framed":           "# a comment\n---\n" + clean + "---\n",
		"yaml 1.1 words":   strings.Replace(clean, "symmetric: true", "symmetric: Yes", 1),
		"merged":           strings.Replace(clean, "{data: gaussian,", "{<<: {bits: 2, data: gaussian},", 1),
	} {
		if got, _ := transcript(t, newPlayer(t, parse(t, text))); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestAllMistakesAreReportedOnce(t *testing.T) {
	_, err := scenarios.Parse([]byte(`version: 1
settings: {bits: 4}
steps:
  - set: {zero-point: 16}
  - say: It has {sqnr}.
  - expect: {clipped: {mix: 3}}
  - highlight: inptu
  - set: {bist: 5, observer: minmx}
  - straem: 3
  - bits: 3
`), "demo.yaml", "", panels)
	var mistakes *yamldoc.Mistakes
	if !errors.As(err, &mistakes) || strings.Count(err.Error(), "demo.yaml:") != 8 {
		t.Fatal(err)
	}
	for _, want := range []string{
		"demo.yaml:4:5: the zero point 16 is outside the grid 0…15",
		"demo.yaml:5:17:", "did you mean sqnr-db?", "did you mean input?", "did you mean minmax?", "did you mean stream?", "did you mean set: {bits",
		"demo.yaml:8:11: there is no setting \"bist\"; did you mean bits?\n    8 |   - set: {bist: 5, observer: minmx}\n      |           ^",
	} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in\n%v", want, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	const head = "version: 1\nsteps:\n"
	bomb := "version: 1\na0: &a0 [x,x,x,x,x,x,x,x,x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, cause := range map[string]string{
		"":                                      "empty",
		"steps: []":                             "version: 1",
		"version: 2\nacts: []":                  "has version 2",
		"- 1":                                   "not a scenario",
		bomb:                                    "aliases",
		"version: 1\nsteps: &s [*s]":            "alias",
		head + strings.Repeat("- pin\n", 10001): "more than 10000 steps",
		head + strings.Repeat("#", 1<<20):       "1 MiB",
		head + strings.Repeat("- stream: 100000\n", 11):                             "more than 1000000",
		head + "- say: Note: this\n":                                                "3:8: put this text in quotes",
		head + "- say: {sqnr-db} is it\n":                                           "in quotes",
		head + "- ask: {question: Up?, answer: 1}\n":                                "3:19: put this text in quotes",
		head + "- ask: {question: \"Up?\", choices: [No, Why?]}\n":                  "3:40: put this text in quotes",
		head + "\t- pin\n":                                                          "not tabs",
		head + "- say: \x1b[2J\n":                                                   "control character",
		head + "- say: a\n  stream: 1\n":                                            "one thing",
		head + "- challenge: {task: a, goal: {mse: 0}, allow: [], solution: [pin]}": "allow needs",
		head + "- expect: {clipped: {max: 5}}":                                      "did you mean 5%",
		head + "- undo":                                                             "nothing to undo",
		head + "- save-state: out\n":                                                "no step",
		head + "- do: [save-state out]\n":                                           "no command",
		head + "- set: {data: nowhere.npy}\n":                                       "nowhere.npy",
		head + "- set: {data: '-'}\n":                                               "live feed",
		head + "- sweep: {setting: view, to: 1}":                                    "numeric setting",
		head + "- expect: {mse: {min: 2, max: 1}}":                                  "no value is",
		head + "- challenge: {task: a, goal: {mse: 0}, allow: [scale], solution: [{set: {bits: 3}}]}": "its own rules",
	} {
		_, err := scenarios.Parse([]byte(text), "demo.yaml", "", panels)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Count(err.Error(), "demo.yaml") != 1 || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%.60q: got %.400v, want one mistake with %q", text, err, cause)
		}
	}
}

func TestTextCannotControlTheTerminal(t *testing.T) {
	s := parse(t, "version: 1\ntitle: \"\\e]0;x\\a\"\nsteps:\n- say: \"\\e[2J\\x9b1m {{bits}} {bits}\"\n")
	text, _ := transcript(t, newPlayer(t, s))
	if strings.ContainsAny(text+s.Title, "\x1b\a\u009b") || !strings.Contains(text, "{bits} 8") {
		t.Errorf("%q, %q", s.Title, text)
	}
}

func TestDataPathsStartFromTheFile(t *testing.T) {
	dir := t.TempDir()
	if err := tensorfile.Save(filepath.Join(dir, "w.safetensors"), []tensorfile.Array{{Name: "a/b", Shape: []int{2}, Data: []float32{0, 510}}}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "demo.yaml")
	if err := os.WriteFile(path, []byte("version: 1\nsettings: {data: 'w.safetensors:a/b'}\nsteps: [expect: {scale: 2}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Load(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	if text, failures := transcript(t, newPlayer(t, s)); failures != 0 {
		t.Error(text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(strings.Replace(oneMoreBit, "data: gaussian, ", "", 1))
	f.Add(lesson)
	f.Add(strings.Replace(quiz, "data: uniform, ", "", 1))
	f.Add(strings.Replace(trial, "data: uniform, ", "", 1))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "data") || strings.Contains(text, "state") {
			t.Skip("it would open files")
		}
		if _, err := scenarios.Parse([]byte(text), "f", "", panels); err != nil && strings.ContainsAny(err.Error(), "\x1b\a") {
			t.Errorf("%q", err)
		}
	})
}

func TestRehearsalEndsWhereItCannotFollow(t *testing.T) {
	for _, steps := range []string{
		"[pin, set: {backend: cpu}, undo, unpin]",
		"[" + strings.Repeat("turn: size ++, ", 8) + "]", // to 2^34 values
	} {
		if _, err := scenarios.Parse([]byte("version: 1\nsteps: "+steps), "demo.yaml", "", nil); err != nil {
			t.Error(err)
		}
	}
}
