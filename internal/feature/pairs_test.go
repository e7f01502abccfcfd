package feature_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

// valuesOf returns every word of a setting but its default, or a few of its numbers.
func valuesOf(s lab.Setting) []string {
	numbers := map[string][]string{
		"data": {"post-relu", "[0]", "[[1,NaN],[3e38,-2]]"}, "size": {"1", "77"}, "seed": {"2"}, "bits": {"2", "16"},
		"scale": {"1.2e-38", "0.5", "1e33"}, "zero-point": {"-3", "1", "2.5"}, "qmin": {"-1", "0"}, "qmax": {"0", "1", "300"},
		"axis": {"0", "-1", "5"}, "group": {"1", "5", "9999"}, "averaging": {"1"}, "percentile": {"1", "100"}, "race": {"all"},
		"grad-factor": {"0", "auto"}, "learning-rate": {"1e30"}, "zero-point-rate": {"1e30"}, "index": {"50"}, "channel": {"1"},
		"value": {"nan", "0.5"}, "zoom": {"1e12"}, "center": {"-3e38"},
	}
	if values, ok := numbers[s.Name]; ok {
		return values
	}
	var values []string
	for _, word := range s.Choices {
		if s.Kind == lab.Choice && word != s.Default && word != "train" && word != "model" && word != "language" && word != "layer" {
			values = append(values, word)
		}
	}
	if s.Kind == lab.Switch {
		values = []string{fmt.Sprint(s.Default != "true")}
	}
	return values
}

// pairCall is a call's settings by name, with those that its preset brings.
type pairCall map[string]string

func newPairCall(given []lab.Assignment) pairCall {
	c := pairCall{}
	for _, a := range given {
		c[a.Name] = a.Value
	}
	presets := map[string]pairCall{
		"activation":         {"reduce-range": "true"},
		"weight":             {"symmetric": "true"},
		"per-channel-weight": {"symmetric": "true", "axis": "0"},
		"histogram":          {"reduce-range": "true", "observer": "histogram"},
	}
	for name, value := range presets[c["preset"]] {
		if c[name] == "" && (name != "axis" || c["group"] == "") {
			c[name] = value
		}
	}
	return c
}

func (c pairCall) on(name string) bool { return c[name] == "true" }

func (c pairCall) number(name string, otherwise float64) float64 {
	if x, err := strconv.ParseFloat(c[name], 64); err == nil {
		return x
	}
	return otherwise
}

// grid follows the table of grids in docs/formulas.md.
func (c pairCall) grid() (qmin, qmax float64) {
	levels := math.Exp2(c.number("bits", 8))
	if c.on("reduce-range") {
		levels /= 2
	}
	if c.on("signed") || c["signed"] == "" && c.on("symmetric") {
		qmin = -levels / 2
	}
	return c.number("qmin", qmin), c.number("qmax", qmin+levels-1)
}

// shape is that of the data in valuesOf. Built-in data has 32 rows if its size allows.
func (c pairCall) shape() []float64 {
	switch size := c.number("size", 0); {
	case c["data"] == "[0]":
		return []float64{1}
	case strings.HasPrefix(c["data"], "[["):
		return []float64{2, 2}
	case int(size)%32 == 0:
		return []float64{32, size / 32}
	default:
		return []float64{size}
	}
}

// refusals returns a word of each reason to refuse the call. With none, it must work.
func (c pairCall) refusals() (words []string) {
	qmin, qmax := c.grid()
	shape, values := c.shape(), 1.0
	for _, n := range shape {
		values *= n
	}
	rank, axis := float64(len(shape)), c.number("axis", 0)
	channels := shape[0]
	if axis == -1 {
		channels = shape[len(shape)-1]
	} else if rank == 1 && c["axis"] == "" {
		channels = 1
	}
	symmetric, floatZeroPoint, zeroPoint := c.on("symmetric"), c.on("float-zero-point"), c.number("zero-point", 0)
	perSet := c["axis"] != "" || c["group"] != ""
	for _, rule := range []struct {
		broken bool
		word   string
	}{
		{qmax-qmin < 1 || qmax-qmin >= 65536, "levels"},
		{symmetric && qmax-qmin < 2, "three levels"},
		{symmetric && qmin < 0 && qmin+qmax != 0 && qmin+qmax != -1, "centred"},
		{floatZeroPoint && (symmetric || c["observer"] == "fused" || c["gradient"] == "lsq"), "float zero point"},
		{c["axis"] != "" && c["group"] != "", "axis and group"},
		{perSet && (c["observer"] == "histogram" || c["observer"] == "entropy"), "per tensor"},
		{c["format"] != "" && (c["scale"] != "" || c["zero-point"] != ""), "own levels"},
		{!floatZeroPoint && (zeroPoint < qmin || zeroPoint > qmax || zeroPoint != math.Round(zeroPoint)), "zero point"},
		{strings.HasSuffix(c["format"], "_k") && strings.HasPrefix(c["data"], "["), "multiple of 256"},
		{axis >= rank, "axis"},
		{c.number("index", 0) >= values, "index"},
		{c.number("channel", 0) >= channels, "channel"},
	} {
		if rule.broken {
			words = append(words, rule.word)
		}
	}
	return words
}

// learningRefusals is the same for a learning step, once the call has worked.
func (c pairCall) learningRefusals() []string {
	if c["format"] != "" || c["gradient"] == "ste" || c["fake-quant"] == "false" {
		return []string{"nothing can be learned"}
	}
	return nil
}

func TestEveryPairOfSettingsWorksUnlessARuleExcludesIt(t *testing.T) {
	settings := feature.All.Settings
	mock, options := newMockGPU()
	options.KeepBackend = true
	for i, first := range settings {
		for _, second := range settings[i+1:] {
			for _, a := range valuesOf(first) {
				for _, b := range valuesOf(second) {
					pair := assignments(fmt.Sprintf("size=96 bits=4 view=observe %s=%s %s=%s", first.Name, a, second.Name, b))
					if err := tryPair(options, pair); err != nil {
						t.Errorf("%v: %v", pair[3:], err)
					}
				}
			}
		}
	}
	if mock.live != 0 {
		t.Errorf("%d buffers leaked", mock.live)
	}
}

func tryPair(options lab.Options, pair []lab.Assignment) error {
	call := newPairCall(pair)
	l, err := feature.All.Open(context.Background(), options, pair...)
	if err != nil {
		return checkRefusal(err, call.refusals())
	}
	defer l.Close()
	if err := checkRefusal(nil, call.refusals()); err != nil {
		return err
	}
	if _, err := l.Apply(context.Background(), lab.Action{Verb: tensor.Stream}); err != nil {
		return err
	}
	s, err := l.Snapshot(context.Background())
	if err != nil {
		return err
	}
	if own := tensor.Of(s); own != nil && own.Result.Finite > 0 && math.IsNaN(own.Result.MSE) || s.Notice != "" && s.Device.Backend() == "cpu" && s.Backend != "cpu" {
		return fmt.Errorf("the MSE is NaN, or the GPU was left, with the notice %q", s.Notice)
	}
	_, err = l.Apply(context.Background(), lab.Action{Verb: gradients.Learn})
	return checkRefusal(err, call.learningRefusals())
}

// checkRefusal wants no error if there are no words, and else a usage error that has one of them.
func checkRefusal(err error, words []string) error {
	if len(words) == 0 {
		return err
	}
	var usage *lab.UsageError
	if errors.As(err, &usage) && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(err.Error(), word) }) {
		return nil
	}
	return errors.Join(fmt.Errorf("want a refusal that names one of %q", words), err)
}
