//go:build js

package main

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"syscall/js"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/record"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/course"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/view"
	"github.com/quantscope/quantscope/tui/worker"
	"github.com/quantscope/quantscope/web/link"
)

// page is the object of that name in page/worker.js.
var page = js.Global().Get("page")

// tell calls one of the handlers in page/page.js.
func tell(what string, value any) { page.Call("tell", what, value) }

func report(err error) {
	if err != nil {
		tell("error", err.Error())
	}
}

// place is what is on screen. One thread runs everything, so it needs no lock.
var place link.Link

// enter keeps the page's address at what is on screen, so that a reload returns there.
func enter(at link.Link) (leave func()) {
	move := func(to link.Link) {
		place = to
		if to == (link.Link{Kind: link.Scenario}) { // a dropped one
			to = link.Link{}
		}
		fragment, _ := to.Fragment() // it came from one
		tell("address", fragment)
	}
	before := place
	move(at)
	return func() { move(before) }
}

// serve takes what the page asks for.
func serve() {
	requests := map[string]func(string){
		"resize": func(string) { terminal.Send(terminal.Size()) },
		"visit":  func(fragment string) { stack(screenFor(fragment)) },
		"open":   openFile,
		"link":   func(string) { makeLink() },
	}
	page.Call("serve", js.FuncOf(func(_ js.Value, args []js.Value) any {
		go requests[args[0].String()](args[1].String())
		return nil
	}))
}

// stack shows a screen over the present one, which is as it was afterwards.
func stack(s screen) {
	if s != nil {
		terminal.Send(terminal.Lend(func() error { report(s()); return nil }, nil)())
	}
}

// screenFor returns nil for a link to the lab, or for one that it has reported as bad.
func screenFor(fragment string) screen {
	to, err := link.Parse(fragment)
	var s *scenarios.Scenario
	switch {
	case err != nil:
	case to.Kind == link.Lab:
		return nil
	case to.Kind == link.Play:
		s, err = scenarios.Embedded(to.Value)
	case to.Kind == link.Scenario || to.Kind == link.Moment:
		tell("busy", "Checking the link…")
		defer tell("busy", "")
		s, err = scenarios.Parse([]byte(to.Value), "link", ".", view.All.Panels)
		if err == nil && to.Kind == link.Moment {
			var l *lab.Lab
			if l, err = replay(s); err == nil {
				return func() error { return runLab(l, to, false) }
			}
		}
	default:
		c := new(course.Course)
		if err = c.Load(); err == nil && to.Kind == link.Lesson {
			err = c.Choose(to.Value)
		}
		if err == nil {
			return func() error { return study(c, to.Kind == link.Course) }
		}
	}
	if err != nil {
		report(fmt.Errorf("this link cannot be opened:\n%w", err))
		return nil
	}
	return play(s, to)
}

// replay returns the lab as a scenario leaves it.
func replay(s *scenarios.Scenario) (*lab.Lab, error) {
	shown := -1
	ctx := job.WithProgress(context.Background(), func(done, total int) {
		if percent := 100 * done / max(total, 1); percent != shown {
			shown = percent
			tell("busy", fmt.Sprintf("Going to the link's moment: %d %%", percent))
		}
	})
	player, err := scenarios.NewPlayer(ctx, s, labOptions, onCPU)
	if err != nil {
		return nil, err
	}
	if err := player.Jump(ctx, math.MaxInt); err != nil {
		player.Close()
		return nil, err
	}
	return player.Lab(), nil
}

func play(s *scenarios.Scenario, at link.Link) screen {
	return func() error {
		_, err := present(s, tui.Show{Autoplay: at == link.Link{Kind: link.Play, Value: scenarios.Tour}}, at)
		return err
	}
}

// openFile opens a file or a folder that was dropped.
func openFile(name string) {
	name = strings.TrimPrefix(name, "/")
	switch {
	case slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
		tell("busy", "Checking "+name+"…")
		s, err := scenarios.Load(name, view.All.Panels)
		if tell("busy", ""); err != nil {
			report(err)
			return
		}
		stack(play(s, link.Link{Kind: link.Scenario}))
	case place.Kind == link.Lab || place.Kind == link.Moment: // as in a terminal, so that an open prompt takes the name
		terminal.Send(tea.PasteMsg{Content: "./" + name})
	default:
		stack(func() error { return newLab(lab.Assignment{Name: "data", Value: "./" + name}) })
	}
}

// makeLink answers with a link to the present moment, or in the list of lessons with one to that.
func makeLink() {
	answer := func(to link.Link) error {
		fragment, err := to.Fragment()
		if err == nil {
			tell("link", fragment)
		}
		return err
	}
	if place.Kind == link.Course {
		report(answer(place))
		return
	}
	terminal.Send(&worker.Task{Run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		if file := fileIn(l.Trail()); file != "" {
			return nil, fmt.Errorf("a link cannot carry %s; M saves this moment as a scenario, to send with that file", safetext.Line(path.Base(file)))
		}
		text, err := record.Moment(l, "A shared moment")
		if err != nil {
			return nil, err
		}
		return nil, answer(link.Link{Kind: link.Moment, Value: string(text)})
	}})
}

// fileIn returns a file that a replay of the trail would read, if there is one.
func fileIn(trail lab.Trail) string {
	for _, a := range append([]lab.Action{{Set: trail.Settings}}, trail.Actions...) {
		if a.Verb == tensor.LoadState {
			return a.Arg
		}
		for _, set := range a.Set {
			if feature.All.NamesData(set) && !dataset.IsBuiltIn(set.Value) && !dataset.IsLiteral(set.Value) {
				return set.Value
			}
		}
	}
	return trail.StateFile
}
