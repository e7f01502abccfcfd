package tui

import (
	"strings"
	"testing"
	"time"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// namedCard computes on the CPU.
type namedCard struct {
	device.Kernels
	name string
}

func (c namedCard) Info() device.Info { return device.Info{Backend: "cuda", Name: c.name} }

func TestANarrowHeaderNamesTheCard(t *testing.T) {
	for name, want := range map[string]string{
		"NVIDIA H100 80GB HBM3": "H100 · 0.3 ms", "NVIDIA A100-SXM4-80GB": "A100 · 0.3 ms", "Tesla T4": "T4 · 0.3 ms",
		"NVIDIA GeForce RTX 4090": "RTX 4090 · 0.3 ms", "NVIDIA GeForce GTX 1080 Ti": "GTX 1080 Ti", "NVIDIA RTX A6000": "RTX A6000",
		"NVIDIA TITAN RTX": "cuda · 0.3 ms",
	} {
		gpu := (*quant.Device)(compute.NewDevice(namedCard{compute.KernelsOf(quant.CPU()), name}))
		l, err := feature.All.Open(t.Context(), lab.Options{OpenGPU: func() (*quant.Device, error) { return gpu, nil }}, lab.Assignment{Name: "size", Value: "64"})
		if err != nil {
			t.Fatal(err)
		}
		r := rigOn(t, l, Options{})
		r.Took = 300 * time.Microsecond
		if header, _, _ := strings.Cut(r.text(), "\n"); !strings.HasSuffix(strings.TrimSpace(header), " "+want) {
			t.Errorf("the header for %s is %q, and should end in %q", name, header, want)
		}
	}
}
