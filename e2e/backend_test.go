//go:build unix

package e2e

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestWithoutGPU(t *testing.T) {
	s := open(t)
	s.send(":stream 5", enter, "b").see("cuda cannot be used", "cpu", "batch 5")
	s.send(":backend ").see("Now auto.").send(escape).gone("Now auto.")
	s.send("c").see("comparing backends needs a GPU")
	s.send(right).see("of 32", "batch 5")
}

func openWithGPU(t testing.TB, args ...string) *terminal {
	t.Helper()
	if os.Getenv("QUANTSCOPE_REQUIRE_GPU") != "1" {
		t.Skip("needs a GPU: set QUANTSCOPE_REQUIRE_GPU=1")
	}
	s := prepare(t, binary, args...).resize(200, 50)
	s.cmd.Env = slices.DeleteFunc(s.cmd.Env, func(pair string) bool { return pair == "CUDA_VISIBLE_DEVICES=" })
	return s.start().see("q quit")
}

func TestGPUIsAdopted(t *testing.T) {
	openWithGPU(t).see("batch 0 · cuda").send("q").exits().restored()
}

func TestGPUTakesOverMidStream(t *testing.T) {
	const parameters = `batch 40 · .*│ scale ([\d.]+) .*│ zero-point (\d+) .*│ SQNR ([\d.]+) dB`
	want := openWithGPU(t, "drifting", "--backend", "cpu").send(":stream 40", enter).see("batch 40 · cpu")
	s := openWithGPU(t, "drifting", "--backend", "cpu")
	s.send(":stream 20", enter, "b").see("batch 20 · cuda", "with the state carried over")
	s.send(":stream 20", enter).see("batch 40 · cuda")
	s.until("the numbers of a run on the CPU alone", func() bool { return slices.Equal(s.match(parameters)[1:], want.match(parameters)[1:]) })

	s.send(" ").match(`playing .* batch ([5-9]\d|\d{3,}) · cuda`)
	s.send("b").match(`playing .* batch \d+ · cpu`)
	s.send("b").match(`playing .* batch \d+ · cuda`)
	s.send("q").exits().restored()
}

func TestGPUComparesEqual(t *testing.T) {
	openWithGPU(t).send("c").match(` 0 of 65,536 values differ between the backends. The CPU took [\d.]+ \S+ and the GPU [\d.]+`)
}

func TestGPUStaysShutOnTheBackendCPU(t *testing.T) {
	if info, err := buildinfo.ReadFile(binary); err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-tags", Value: "cuda"}) {
		t.Skip("gorgonia.org/cu starts the driver as the program loads")
	}
	holdsGPU := func(s *terminal) bool {
		files, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.cmd.Process.Pid))
		s.check(err)
		return slices.ContainsFunc(files, func(file string) bool {
			target, _ := os.Readlink(file)
			return strings.HasPrefix(target, "/dev/nvidia")
		})
	}
	for _, args := range [][]string{{}, {"play", "bits"}, {"learn", "bits"}} {
		s := openWithGPU(t, append(args, "--backend", "cpu")...)
		// A second lab takes as long to adopt the GPU as this one would have.
		openWithGPU(t).see("batch 0 · cuda").send("q").exits()
		if holdsGPU(s) {
			t.Errorf("%v opened the GPU on the backend cpu", args)
		}
		if s.send(":backend auto", enter).see("· cuda"); !holdsGPU(s) {
			t.Errorf("%v is on the GPU, but holds none of its files", args)
		}
		s.send("q").exits().restored()
	}
}
