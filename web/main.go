//go:build js

// Web is the lab as WebAssembly, for the page in the folder page. build.sh builds both.
package main

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/course"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/view"
	"github.com/quantscope/quantscope/tui/worker"
	"github.com/quantscope/quantscope/web/link"
)

// screen takes the terminal until the user quits it. Screens stack, with a lab at the bottom.
type screen func() error

var (
	onCPU = lab.Assignment{Name: "backend", Value: "cpu"}
	// The Language view takes as many as keep two cores with vector loops live.
	oneWindow  = lab.Assignment{Name: "windows", Value: "1"}
	labOptions = lab.Options{Now: time.Now, OpenGPU: func() (*quant.Device, error) {
		return nil, errors.New("a browser cannot reach CUDA; install quantscope to use a GPU")
	}}
)

func main() {
	debug.SetGCPercent(400) // the collector has no thread of its own here
	hostmem.CollectEarly()
	worker.OnRecording = func(path string) { page.Call("hold", path) }
	first := screenFor(page.Get("fragment").String())
	go serve()
	if first != nil {
		report(first())
	}
	for {
		if err := newLab(lab.Assignment{Name: "bits", Value: "4"}); err != nil {
			tell("crash", err.Error())
			return
		}
		tell("note", "This is a fresh lab. To leave, close the tab.")
	}
}

func newLab(setting lab.Assignment) error {
	l, err := feature.All.Open(context.Background(), labOptions, onCPU, oneWindow, setting)
	if err != nil {
		return err
	}
	return runLab(l, link.Link{}, setting.Name == "bits")
}

func runLab(l *lab.Lab, at link.Link, welcome bool) error {
	defer enter(at)()
	newcomer := course.IsNewcomer()
	return tui.Run(l, screenOptions(tui.Options{
		Close: l.Close, Newcomer: newcomer, Welcome: newcomer && welcome,
		Course: func(terminal.Look, string) error { return study(new(course.Course), true) },
	}))
}

// study shows the course, from its list or from the lesson that c has chosen.
func study(c *course.Course, listFirst bool) error {
	if c.Lessons == nil {
		if err := c.Load(); err != nil {
			return err
		}
	}
	defer enter(link.Link{Kind: link.Course})()
	return c.Study(listFirst, func(s *scenarios.Scenario, show tui.Show) (bool, error) {
		return present(s, show, link.Link{Kind: link.Lesson, Value: s.Name})
	})
}

func present(s *scenarios.Scenario, show tui.Show, at link.Link) (goOn bool, err error) {
	if show.Player, err = scenarios.NewPlayer(context.Background(), s, labOptions, onCPU); err != nil {
		return false, err
	}
	defer enter(at)()
	return tui.Present(show, screenOptions(tui.Options{Close: show.Player.Close}))
}

func screenOptions(o tui.Options) tui.Options {
	o.Views = view.All
	return o
}
