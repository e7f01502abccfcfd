package formula

import (
	"math"
	"testing"
)

// magnitudes lists a type's finite values in the order of their bits, as IEEE
// 754 lays them out.
func magnitudes(f *Minifloat) (values []float32) {
	perBinade := 1 << f.MantissaBits
	for code := 0; ; code++ {
		field, fraction := code/perBinade, float64(code%perBinade)/float64(perBinade)
		value := math.Ldexp(1+fraction, int(f.minExponent())+field-1)
		if field == 0 {
			value = math.Ldexp(fraction, int(f.minExponent()))
		}
		if value > float64(f.Largest) {
			return values
		}
		values = append(values, float32(value))
	}
}

func TestMinifloatsRoundToNearestEven(t *testing.T) {
	for f, count := range map[*Minifloat]int{Float16: 0x7c00, E4M3: 0x7f, E5M2: 0x7c, E2M1: 8} {
		values := magnitudes(f)
		if len(values) != count {
			t.Fatalf("%+v has %d magnitudes, want %d", *f, len(values), count)
		}
		expect := func(x float32, code int, saturates bool) {
			level, _, bits, saturated := f.Nearest(-x)
			if level != -values[code] || bits != int32(code)|f.signBit() || saturated != saturates || f.Level(bits) != level {
				t.Fatalf("%+v rounds %v to %v (%#x, saturated %v), want %v", *f, -x, level, bits, saturated, -values[code])
			}
		}
		for code, value := range values[:count-1] {
			tie := (value + values[code+1]) / 2
			expect(value, code, false)
			expect(math.Nextafter32(tie, 0), code, false)
			expect(tie, code+code%2, false)
			expect(math.Nextafter32(tie, f.Largest), code+1, false)
		}
		expect(math.Nextafter32(f.Largest, math.MaxFloat32), count-1, false)
		expect(1.5*f.Largest, count-1, true)
		expect(float32(math.Inf(1)), count-1, true)
	}
}
