package feature_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

func TestSwitchingToTheGPUMidStreamChangesNothing(t *testing.T) {
	gpu := devicetest.CUDA(t)
	options := lab.Options{OpenGPU: func() (*quant.Device, error) { return gpu, nil }}
	for _, settings := range []string{
		"data=drifting", "observer=fused axis=1", "observer=histogram data=outliers", "observer=mse group=48 bits=3",
		"observer=entropy race=all", "gradient=lsq data=heavy-tailed", "format=nvfp4", "format=q4_0 data=uneven-channels",
	} {
		stays, moves := open(t, settings), openWith(t, options, "backend=cpu "+settings)
		for _, command := range []string{"stream 3", "outlier", "shift", "stream 2"} {
			moves.do("turn backend +")
			stays.do(command)
			moves.do(command)
			for _, view := range []string{tensor.QuantizeView, observe.View, gradients.View, inspect.View, channels.View} {
				want, got := stays.do("view "+view), moves.do("view "+view)
				if numbers(got) != numbers(want) || math.Abs(got.Result.MSE/want.Result.MSE-1) > 1e-5 || got.DeviceBackend != got.Backend {
					t.Fatalf("%s, after %s on %s:\n%s\nwant\n%s", settings, command, got.Device, numbers(got), numbers(want))
				}
			}
		}
		if c := moves.do("compare").Notice; !strings.HasPrefix(c, "0 of ") || strings.Contains(c, "parameters differ") {
			t.Errorf("%s: %+v", settings, c)
		}
	}
}

func TestWithoutAGPU(t *testing.T) {
	options := lab.Options{OpenGPU: func() (*quant.Device, error) { return nil, errors.New("no driver") }}
	b := openWith(t, options, "")
	before := b.do("stream 3")
	if before.DeviceBackend != "cpu" || before.Fallback != "no driver" {
		t.Errorf("auto is on %s, because %q", before.DeviceBackend, before.Fallback)
	}
	for _, command := range []string{"turn backend +", "compare"} {
		if err := b.try(command); err == nil || !strings.Contains(err.Error(), "no driver") || numbers(b.do()) != numbers(before) {
			t.Errorf("%s: %v", command, err)
		}
	}
	if _, err := feature.All.Open(t.Context(), options, assignments("backend=cuda")...); err == nil {
		t.Error("the backend cuda opened")
	}
}

func TestTheFirstScreenDoesNotWaitForTheGPU(t *testing.T) {
	_, options := newMockGPU()
	options.DeferGPU = true
	b := openWith(t, options, "")
	before := b.do("stream 2")
	if err := b.AdoptGPU(t.Context()); err != nil {
		t.Fatal(err)
	}
	if after := b.do(); before.DeviceBackend != "cpu" || after.DeviceBackend != "cuda" || numbers(after) != numbers(before) {
		t.Errorf("from %s to %s", before.Device, after.Device)
	}
}

func TestAFailingGPUHandsOverToTheCPU(t *testing.T) {
	for _, command := range []string{"size 65536", "bits 3"} {
		mock, options := newMockGPU()
		b, reference := openWith(t, options, "backend=cuda"), open(t, "")
		b.do("stream 3")
		mock.limit, mock.broken = 1<<16, command == "bits 3"
		got, want := b.do(command), reference.do("stream 3", command)
		if got.DeviceBackend != "cpu" || !strings.Contains(got.Notice, "carries on") || numbers(got) != numbers(want) || mock.live != 0 {
			t.Errorf("%s: on %s with %d buffers left, notice %q", command, got.Device, mock.live, got.Notice)
		}
	}
	mock, options := newMockGPU()
	mock.limit, options.KeepBackend = 16, true
	if _, err := feature.All.Open(t.Context(), options, assignments("backend=cuda")...); !errors.Is(err, quant.ErrOutOfMemory) {
		t.Errorf("a command that insists on cuda got %v", err)
	}
}
