package lab

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// Pin is a result kept for comparison.
type Pin struct {
	Label  string
	Result Result
	Output Output
	// Run is set instead of those two for the Train view, which has a pin of its own.
	Run *TrainCharts
	// Widths and Method say what the run was: "3/3/4 bits" and "lsq", or before its first step the observer.
	Widths, Method string
}

// Describe names the quantization in a few words: "4-bit symmetric, per tensor".
func (k *Knobs) Describe() string {
	switch {
	case !k.FakeQuant:
		return "unquantized"
	case k.Format.Block() > 0:
		return k.Format.String()
	case k.Format != quant.Int:
		return k.Format.String() + ", " + k.Granularity().String()
	}
	mode := "affine"
	if k.Symmetric {
		mode = "symmetric"
	}
	if levels := k.Grid().Levels(); math.Exp2(float64(k.Grid().Bits())) != float64(levels) {
		return numberText(levels) + "-level " + mode + ", " + k.Granularity().String()
	}
	return numberText(k.Grid().Bits()) + "-bit " + mode + ", " + k.Granularity().String()
}

func (l *Lab) pin(s *state, _ Action) error {
	if s.View == TrainView {
		return l.pinRun(s)
	}
	snapshot, err := l.snapshot(s, QuantizeView)
	if err != nil {
		return err
	}
	s.pinned = &Pin{Label: s.Describe(), Result: snapshot.Result, Output: snapshot.Quantize.Output}
	s.notify("Pinned %s. The metrics now show their change against it.", s.pinned.Label)
	return nil
}

func (l *Lab) pinRun(s *state) error {
	if _, err := s.recipe(); err != nil {
		return err
	}
	snapshot, err := l.snapshot(s, TrainView)
	if err != nil {
		return err
	}
	pin := &Pin{Run: snapshot.Train, Widths: s.networkWidths(snapshot.Train), Method: s.Rule().String()}
	if pin.Run.Steps == 0 {
		pin.Method = s.Calibration()
	}
	pin.Label = fmt.Sprintf("%s, %s at step %d", pin.Widths, pin.Method, pin.Run.Steps)
	s.pinnedRun = pin
	s.notify("Pinned this run, %s. The metrics now show their change against it.", s.pinnedRun.Label)
	return nil
}

func (k *Knobs) networkWidths(t *TrainCharts) string {
	switch {
	case !k.FakeQuant:
		return "32 bits"
	case k.Format != quant.Int:
		return k.Format.String()
	}
	var widths []string
	for layer := range network.Layers {
		widths = append(widths, strconv.Itoa(t.PTQ.Params[network.Weights(layer)].Grid.Bits()))
	}
	if slices.Min(widths) == slices.Max(widths) {
		widths = widths[:1]
	}
	return strings.Join(widths, "/") + " bits"
}

func (l *Lab) unpin(s *state, _ Action) error {
	switch {
	case s.View == TrainView && s.pinnedRun != nil:
		s.pinnedRun = nil
	case s.View != TrainView && s.pinned != nil:
		s.pinned = nil
	default:
		return usageErrorf("nothing is pinned")
	}
	return nil
}
