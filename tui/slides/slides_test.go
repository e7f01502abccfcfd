package slides

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/view"
)

func deckOf(ctx context.Context, t *testing.T, steps string) (*Deck, error) {
	t.Helper()
	s, err := scenarios.Parse([]byte("version: 1\ntitle: </title><img src=x>\nsettings: {size: 1024, bits: 4}\nsteps:\n"+steps), "talk.yaml", ".", nil)
	if err != nil {
		t.Fatal(err)
	}
	player, err := scenarios.NewPlayer(t.Context(), s, lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	return Make(ctx, s, player, Options{Views: view.All, Width: 100, Height: 30})
}

// pageOf returns the page as a browser reads it.
func pageOf(t *testing.T, steps string) *html.Node {
	t.Helper()
	deck, err := deckOf(t.Context(), t, steps)
	var out strings.Builder
	if err == nil {
		err = deck.Write(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func all(n *html.Node, tag string) (found []*html.Node) {
	for each := range n.Descendants() {
		if each.Type == html.ElementNode && each.Data == tag {
			found = append(found, each)
		}
	}
	return found
}

// text returns what n says outside the skipped elements.
func text(n *html.Node, skip ...string) string {
	if n.Type == html.TextNode {
		return n.Data
	}
	var parts []string
	for child := range n.ChildNodes() {
		if child.Type != html.ElementNode || !slices.Contains(skip, child.Data) {
			parts = append(parts, text(child, skip...))
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func TestASlideAStopWithAnswersAndNotesOutOfSight(t *testing.T) {
	slides := all(pageOf(t, `
  - say: There are {levels} levels.
    notes: Go slowly.
  - ask: {question: 'One more bit?', choices: [Adds one, Doubles them], answer: 2, why: Each bit is a factor.}
  - ask: {question: 'How many at five bits?', metric: levels}
  - set: {bits: 5}
  - challenge:
      task: Get 64 levels.
      goal: {levels: 64}
      hints: [Turn bits.]
      solution: [set: {bits: 6}]
`), "section")
	want := []struct{ seen, hidden, picture string }{
		{"1/4 There are 16 levels.", "Go slowly.", "bits 4"},
		{"2/4 Question One more bit? Adds one Doubles them", "Answer 2. Doubles them · Each bit is a factor.", "bits 4"},
		{"3/4 Question How many at five bits?", "Answer 32", "bits 4"},
		{"4/4 Challenge Get 64 levels. Goal: levels 64", "Hint Turn bits. Solution bits 6 · Result: levels 64.", "bits 5"},
	}
	if len(slides) != len(want) {
		t.Fatalf("%d slides, want %d", len(slides), len(want))
	}
	for i, slide := range slides {
		if got := text(slide, "details", "aside", "figure"); got != want[i].seen {
			t.Errorf("slide %d shows %q, want %q", i+1, got, want[i].seen)
		}
		if got := text(slide, "figure"); got != want[i].seen+" "+want[i].hidden {
			t.Errorf("slide %d holds %q, want it to end in %q", i+1, got, want[i].hidden)
		}
		if got := text(all(slide, "svg")[0]); !strings.Contains(got, want[i].picture) {
			t.Errorf("slide %d has no %q in its picture: %s", i+1, want[i].picture, got)
		}
	}
	if got := text(all(slides[3], "svg")[1]); !strings.Contains(got, "bits 6") {
		t.Errorf("the solution's picture is %s", got)
	}
}

func TestTextStaysTextAndNothingIsFetched(t *testing.T) {
	const markup = `</p></svg></script><img src=x onerror=alert(1)>`
	root := pageOf(t, "  - say: '"+markup+"'\n    notes: '"+markup+"'\n  - ask: {question: 'Which?', choices: ['"+markup+"', b], answer: 1}\n")
	if len(all(root, "img")) != 0 || len(all(root, "script")) != 1 || strings.Count(text(root), markup) != 4 {
		t.Errorf("markup in the scenario did not stay text:\n%s", text(root, "svg", "script", "style"))
	}
	for n := range root.Descendants() {
		for _, a := range n.Attr {
			if a.Key == "src" || a.Key == "href" || a.Key == "open" {
				t.Errorf("%s has %s=%q", n.Data, a.Key, a.Val)
			}
		}
	}
}

func TestAModelsTextStaysText(t *testing.T) {
	root := pageOf(t, `  - set: {view: language, windows: 1, prompt: "</svg><img>&lt;"}`+"\n  - say: Look.\n")
	if picture := text(all(root, "svg")[0]); len(all(root, "img")) != 0 || !strings.Contains(picture, "</svg><img>&lt;") {
		t.Errorf("the prompt did not stay text:\n%s", picture)
	}
}

func TestANumberStaysBesideItsUnit(t *testing.T) {
	said := all(pageOf(t, "  - say: 5 % of 2 kB at 3 dB in 4 steps.\n"), "p")[0].FirstChild.Data
	if want := "5\u00a0% of 2\u00a0kB at 3\u00a0dB in 4 steps."; said != want {
		t.Errorf("got %q, want %q", said, want)
	}
}

func TestFailuresAreShownAndCounted(t *testing.T) {
	deck, err := deckOf(t.Context(), t, `
  - say: Hello.
  - expect: {levels: 17}
  - challenge: {task: Get 64., goal: {levels: 64}, solution: [set: {bits: 5}]}
`)
	if err != nil || len(deck.Failed) != 2 || len(deck.Slides[0].Failed) != 1 || len(deck.Slides[1].Failed) != 1 {
		t.Errorf("got %+v, %v", deck.Failed, err)
	}
}

func TestTooManyStopsAndAStopAreErrors(t *testing.T) {
	if _, err := deckOf(t.Context(), t, strings.Repeat("  - say: On.\n", maxSlides+1)); err == nil || !strings.Contains(err.Error(), "501 stops") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := deckOf(ctx, t, "  - say: On.\n"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
