package conformance

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/kquant"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
	"github.com/quantscope/quantscope/quant"
)

var (
	kQuants     = []quant.Format{quant.Q2_K, quant.Q3_K, quant.Q4_K, quant.Q5_K, quant.Q6_K}
	kQuantTypes = []*dtype.Type{dtype.Q2K, dtype.Q3K, dtype.Q4K, dtype.Q5K, dtype.Q6K}

	blocksFolder = flag.String("blocks", "", "a folder to write our K-quant blocks to, for scripts/record_kquants.py")
)

func kQuantRecording(t *testing.T) func(name string) []float32 {
	f := must(tensorfile.Open("testdata/kquants.npz"))
	t.Cleanup(func() { f.Close() })
	return func(name string) []float32 { return must(f.Read(nil, name)) }
}

// throughGGUF packs x, whose rows are as long as importance, and reads it back.
func throughGGUF(format quant.Format, x, importance []float32) (packed []byte, y []float32) {
	for i := 0; i < len(x); i += 256 {
		b := kquant.Encode(device.Kind(format), x[i:][:256], importance[i%max(len(importance), 1):])
		packed = append(packed, packKQuant(device.Kind(format), &b)...)
	}
	y = make([]float32, len(x))
	return packed, must(y, kQuantTypes[slices.Index(kQuants, format)].Read(y, bytes.NewReader(packed)))
}

func TestKQuantsAreAsGoodAsLlamaCpps(t *testing.T) {
	get := kQuantRecording(t)
	for _, name := range []string{"gaussian", "heavy-tailed", "smollm2", "gpt2"} {
		x, theirs := get(name+".x"), get(name+".sqnr")
		for weighted, importance := range [][]float32{nil, get(name + ".importance")} {
			gains := ""
			for i, format := range kQuants {
				_, y := throughGGUF(format, x, importance)
				var signal, noise float64
				for j := range x {
					weight, miss := 1.0, float64(y[j]-x[j])
					if importance != nil {
						weight = float64(importance[j%len(importance)])
					}
					signal, noise = signal+weight*float64(x[j])*float64(x[j]), noise+weight*miss*miss
				}
				gain := 10*math.Log10(signal/noise) - float64(theirs[2*i+weighted])
				if gains += fmt.Sprintf("  %v %+.2f", format, gain); !(gain >= -0.1) {
					t.Errorf("%v on %s, weighted %t, is %.2f dB short", format, name, importance != nil, -gain)
				}
			}
			t.Logf("%-12s weighted %-5t%s dB", name, importance != nil, gains)
		}
	}
}

func TestGGUFReadsOurKQuantBlocks(t *testing.T) {
	x := sample(device.HeavyTailed, 1, 1024, 1)
	for _, format := range kQuants {
		packed, y := throughGGUF(format, x, nil)
		if *blocksFolder != "" {
			must(0, os.WriteFile(filepath.Join(*blocksFolder, format.String()), packed, 0o600))
			continue
		}
		want := kQuantRecording(t)(format.String() + ".decoded")
		eachDevice(t, func(b bench) {
			shown, _ := b.fitted(format, x)
			b.same(format.String()+" read back", y, want)
			b.same(format.String()+" fake-quantized", shown, want)
		})
	}
}

func TestKQuantsOfAwkwardValues(t *testing.T) {
	odd := sample(device.Gaussian, 3, 512, 1)
	odd[0], odd[40], odd[41] = nan, inf, -inf
	copy(odd[256:], repeated(nan, 32))
	// The greatest error that each may have, as a share of the largest value.
	cases := map[string]struct {
		x     []float32
		error float64
	}{
		"zeros": {repeated(0, 256), 0}, "a constant": {repeated(3, 256), 0.002}, "a negative constant": {repeated(-3, 256), 0.002},
		"one spike": {append(repeated(0, 255), 7), 0.002}, "not finite": {odd, 0.4},
		"small": {sample(device.Gaussian, 4, 256, 1e-4), 0.4}, "large": {sample(device.Gaussian, 4, 256, 1e5), 0.4},
		"tiny": {sample(device.Gaussian, 4, 256, 1e-40), 1}, "huge": {sample(device.Gaussian, 4, 256, 5e37), 1},
	}
	eachDevice(t, func(b bench) {
		for name, c := range cases {
			var largest float64
			for _, x := range c.x {
				if x-x == 0 {
					largest = max(largest, math.Abs(float64(x)))
				}
			}
			for _, format := range kQuants {
				b.with([]any{format, name}, func(b bench) {
					y, mask := b.fitted(format, c.x)
					_, stored := throughGGUF(format, c.x, nil)
					b.same("y", y, stored)
					for i, x := range c.x {
						if finite := x-x == 0; y[i]-y[i] != 0 || !finite && mask[i] != 0 || finite && math.Abs(float64(y[i])-float64(x)) > c.error*largest {
							b.errorf("%v becomes %v, with the mask %v", x, y[i], mask[i])
							return
						}
					}
				})
			}
		}
	})
}

func TestAKQuantsLastSuperBlockMayBeShort(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, rest := range []int{5, 44, 256} {
			x := sample(device.Laplace, 5, 40*256+rest, 1)
			y, _ := b.fitted(quant.Q4_K, x)
			alone, _ := b.fitted(quant.Q4_K, x[40*256:])
			b.same("the last super-block", y[40*256:], alone)
		}
	})
}

func BenchmarkKQuantSearch(b *testing.B) {
	x := must(quant.CPU().TensorOf(sample(device.Gaussian, 1, 1<<20, 1)))
	for _, format := range kQuants {
		b.Run(format.String(), func(b *testing.B) {
			for b.Loop() {
				must(quant.CPU().Fit(x, format, quant.PerTensor())).Free()
			}
		})
	}
}
