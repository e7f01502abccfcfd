package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

func TestTheCourseIntroducesEachTermBeforeItsUse(t *testing.T) {
	lessons, err := Course()
	if err != nil {
		t.Fatal(err)
	}
	names, paths := lessonFiles()
	known := map[*glossary.Term]bool{}
	for _, lesson := range lessons {
		path := paths[slices.Index(names, lesson.Name)]
		data, _ := embedded.ReadFile(path)
		for _, use := range earlyUses(t, data, known) {
			t.Errorf("%s:%s comes before its meaning: explain it in a say and list it under terms, or use plainer words", path, use)
		}
	}
}

// earlyUses returns the first use of each term that a lesson has not introduced by then, and adds its terms to known.
func earlyUses(t *testing.T, data []byte, known map[*glossary.Term]bool) (uses []string) {
	t.Helper()
	p, s := read(data, "lesson", nil)
	if p.Count() > 0 {
		t.Fatal(&p.Mistakes)
	}
	var visit func(n *yaml.Node)
	visit = func(n *yaml.Node) {
		n = yamldoc.Resolved(n)
		for _, term := range termsIn(n.Value) {
			if !known[term] && !term.Assumed {
				known[term], uses = true, append(uses, fmt.Sprintf("%d: %s", n.Line, term.Name))
			}
		}
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode || i%2 == 1 && !slices.Contains(notProse, n.Content[i-1].Value) {
				visit(child)
			}
		}
	}
	top := map[string]*yaml.Node{}
	for _, e := range p.Entries(p.Document("lesson", string(data)), "", nil) {
		top[e.Name] = e.Value
	}
	for i, n := range yamldoc.Items(top["steps"]) {
		for _, term := range s.Steps[i].Terms {
			known[term] = true
		}
		if slices.Contains([]string{"say", "ask", "challenge"}, s.Steps[i].Key) {
			visit(n)
		}
	}
	for _, name := range []string{"title", "description"} { // they may name what the lesson is about to teach
		if top[name] != nil {
			visit(top[name])
		}
	}
	return uses
}

// notProse are the keys within a question or a challenge that hold the lab's names, not sentences.
var notProse = []string{"goal", "allow", "solution", "then", "metric"}

const lessonOfTerms = `version: 1
title: The scale and the observer
terms: [scales, SQNR]
steps:
  - say: mlp.up.weight has {sqnr-db}, and {clipped}.
  - challenge:
      task: Turn the scale.
      goal: {mse: {max: 1}}
      allow: [qmin]
      hints: [Try nvfp4.]
      solution: [set: {qmin: 0}]
  - say: SQNR says how well a scale does.
  - set: {bits: 4}
  - say: That SQNR is lower.
`

func TestEarlyUsesAreFound(t *testing.T) {
	known := map[*glossary.Term]bool{}
	got, want := earlyUses(t, []byte(lessonOfTerms), known), []string{"5: dB", "7: scale", "10: nvfp4", "2: observer"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := earlyUses(t, []byte("version: 1\nsteps: [say: The SQNR of a grid.]"), known); !slices.Equal(got, []string{"2: grid"}) {
		t.Errorf("the next lesson has %q", got)
	}
}

func TestATermIsIntroducedAtItsFirstSay(t *testing.T) {
	s, err := Parse([]byte(lessonOfTerms), "lesson", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPlayer(t.Context(), s, lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for stop, want := range [][]*glossary.Term{nil, nil, {glossary.Lookup("SQNR"), glossary.Lookup("scale")}, nil} {
		if err := p.Jump(t.Context(), stop); err != nil || !slices.Equal(p.Status().Terms, want) {
			t.Errorf("stop %d introduces %v, want %v; %v", stop, p.Status().Terms, want, err)
		}
	}
}

func TestMistakesInTerms(t *testing.T) {
	for terms, want := range map[string]string{"[SQRN]": "did you mean SQNR?", "[grid, dB]": "no say mentions dB", "{a: b}": "a term takes one value"} {
		_, err := Parse([]byte("version: 1\nterms: "+terms+"\nsteps: [say: A grid.]"), "lesson", "", nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", terms, err, want)
		}
	}
}
