package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/cudabackend"
	"github.com/quantscope/quantscope/quant"
)

func TestTheBackendCPULeavesTheGPUShut(t *testing.T) {
	for _, line := range []string{
		"quantize gaussian", "observe gaussian --batches 2", "report toy-model --filter embed",
		"bench --size 1024 --operator fake-quant", "play bits --headless",
	} {
		for backend, want := range map[string]bool{"cpu": false, "auto": true} {
			a, opened := newApp(nil, io.Discard, io.Discard), false
			a.openGPU = func() (*quant.Device, error) { opened = true; return nil, cudabackend.ErrNoGPU }
			if status := a.run(strings.Fields(line + " --backend " + backend)); status != exitOK || opened != want {
				t.Errorf("%s on %s: exit status %d, and opened the GPU: %v", line, backend, status, opened)
			}
		}
	}
}

func TestAnInterruptedCommandLeavesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, line := range []string{
		"quantize gaussian --out out.npy", "observe gaussian --save-state s.safetensors", "report toy-model",
		"play bits --headless", "play bits --cast out.cast",
	} {
		var stderr strings.Builder
		a := newApp(nil, io.Discard, &stderr)
		ctx, cancel := context.WithCancel(t.Context())
		a.ctx = ctx
		cancel()
		status := a.run(strings.Fields(line + " --backend cpu"))
		if files, _ := os.ReadDir("."); status != exitInterrupted || len(files) > 0 || stderr.Len() > 0 {
			t.Errorf("%s: exit status %d, the files %v, and %q", line, status, files, &stderr)
		}
	}
}
