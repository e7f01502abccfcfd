// Package reference writes the pages of docs/ that are made from the product's
// own tables. Its test fails if they are stale, and with -update rewrites them.
package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/panel"
)

// Files returns each generated file's contents, by its name in docs/.
func Files(views panel.Views) (map[string][]byte, error) {
	var p page
	p.text("# Reference\n\nMade from the program's own tables by `make docs`.")
	p.keys(views)
	p.settings()
	p.commands()
	p.views(views)
	p.metrics()
	p.sources()
	err := p.lessons()
	return map[string][]byte{
		"reference.md": []byte(p.String()), "glossary.md": glossaryPage(), "scenario.schema.json": scenarios.Schema(views.Panels),
	}, err
}

func glossaryPage() []byte {
	var p page
	p.text("# Glossary\n\nMade from `internal/glossary/glossary.yaml` by `make docs`.")
	for _, topic := range glossary.Topics() {
		p.text("## " + topic.Title)
		p.table("Term", "Meaning")
		for _, term := range topic.Terms {
			p.row(term.Name, term.Means)
		}
	}
	return []byte(p.String())
}

type page struct{ strings.Builder }

func (p *page) text(text string) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.WriteString(text + "\n")
}

func (p *page) table(columns ...string) {
	p.WriteString("\n")
	p.row(columns...)
	p.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

// escapes keeps text out of Markdown's tables and emphasis.
var escapes = strings.NewReplacer("|", `\|`, "*", `\*`)

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(p, "| %s ", escapes.Replace(cell))
	}
	p.WriteString("|\n")
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.TrimSpace(text) + "`"
}

func (p *page) keys(views panel.Views) {
	p.text("## Keys\n\n`?` shows these in the lab.")
	group := ""
	for _, key := range tui.Keys(views) {
		if key.Group != group {
			group = key.Group
			p.table(group, "Does")
		}
		p.row(code(key.Help().Key), key.Help().Desc)
	}
}

func (p *page) settings() {
	p.text("## Settings\n\nEach is a flag (`--bits 4`), a command in the lab (`:bits 4`) and a key in a scenario (`bits: 4`).")
	section := ""
	for _, s := range feature.All.Settings {
		if s.Section != section {
			section = s.Section
			p.table(section, "Values", "Default", "Meaning")
		}
		p.row(code(s.Name), s.Values(), code(s.Default), s.Help)
	}
}

func (p *page) commands() {
	p.text("## Commands\n\nType these after `:` in the lab. Each is also a scenario step.")
	p.table("Command", "Does")
	for _, verb := range feature.All.Verbs {
		arg := verb.Arg
		if verb.Kind == lab.Choice {
			arg = strings.Join(verb.Choices, "|")
		}
		if arg != "" && !verb.Required {
			arg = "[" + arg + "]"
		}
		if !verb.Internal {
			p.row(code(verb.Name+" "+arg), verb.Help)
		}
	}
	p.text("These belong to the app, and no scenario can use them.")
	p.table("Command", "Does")
	for _, command := range tui.Commands() {
		p.row(code(command.Name+" "+command.Arg), command.Help)
	}
}

func (p *page) views(views panel.Views) {
	p.text("## Views")
	p.table("View", "Shows", "Panels")
	for _, view := range slices.Concat(feature.All.Views, feature.All.Modes) {
		p.row(code(view.Name), view.Help, code(strings.Join(views.Named(view.Name).Panels, "`, `")))
	}
}

func (p *page) metrics() {
	p.text("## Metrics\n\nA scenario can expect these and quote them. Where there are several scales, the selected set is the one that holds the value at `index`.")
	p.table("Metric", "Meaning")
	var families []string
	for _, metric := range feature.All.Metrics {
		family, member, _ := strings.Cut(metric.Name, ".")
		switch {
		case member == "":
			p.row(code(metric.Name), metric.Help)
		case !slices.Contains(families, family):
			families = append(families, family)
			p.row(code(metric.Name)+", and so on", metric.Help)
		}
	}
}

func (p *page) sources() {
	p.text("## Built-in data")
	p.table("Source", "Is")
	for _, source := range dataset.Sources() {
		p.row(code(source.Name), source.Help)
	}
}

func (p *page) lessons() error {
	lessons, err := scenarios.Course()
	p.text("## Lessons")
	p.table("", "Lesson", "Title", "About")
	for _, lesson := range lessons {
		p.row(lesson.Number, code(lesson.Name), lesson.Title, lesson.Description)
	}
	return err
}
