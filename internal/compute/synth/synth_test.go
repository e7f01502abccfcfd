package synth

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// The checksums come from the NumPy version, scripts/operators/synth.py.
//
//go:embed testdata/checksums.json
var checksums []byte

func TestValuesAreFrozen(t *testing.T) {
	var cases []struct {
		device.Recipe
		Seed, Batch uint64
		First, Size int
		SHA256      string
	}
	if err := json.Unmarshal(checksums, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no checksums:", err)
	}
	for _, c := range cases {
		values, hash := make([]float32, c.Size), sha256.New()
		c.Key = Key(c.Seed, c.Batch)
		Fill(values, c.Recipe, c.First)
		if err := binary.Write(hash, binary.LittleEndian, values); err != nil {
			t.Fatal(err)
		}
		if got := hex.EncodeToString(hash.Sum(nil)); got != c.SHA256 {
			t.Errorf("%+v has the checksum %s", c, got)
		}
	}
}

const samples = 1 << 18

func sample(source device.Source, seed, batch uint64) []float32 {
	values := make([]float32, samples)
	Fill(values, device.Recipe{Source: source, Key: Key(seed, batch), RowLen: samples / 32, Gain: 1}, 0)
	return values
}

func mean(values []float32, f func(x float64) float64) (sum float64) {
	for _, v := range values {
		sum += f(float64(v))
	}
	return sum / float64(len(values))
}

func normal(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func clamped(p float64) float64 { return min(max(p, 0), 1) }

// Each is a source's P(X ≤ x).
var distributions = map[device.Source]func(x float64) float64{
	device.Gaussian: normal,
	device.Laplace:  func(x float64) float64 { return 0.5 + math.Copysign(1-math.Exp(-math.Sqrt2*math.Abs(x)), x)/2 },
	device.Uniform:  func(x float64) float64 { return clamped((x + 1) / 2) },
	device.PostReLU: func(x float64) float64 {
		if x < 0 {
			return 0
		}
		return normal(x)
	},
	device.HeavyTailed: func(x float64) float64 { return 0.5 + x*(x*x+6)/(2*math.Pow(x*x+4, 1.5)) },
	device.Outliers: func(x float64) float64 {
		return (4095*normal(x) + (clamped((x+30)/15)+clamped((x-15)/15))/2) / 4096
	},
	device.Bimodal: func(x float64) float64 { return (normal(2*(x+2)) + normal(2*(x-2))) / 2 },
}

// The count below any point is binomial, which tests the tails as well as the bulk.
func TestDistributions(t *testing.T) {
	for source, below := range distributions {
		values := sample(source, 1, 0)
		slices.Sort(values)
		for x := float32(-32); x <= 32; x += 0.125 {
			count, _ := slices.BinarySearch(values, math.Nextafter32(x, 99))
			p := below(float64(x))
			if slack := 4.5*math.Sqrt(samples*p*(1-p)) + 1; math.Abs(float64(count)-samples*p) > slack {
				t.Errorf("source %d has %d values up to %v, want %.1f ± %.1f", source, count, x, samples*p, slack)
			}
		}
	}
}

func TestMoments(t *testing.T) {
	moments := map[device.Source][3]float64{ // E x, E x², E x⁴
		device.Gaussian: {0, 1, 3},
		device.Laplace:  {0, 1, 6},
		device.Uniform:  {0, 1.0 / 3, 0.2},
		device.PostReLU: {1 / math.Sqrt(2*math.Pi), 0.5, 1.5},
		device.Bimodal:  {0, 4.25, 22.1875},
	}
	for source, want := range moments {
		values := sample(source, 2, 3)
		for i, power := range []float64{1, 2, 4} {
			got := mean(values, func(x float64) float64 { return math.Pow(x, power) })
			if math.Abs(got-want[i]) > 0.015*power*max(want[i], 1) {
				t.Errorf("source %d has E x^%v = %v, want %v", source, power, got, want[i])
			}
		}
	}
}

func TestUnevenChannelsSpanEightOctaves(t *testing.T) {
	var deviations []float64
	for row := range slices.Chunk(sample(device.UnevenChannels, 1, 0), samples/32) {
		deviations = append(deviations, math.Sqrt(mean(row, func(x float64) float64 { return x * x })))
	}
	slices.Sort(deviations)
	for rank, got := range deviations {
		if want := math.Ldexp(1+float64(rank%4)/4, rank/4-6); math.Abs(got/want-1) > 0.04 {
			t.Errorf("the deviation of rank %d is %v, want %v", rank, got, want)
		}
	}
}

func TestNeighboursAreUncorrelated(t *testing.T) {
	x := sample(device.Gaussian, 1, 0)
	others := map[string][]float32{"value": x[1:], "batch": sample(device.Gaussian, 1, 1), "seed": sample(device.Gaussian, 2, 0)}
	for name, y := range others {
		var sum float64
		for i := range y {
			sum += float64(x[i]) * float64(y[i])
		}
		if math.Abs(sum) > 4*math.Sqrt(samples) {
			t.Errorf("the correlation with the next %s is %v", name, sum/samples)
		}
	}
}
