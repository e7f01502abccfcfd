// Package explain answers `help WORD`, in the lab and on the command line, from
// the glossary and the lab's tables.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Entry is one meaning of a word. The entries of a group stand together.
type Entry struct{ Group, Name, Text string }

// Terms returns glossary terms as a group.
func Terms(group string, terms []*glossary.Term) (entries []Entry) {
	for _, term := range terms {
		entries = append(entries, Entry{group, term.Name, term.Means})
	}
	return entries
}

// Glossary returns every term, by topic.
func Glossary() (entries []Entry) {
	for _, topic := range glossary.Topics() {
		entries = append(entries, Terms(topic.Title, topic.Terms)...)
	}
	return entries
}

// Setting says what a setting does, what it takes, and its default.
func Setting(s lab.Setting) string {
	var facts []string
	switch {
	case s.Kind == lab.Switch && s.Default == "false", s.Name == "data":
	case s.Kind == lab.Switch:
		facts = []string{"default " + s.Default, "false turns it off"}
	case s.Kind == lab.Choice, s.Kind != lab.Text && s.Max <= 100 && s.Min >= -100:
		facts = append(facts, s.Values())
		fallthrough
	case s.Default != "":
		facts = append(facts, "default "+s.Default)
	}
	if facts == nil {
		return s.Help
	}
	return s.Help + " [" + strings.Join(facts, "; ") + "]"
}

// Settings returns every setting, by section.
func Settings() (entries []Entry) {
	for _, s := range feature.All.Settings {
		entries = append(entries, Entry{s.Section, s.Name, Setting(s)})
	}
	return entries
}

// tables are the lab's own names.
func tables() (entries []Entry) {
	for _, s := range feature.All.Settings {
		entries = append(entries, Entry{"Setting", s.Name, Setting(s)})
	}
	for _, v := range feature.All.Verbs {
		if !v.Internal {
			entries = append(entries, Entry{"Command in the lab", v.Name, v.Help})
		}
	}
	for _, m := range feature.All.Metrics {
		entries = append(entries, Entry{"Metric", m.Name, m.Help})
	}
	return entries
}

// Words returns what can be explained, for completion.
func Words(more ...Entry) (words []string) {
	for _, e := range slices.Concat(Glossary(), tables(), more) {
		if !slices.Contains(words, e.Name) {
			words = append(words, e.Name)
		}
	}
	return words
}

// Word returns each meaning of a word: as a term, a setting, a command, a
// metric, or one of more. A metric is also found by its label on screen.
func Word(word string, more ...Entry) (found []Entry, err error) {
	if term := glossary.Lookup(word); term != nil {
		found = []Entry{{"Term", term.Name, term.Means}}
	}
	name := strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(strings.TrimLeft(word, "-:")))
	for _, e := range append(tables(), more...) {
		if e.Name == name {
			found = append(found, e)
		}
	}
	for _, m := range feature.All.Metrics {
		if strings.EqualFold(m.Label, word) && !slices.ContainsFunc(found, func(e Entry) bool { return e.Group == "Term" || e.Name == m.Name }) {
			found = append(found, Entry{"Metric", m.Name, m.Help})
		}
	}
	if found != nil {
		return found, nil
	}
	advice := "help glossary lists the terms"
	if near := safetext.Suggest(word, append(Words(more...), glossary.Spellings()...)); near != "" {
		advice = fmt.Sprintf("did you mean %s?", near)
	}
	return nil, lab.UsageErrorf("there is no help on %s; %s", safetext.Quoted(word), advice)
}
