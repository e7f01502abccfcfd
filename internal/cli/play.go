package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/paths"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/slides"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/view"
)

type playRun struct {
	*app
	settings                 *settingFlags
	headless, json, autoplay bool
	notes, projector         bool
	look                     terminal.Look
	cast, slides             string
	cols, rows               int
	speed                    float64
}

func (a *app) playCommand() *cobra.Command {
	r := &playRun{app: a}
	cmd := &cobra.Command{
		Use:   "play SCENARIO",
		Short: "Present a scenario, or replay it without a screen",
		Long: "Plays a scenario: a YAML file, a lesson's name, or tour. Space goes on and backspace goes back. " +
			"The knobs stay live, and the script resumes exactly. Without a screen time is virtual, " +
			"the backend is cpu unless one is given, and a failed expectation makes the exit status 1.",
		Example: `quantscope play tour                        # three minutes that run by themselves
quantscope play demo.yaml                   # present it
quantscope play clipping --projector        # large charts, and a clicker's keys
quantscope play clipping --slides clipping.html
quantscope play demo.yaml --headless        # check it, and print a transcript
quantscope play tour --cast tour.cast       # for asciinema`,
		ValidArgsFunction: completion.Scenario,
		RunE:              r.run,
	}
	cmd.Flags().BoolVar(&r.headless, "headless", false, "Prints a transcript, with no screen and no waiting.")
	cmd.Flags().BoolVar(&r.json, "json", false, "Prints one line of JSON a step instead.")
	cmd.Flags().BoolVar(&r.notes, "notes", false, "Prints a transcript with the speaker's notes.")
	paths.AddFlag(cmd, &r.cast, "cast", "Writes the screens as an asciicast v2.")
	paths.AddFlag(cmd, &r.slides, "slides", "Writes slides and a handout, as one HTML page.")
	cmd.Flags().BoolVar(&r.projector, "projector", false, "Starts in presenter mode: large charts, and a clicker's keys.")
	cmd.Flags().IntVar(&r.cols, "cols", 100, "Makes the cast or the slides `N` columns wide; 100 if left out.")
	cmd.Flags().IntVar(&r.rows, "rows", 30, "Makes the cast or the slides `N` rows tall; 30 if left out.")
	cmd.Flags().BoolVar(&r.autoplay, "autoplay", false, "Moves on by itself, as the tour does.")
	cmd.Flags().Float64Var(&r.speed, "speed", 1, "Plays `X` times as fast, on screen or in a cast.")
	addLookFlags(cmd, &r.look)
	r.settings = addSettingFlags(cmd, isBackend)
	return cmd
}

func isBackend(s lab.Setting) bool { return s.Name == "backend" }

func (r *playRun) run(cmd *cobra.Command, args []string) error {
	if err := r.checkCall(cmd, args); err != nil {
		return err
	}
	r.headless = r.headless || r.notes
	s, err := r.loadScenario(args[0])
	if err != nil {
		return err
	}
	inputs := append(paths.Of(s.Data()...), s.Files()...)
	if err := cmp.Or(paths.CheckOutput("cast", r.cast, inputs), paths.CheckOutput("slides", r.slides, inputs, ".html", ".htm")); err != nil {
		return err
	}
	if r.cast != "" {
		err = r.offScreen(s, r.writeCast)
	}
	if r.slides != "" && err == nil {
		err = r.offScreen(s, r.writeSlides)
	}
	if err != nil || r.cast+r.slides != "" && !r.headless && !r.json {
		return err
	}
	if r.headless || r.json {
		return r.offScreen(s, r.playHeadless)
	}
	if !r.hasScreen() {
		return usageErrorf("presenting needs a terminal; for a transcript, run: quantscope play %s --headless", shell.Word(args[0]))
	}
	if !cmd.Flags().Changed("autoplay") {
		r.autoplay = s.Name == scenarios.Tour && s.Dir == ""
	}
	_, err = r.present(s, r.settings, tui.Show{Autoplay: r.autoplay, Speed: r.speed, Projector: r.projector}, r.look)
	return err
}

