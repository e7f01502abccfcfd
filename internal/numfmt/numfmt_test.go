package numfmt

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestExamples(t *testing.T) {
	for i, c := range [][2]string{
		{Sig(0.21, 3), "0.21"}, {Sig(-1.23456, 3), "-1.23"}, {Sig(1.2e-7, 3), "1.2e-7"},
		{Sig(24576, 3), "24576"}, {Sig(9.996, 3), "10"}, {Sig(999999.9, 3), "1e6"},
		{Sig(0.00099999, 2), "0.001"}, {Sig(1234567, 7), "1234567"}, {Sig(1e9, 12), "1e9"},
		{Sig(math.Copysign(0, -1), 3), "0"}, {Sig(math.NaN(), 3), "nan"}, {Sig(math.Inf(-1), 3), "-inf"},
		{Padded(14, 3), "14.0"}, {Padded(6.95e-4, 3), "0.000695"}, {Padded(9.996, 3), "10.0"}, {Padded(2928, 3), "2928"},
		{Padded(2.337e-9, 3), "2.34e-9"}, {Padded(0, 3), "0"}, {Padded(math.Inf(1), 3), "inf"},

		{Percent(0), "0 %"}, {Percent(1), "100 %"}, {Percent(0.095), "9.5 %"}, {Percent(0.384), "38 %"},
		{Percent(1e-9), "<0.01 %"}, {Percent(0.0002), "0.02 %"}, {Percent(0.996), "99.6 %"},
		{Percent(0.9996), "99.96 %"}, {Percent(1 - 1e-9), ">99.99 %"}, {Percent(-0.25), "-25 %"},

		{Count(0), "0"}, {Count(24576), "24,576"}, {Count(-123456), "-123,456"},
		{Count(uint64(math.MaxUint64)), "18,446,744,073,709,551,615"},
		{Compact(950), "950"}, {Compact(1234), "1.2k"}, {Compact(999_999), "1M"}, {Compact(3.4e6), "3.4M"},
		{Compact(1e38), "1e38"}, {Compact(math.NaN()), "nan"},
		{Bytes(512), "512 B"}, {Bytes(1_240_000), "1.24 MB"},

		{Duration(40 * time.Microsecond), "40 µs"}, {Duration(300 * time.Microsecond), "0.3 ms"},
		{Duration(999_900 * time.Microsecond), "1 s"}, {Duration(125 * time.Second), "2 min 5 s"},
		{Shape(nil), "scalar"}, {Shape([]int{128, 64, 3}), "128×64×3"},
		{Float32(0.1), "0.1"}, {Float32(16777216), "16777216"}, {Float32(1e-40), "1e-40"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %q, want %q", i, c[0], c[1])
		}
	}
}

func TestReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		v := math.Float32frombits(random.Uint32())
		if math.IsNaN(float64(v)) {
			continue
		}
		if back, err := strconv.ParseFloat(Float32(v), 32); err != nil || float32(back) != v {
			t.Fatalf("Float32(%g) = %s", v, Float32(v))
		}
		s := Sig(float64(v), 3)
		if back, err := strconv.ParseFloat(s, 64); err != nil || math.Abs(back/float64(v)-1) > 0.00501 {
			t.Fatalf("Sig(%g, 3) = %s", v, s)
		}
	}
}

func TestPercentKeepsNoneAndAllExact(t *testing.T) {
	for d := 0.4; d > 1e-15; d *= 0.97 {
		for _, fraction := range []float64{d, -d, 1 - d, 1 + d} {
			if s := Percent(fraction); s == "0 %" || s == "-0 %" || s == "100 %" {
				t.Fatalf("Percent(%v) = %s", fraction, s)
			}
		}
	}
}
