// Package cli is quantscope's command line.
//
// A command is one file with a constructor, and one line in [commands]. It
// takes its settings through [settingFlags], opens a lab with [app.openLab],
// prints results to app.stdout, and returns a [usageError] for a wrong call.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/cudabackend"
	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/cli/checkpointcmd"
	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/hook"
	"github.com/quantscope/quantscope/internal/cli/lmcmd"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/quant"
)

// commands are listed in the help in this order.
var commands = []func(*app) *cobra.Command{
	(*app).learnCommand,
	(*app).playCommand,
	(*app).quantizeCommand,
	(*app).observeCommand,
	hosted(checkpointcmd.Report),
	hosted(checkpointcmd.Diff),
	onModel(lmcmd.Eval),
	onModel(lmcmd.Plan),
	onModel(lmcmd.Export),
	hosted(hook.Command),
	(*app).benchCommand,
	(*app).doctorCommand,
	(*app).versionCommand,
	hosted(completion.Command),
}

func init() {
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = "" // a double click on Windows opens the lab
}

// The exit statuses.
const (
	exitOK = iota
	exitFailed
	exitWrongCall
	exitInterrupted = 130
)

// app is one run's surroundings.
type app struct {
	ctx context.Context // cancelled by Ctrl-C
	// finishing tells that the command holds a file or the screen, and is left to end by itself.
	finishing atomic.Bool

	stdin  io.Reader
	stdout *checkedWriter
	stderr io.Writer
	// openGPU returns the same device at each call. It lives until the process ends.
	openGPU  func() (*quant.Device, error)
	probeGPU func() (cudabackend.Report, error)
}

// Main runs the program with the process's arguments, and returns its exit status.
//
// Ctrl-C, SIGTERM or SIGHUP cancels the command, which has a moment to stop, or
// longer if it has a feed or a screen to finish. A second signal ends it at once.
func Main() int {
	hostmem.RestartIfLimited()
	hostmem.CollectEarly()
	// A closed pipe then fails a write, instead of killing a run that has a file to finish.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup, or in a script's background job
			signal.Notify(signals, s)
		}
	}
	a, done := newApp(os.Stdin, os.Stdout, os.Stderr), make(chan int, 1)
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	a.ctx = ctx
	go func() { done <- a.run(shell.Arguments()) }()
	status, caught := a.await(done, signals, cancel)
	atomicfile.Abandon()
	if status == exitInterrupted && caught != nil {
		// A shell leaves its loop or script only if the child dies of the signal.
		signal.Reset(caught)
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(caught) == nil {
			time.Sleep(time.Second)
		}
	}
	return status
}

// await returns the command's exit status, and the first signal, if one came.
func (a *app) await(done <-chan int, signals <-chan os.Signal, cancel func()) (status int, caught os.Signal) {
	var moment <-chan time.Time
	for {
		select {
		case status = <-done:
			return status, caught
		case s := <-signals:
			if caught == nil {
				caught, moment = s, time.After(300*time.Millisecond)
				cancel()
			} else if s != syscall.SIGHUP { // a terminal that closes may send two
				return exitInterrupted, caught
			}
		case <-moment:
			if !a.finishing.Load() {
				return exitInterrupted, caught
			}
		}
	}
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{
		ctx: context.Background(), stdin: stdin, stdout: &checkedWriter{to: stdout}, stderr: stderr,
		openGPU: sync.OnceValues(cudabackend.Open), probeGPU: cudabackend.Probe,
	}
}

func (a *app) run(args []string) int {
	root := a.rootCommand()
	root.SetArgs(joinSwitchValues(args))
	err := root.Execute()
	if err == nil {
		err = a.stdout.err
	}
	if err == nil || isClosedPipe(a.stdout.err) && errors.Is(err, a.stdout.err) {
		return exitOK
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	a.notef("%v", err)
	if errors.As(err, new(usageError)) || errors.As(err, new(*lab.UsageError)) {
		return exitWrongCall
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := a.labCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetHelpFunc(a.printHelp)
	root.SetHelpCommand(a.helpCommand())
	root.Version = version()
	root.SetVersionTemplate("quantscope {{.Version}}\n")
	root.Flags().Bool("version", false, "Prints the version.")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}

// notef tells the user something on stderr, in one harmless line.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, "quantscope:", safetext.Line(strings.TrimSpace(fmt.Sprintf(format, args...))))
}

// failedRun makes an error count as a failed run, even if it began as a usage error.
func failedRun(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return errors.New(err.Error())
}

// usageError is a call that is wrong in itself, as opposed to a failed run.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// checkedWriter keeps its first error, so that a command need not check each print.
type checkedWriter struct {
	to  io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		if n, err = w.to.Write(p); err != nil {
			w.err = fmt.Errorf("cannot write the results: %w", err)
		}
	}
	return n, w.err
}

func isClosedPipe(err error) bool {
	const brokenOnWindows, closingOnWindows = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, brokenOnWindows) || errors.Is(err, closingOnWindows))
}