func (r *playRun) checkCall(cmd *cobra.Command, args []string) error {
	const mostCols, mostRows = 500, 200
	switch {
	case len(args) != 1:
		return usageErrorf("play takes one SCENARIO: a file, a lesson's name or tour, as in: quantscope play tour")
	case !(r.speed >= 0.1 && r.speed <= 100):
		return usageErrorf("--speed takes 0.1 to 100, not %g", r.speed)
	case r.cast != "" && paths.Same(r.cast, r.slides):
		return usageErrorf("--cast and --slides need a file each")
	case r.cast+r.slides == "" && (cmd.Flags().Changed("cols") || cmd.Flags().Changed("rows")):
		return usageErrorf("--cols and --rows give the size of a cast or of slides, so they need --cast FILE or --slides FILE")
	case r.cols < screen.MinWidth || r.cols > mostCols:
		return usageErrorf("--cols takes %d to %d, not %d", screen.MinWidth, mostCols, r.cols)
	case r.rows < screen.MinHeight || r.rows > mostRows:
		return usageErrorf("--rows takes %d to %d, not %d", screen.MinHeight, mostRows, r.rows)
	}
	return nil
}

// loadScenario prefers a file to a lesson of the same name. It prints a file's mistakes.
func (a *app) loadScenario(name string) (*scenarios.Scenario, error) {
	info, err := os.Stat(name)
	if missing := errors.Is(err, fs.ErrNotExist); missing || err == nil && info.IsDir() {
		s, err := scenarios.Embedded(name)
		switch {
		case err == nil:
			return s, nil
		case !missing:
			return nil, fmt.Errorf("%s is a folder, not a scenario", name)
		case strings.ContainsAny(name, `./\`):
			return nil, fmt.Errorf("there is no file %s", name)
		}
		return nil, usageErrorf("there is no such file, and %v", err)
	}
	s, err := scenarios.Load(name, view.All.Panels)
	if mistakes, ok := errors.AsType[*yamldoc.Mistakes](err); ok {
		fmt.Fprintln(a.stderr, mistakes)
		return nil, fmt.Errorf("%s has mistakes, so nothing was played", name)
	}
	return s, err
}

// offScreen plays with no clock, and on the CPU unless the call names a backend.
func (r *playRun) offScreen(s *scenarios.Scenario, play func(*scenarios.Scenario, *scenarios.Player) error) error {
	backend, named := r.settings.lookUp("backend")
	if !named {
		backend = "cpu"
	}
	player, err := scenarios.NewPlayer(r.ctx, s, lab.Options{OpenGPU: r.openGPU, KeepBackend: true}, lab.Assignment{Name: "backend", Value: backend})
	if err != nil {
		return err
	}
	defer player.Close()
	return play(s, player)
}

func (r *playRun) writeCast(s *scenarios.Scenario, player *scenarios.Player) error {
	var film tui.Film
	r.finishing.Store(true)
	defer r.finishing.Store(false)
	err := atomicfile.Write(r.cast, func(w io.Writer) (err error) {
		film, err = tui.Cast(r.ctx, w, tui.Show{Player: player, Speed: r.speed, Projector: r.projector}, tui.Options{Look: r.look, Views: view.All}, r.cols, r.rows)
		return err
	})
	if err != nil {
		return err
	}
	r.notef("wrote %s, which lasts %s", r.cast, numfmt.Duration(film.Length))
	return r.reportFailed(s, film.Failed, "the cast shows")
}

func (r *playRun) writeSlides(s *scenarios.Scenario, player *scenarios.Player) error {
	deck, err := slides.Make(r.ctx, s, player, slides.Options{Look: r.look, Views: view.All, Width: r.cols, Height: r.rows})
	if err != nil {
		return err
	}
	r.finishing.Store(true)
	defer r.finishing.Store(false)
	if err := atomicfile.Write(r.slides, deck.Write); err != nil {
		return err
	}
	r.notef("wrote %s; open it in a browser, where ? lists the keys", r.slides)
	return r.reportFailed(s, deck.Failed, "the slides show")
}

func (r *playRun) reportFailed(s *scenarios.Scenario, failed []measure.Verdict, subject string) error {
	if len(failed) == 0 || r.headless || r.json {
		return nil // a transcript reports the failures itself
	}
	r.noteFailures(s, failed)
	return errors.New(subject + " failed expectations")
}

// present plays on the screen, and reports whether the user went on from a lesson's end.
func (a *app) present(s *scenarios.Scenario, flags *settingFlags, show tui.Show, look terminal.Look) (goOn bool, err error) {
	if show.Player, err = scenarios.NewPlayer(a.ctx, s, lab.Options{OpenGPU: a.openGPU, DeferGPU: true, Now: time.Now}, flags.given...); err != nil {
		return false, err
	}
	return tui.Present(show, a.screenOptions(tui.Options{Look: look, Close: show.Player.Close}))
}
