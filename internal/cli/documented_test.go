package cli

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// A documented command is an indented line, or code in a sentence or a table.
var (
	documentedCommand = regexp.MustCompile("(?m)(?:^ +|`)quantscope ((?:[^`#\n]|\\b#)+)")
	placeholder       = regexp.MustCompile(`\b(DATA|FILE|LESSON|SCENARIO|SHELL|PIPE)\b|\[settings\]|^-$| - |acts|> |^bench|hf://`)
)

// layOutExamples makes the files that the docs speak of, in a new working directory.
func layOutExamples(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	values := make([]float32, 4*8*16)
	for i := range values {
		values[i] = float32(math.Sin(float64(i)))
	}
	model := []tensorfile.Array{{Name: "conv1.weight", Shape: []int{4, 8, 16}, Data: values}, {Name: "conv1.bias", Shape: []int{4}, Data: values[:4]}}
	for _, err := range []error{
		os.Mkdir("Llama-3.2-1B", 0o700),
		tensorfile.Save("Llama-3.2-1B/model.safetensors", model),
		tensorfile.Save("model.safetensors", model),
		tensorfile.Save("activations.npy", model),
		os.WriteFile("weights.csv", []byte("0.5,1.5\n-2.5,3.25\n"), 0o600),
		os.WriteFile("demo.yaml", []byte("version: 1\nsteps: [stream: 1]\n"), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// documented returns the arguments of the commands in the docs.
func documented(t *testing.T) (lines []string) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range documentedCommand.FindAllStringSubmatch(string(text), -1) {
			lines = append(lines, strings.TrimSpace(match[1]))
		}
	}
	if len(lines) < 20 {
		t.Fatalf("only %d commands were found", len(lines))
	}
	return lines
}

func TestDocumentedCommandsRun(t *testing.T) {
	lines := slices.DeleteFunc(documented(t), placeholder.MatchString)
	layOutExamples(t)
	newHub(t) // so that no example can reach the network
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, line := range lines {
		var stdout, stderr bytes.Buffer
		status := runWithoutGPU(strings.NewReader(""), &stdout, &stderr, strings.Fields(line)...)
		// A command for the screen has been parsed by the time it asks for one.
		if status != exitOK && !strings.Contains(stderr.String(), "needs a terminal") {
			t.Errorf("quantscope %s: exit status %d: %s", line, status, &stderr)
		}
	}
}

func TestExamplesPasteIntoEveryShell(t *testing.T) {
	lines := documented(t)
	root := newApp(nil, nil, nil).rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		if cmd.Name() != "completion" { // each of its examples is for one shell
			lines = append(lines, strings.Split(cmd.Example, "\n")...)
		}
	}
	words, syntax := regexp.MustCompile(`"[^"]*"|\S+`), regexp.MustCompile(`^([|>]|\[\w+\]|--[\w-]+=\w+)$`)
	for _, line := range lines {
		// The program drops a comment that cmd.exe passes on, but cmd.exe reads it first.
		command, comment, _ := strings.Cut(line, " # ")
		if strings.ContainsAny(comment, "&|<>") {
			t.Errorf("cmd.exe would act on the comment in: %s", line)
		}
		for _, word := range words.FindAllString(command, -1) {
			text := strings.Trim(word, `"`)
			if want := shell.Word(text); !syntax.MatchString(word) && (word != want || strings.HasPrefix(want, "'")) {
				t.Errorf("not every shell reads %s in: %s", word, line)
			}
		}
	}
}
