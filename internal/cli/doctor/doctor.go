// Package doctor checks the CPU, the GPU and the terminal, and says what to do about them.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"golang.org/x/sys/cpu"

	"github.com/quantscope/quantscope/cudabackend"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
)

// finding is one line of doctor's report, and what to do about it.
type finding struct {
	status                 health
	subject, found, advice string
}

type health int

// A machine without a GPU or a terminal is noted. Only a device that fails its check is broken.
const (
	fine health = iota
	noted
	broken
)

func (h health) String() string { return [...]string{"ok", "note", "FAIL"}[h] }

// Machine is what is examined.
type Machine struct {
	ProbeGPU      func() (cudabackend.Report, error)
	OpenGPU       func() (*quant.Device, error)
	Terminal      io.Writer // standard output, whatever it is
	Width, Height int
}

// Report prints the findings in so many columns. It fails only if a device that is there does not work.
func (m Machine) Report(w io.Writer, columns int) error {
	const indent = 17
	width, failed := max(min(columns, 100), 50)-indent, false
	for _, examine := range []func() []finding{examineCPU, m.examineGPU, m.examineTerminal} {
		for _, f := range examine() {
			text := canvas.WrapText(width, safetext.Line(f.found)) + "\n" + canvas.WrapText(width, safetext.Line(f.advice))
			fmt.Fprint(w, output.Columns(0, -6, -11, output.Left).Row(f.status.String(), f.subject, strings.TrimSpace(text)))
			failed = failed || f.status == broken
		}
	}
	if failed {
		return errors.New("a device failed its check")
	}
	return nil
}

func examineCPU() []finding {
	var features []string
	for name, present := range map[string]bool{
		"SSE4.1": cpu.X86.HasSSE41, "AVX2": cpu.X86.HasAVX2, "AVX-512": cpu.X86.HasAVX512F, "FMA": cpu.X86.HasFMA,
		"NEON": cpu.ARM64.HasASIMD, "SVE": cpu.ARM64.HasSVE,
	} {
		if present {
			features = append(features, name)
		}
	}
	slices.Sort(features)
	found := fmt.Sprintf("%s, %d threads; vector features: %s", runtime.GOARCH, runtime.GOMAXPROCS(0), cmp.Or(strings.Join(features, ", "), "none found"))
	return []finding{{fine, "CPU", found, ""}, examineKernels(quant.CPU())}
}

func (m Machine) examineGPU() []finding {
	report, err := m.ProbeGPU()
	var findings []finding
	if report.Driver != "" {
		driver := finding{fine, "driver", fmt.Sprintf("CUDA %s, through %s", report.Driver, report.Binding), ""}
		if errors.Is(err, cudabackend.ErrNoDriver) || errors.Is(err, cudabackend.ErrDriverTooOld) {
			driver.status = noted
		}
		findings = append(findings, driver)
	}
	for _, gpu := range report.GPUs {
		found := fmt.Sprintf("%s, %s, compute capability %d.%d", gpu.Name, numfmt.Bytes(gpu.Memory), gpu.ComputeMajor, gpu.ComputeMinor)
		findings = append(findings, finding{fine, "GPU", found, ""})
	}
	if err != nil {
		return append(findings, finding{noted, "GPU", err.Error(), "Everything runs on the CPU, with the same results."})
	}
	gpu, err := m.OpenGPU()
	if err != nil {
		return append(findings, finding{broken, "GPU", err.Error(), "See with nvidia-smi whether another process holds the GPU or its memory, or use --backend cpu."})
	}
	return append(findings, examineKernels(gpu))
}

func examineKernels(d *quant.Device) finding {
	if err := checkKernels(d); err != nil {
		return finding{broken, "kernels", fmt.Sprintf("on %v: %v", d, err), "Do not trust this device's results; --backend picks the other."}
	}
	return finding{fine, "kernels", fmt.Sprintf("on %v, a test tensor is observed and quantized correctly", d), ""}
}

// checkKernels runs a lab whose answer is known: -1 … 2 on the codes 0 … 3 has
// the scale 1, and halves round to even.
func checkKernels(d *quant.Device) error {
	options := lab.Options{KeepBackend: true, OpenGPU: func() (*quant.Device, error) { return d, nil }}
	l, err := feature.All.Open(context.Background(), options,
		lab.Assignment{Name: "data", Value: "[-1, -0.75, 0.5, 0.75, 1.5, 2]"},
		lab.Assignment{Name: "bits", Value: "2"}, lab.Assignment{Name: "backend", Value: d.Backend()})
	if err != nil {
		return err
	}
	defer l.Close()
	result, err := tensor.Export(context.Background(), l, nil)
	if want := []float32{-1, -1, 0, 1, 2, 2}; err == nil && !slices.Equal(result.Output, want) {
		err = fmt.Errorf("the output is %v, not %v", result.Output, want)
	}
	return err
}

func (m Machine) examineTerminal() []finding {
	width, height := m.Width, m.Height
	if !output.IsTerminal(m.Terminal) {
		return []finding{{noted, "terminal", "the output is not a terminal", "The lab needs one; the other commands do not."}}
	}
	name := cmp.Or(os.Getenv("TERM"), "unnamed")
	size := finding{fine, "terminal", fmt.Sprintf("%s, %d columns by %d rows", name, width, height), ""}
	if name == "dumb" {
		size.status, size.advice = noted, "The lab cannot draw here. Use quantize --plot, or another terminal."
	} else if width < 80 || height < 24 {
		size.status, size.advice = noted, "Make it at least 80 by 24 for the lab."
	}
	profile := colorprofile.Detect(m.Terminal, os.Environ())
	colour := finding{fine, "colour", profile.String(), ""}
	if profile < colorprofile.ANSI256 {
		colour.status, colour.advice = noted, "Everything can be read so. For full colour unset NO_COLOR, and set TERM=xterm-256color."
	}
	return []finding{size, colour, examineLocale()}
}

func examineLocale() finding {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"))
	if runtime.GOOS == "windows" || strings.Contains(strings.ReplaceAll(strings.ToLower(locale), "-", ""), "utf8") {
		return finding{fine, "glyphs", "▁▃▅█ ⡠⠔⠊⠉ ╭─╮", "If those are not bars, a dotted curve and a corner, use --ascii."}
	}
	return finding{noted, "glyphs", "the locale is not UTF-8", "If the charts look garbled, set LANG=C.UTF-8 or use --ascii."}
}
