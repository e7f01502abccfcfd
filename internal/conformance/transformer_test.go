package conformance

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
)

func TestNormalize(t *testing.T) {
	const epsilon = 1e-5
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range matrixShapes {
			noise, weight := gaussian(1, s[0], s[1], 1), gaussian(2, 1, s[1], 1)
			// Rows are ordinary, far from 0, or so small that epsilon counts.
			x := filled(s[0], s[1], func(i, j int) float64 {
				return []float64{noise.at(i, j), noise.at(i, j) + 100, noise.at(i, j) / 1000}[i%3]
			})
			if x.rows > 3 {
				x.row(3)[0] = nan
			}
			for variant := range 4 {
				center, inPlace, bias := variant&1 != 0, variant&2 != 0, matrix{}
				if center != inPlace {
					bias = gaussian(3, 1, s[1], 1)
				}
				var want []expected
				for i := range x.rows {
					var mean, variance float64
					for j := 0; center && j < x.cols; j++ {
						mean += x.at(i, j) / float64(x.cols)
					}
					for j := range x.cols {
						variance += (x.at(i, j) - mean) * (x.at(i, j) - mean) / float64(x.cols)
					}
					for j := range x.cols {
						gain, offset := weight.at(0, j)/math.Sqrt(variance+epsilon), 0.0
						if bias.rows > 0 {
							offset = bias.at(0, j)
						}
						magnitude := (math.Abs(x.at(i, j))+math.Abs(mean)+math.Sqrt(variance))*math.Abs(gain) + math.Abs(offset)
						want = append(want, expected{(x.at(i, j)-mean)*gain + offset, float32Error * magnitude})
					}
				}
				check(fmt.Sprint(s, " variant ", variant), want, func(r *matrixRig) []float64 {
					n := device.Norm{X: r.put(x), Weight: r.put(weight).Data, Bias: r.put(bias).Data, Epsilon: epsilon, Center: center}
					n.Y = r.putOutput(n.X, inPlace)
					r.ok(r.Normalize(n))
					return r.result(n.Y)
				})
			}
		}
	})
}

func TestActivate(t *testing.T) {
	formulas := []func(x float64) float64{
		device.SiLU:     func(x float64) float64 { return x / (1 + math.Exp(-x)) },
		device.GELUTanh: func(x float64) float64 { return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) },
	}
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range matrixShapes {
			x := gaussian(1, s[0], s[1], 3)
			copy(x.values[1:], []float32{0, 1e-20, 20, -20, 88, -88, 100, -100, 1e4, -1e4, 1e20, -1e20, nan})
			for function, formula := range formulas {
				for _, times := range []matrix{{}, gaussian(2, s[0], s[1], 1)} {
					want := expect(x.rows, x.cols, func(i, j int) expected {
						factor := 1.0
						if times.rows > 0 {
							factor = times.at(i, j)
						}
						return expected{formula(x.at(i, j)) * factor, float32Error * math.Abs(x.at(i, j)*factor)}
					})
					check(fmt.Sprint(s, " function ", function, " times ", times.rows > 0), want, func(r *matrixRig) []float64 {
						a := device.Activation{X: r.put(x), Times: r.put(times), Function: device.Function(function)}
						r.ok(r.Activate(a))
						return r.result(a.X)
					})
				}
			}
		}
	})
}

func TestRope(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range []struct{ rows, positions, heads, size int }{
			{1, 1, 1, 2}, {1, 1, 9, 64}, {10, 5, 4, 32}, {7, 9, 3, 6}, {66, 33, 2, 128}, {4, 2, 5, 20}, {3, 3, 2, 256},
		} {
			half := s.size / 2
			x, turns := gaussian(1, s.rows, s.heads*s.size, 1), gaussian(2, s.positions, half, 3)
			angles := filled(s.positions, s.size, func(i, j int) float64 {
				return math.Cos(turns.at(i, j%half) - float64(j/half)*math.Pi/2)
			})
			want := expect(x.rows, x.cols, func(i, j int) expected {
				cos, sin := angles.at(i%s.positions, j%half), angles.at(i%s.positions, half+j%half)
				var partner float64
				if j%s.size < half {
					partner = -x.at(i, j+half)
				} else {
					partner = x.at(i, j-half)
				}
				return expected{x.at(i, j)*cos + partner*sin, float32Error * math.Hypot(x.at(i, j), partner)}
			})
			check(fmt.Sprintf("%+v", s), want, func(r *matrixRig) []float64 {
				rope := device.Rope{X: r.put(x), Angles: r.put(angles)}
				r.ok(r.Rope(rope))
				return r.result(rope.X)
			})
		}
	})
}

// logSoftmax returns the logarithms of the probabilities.
func logSoftmax(logits []float64) []float64 {
	top, sum := slices.Max(logits), 0.0
	for _, v := range logits {
		sum += math.Exp(v - top)
	}
	logs := make([]float64, len(logits))
	for i, v := range logits {
		logs[i] = v - top - math.Log(sum)
	}
	return logs
}

type attentionSize struct {
	sequences, queries, keys, heads, keyHeads, size int
	gain                                            float64 // of the scores
}

func (s attentionSize) reference(q, k, v matrix) (want []expected) {
	for row := range q.rows {
		first, visible := row/s.queries*s.keys, s.keys-s.queries+row%s.queries+1
		for head := range s.heads {
			from := head / (s.heads / s.keyHeads) * s.size
			query, scores := q.row(row)[head*s.size:][:s.size], make([]float64, visible)
			for key := range scores {
				for i, x := range k.row(first + key)[from:][:s.size] {
					scores[key] += float64(x) * float64(query[i]) / math.Sqrt(float64(s.size))
				}
			}
			out := make([]expected, s.size)
			for key, log := range logSoftmax(scores) {
				p := math.Exp(log)
				for i, x := range v.row(first + key)[from:][:s.size] {
					// An error in a score is a relative error in its weight.
					out[i].value += p * float64(x)
					out[i].slack += p * (1 + math.Abs(float64(x))) * float32Error * (1 + 2*s.gain)
				}
			}
			want = append(want, out...)
		}
	}
	return want
}

func TestAttend(t *testing.T) {
	sizes := unlessShort([]attentionSize{
		{1, 1, 1, 1, 1, 2, 1}, {1, 1, 70, 9, 3, 64, 1}, {2, 1, 300, 4, 4, 32, 1}, {2, 2, 37, 2, 1, 128, 1}, {1, 3, 5, 2, 2, 256, 1},
		{1, 33, 33, 2, 2, 6, 1}, {2, 70, 70, 4, 2, 32, 1}, {1, 65, 100, 3, 1, 64, 1}, {1, 40, 67, 2, 1, 128, 1},
		{1, 20, 50, 2, 2, 80, 1}, {1, 35, 35, 1, 1, 250, 1}, {1, 70, 90, 1, 1, 32, 100}, {1, 1, 600, 1, 1, 20, 100},
	}, attentionSize{1, 256, 256, 3, 1, 64, 1}, attentionSize{3, 130, 131, 4, 2, 32, 3}, attentionSize{1, 150, 200, 2, 1, 128, 1},
		attentionSize{1, 1, 2100, 4, 2, 64, 1}, attentionSize{1, 17, 1000, 2, 1, 48, 1}, attentionSize{40, 66, 66, 8, 2, 8, 1})
	eachMatrixDevice(t, func(check matrixCase) {
		for _, s := range sizes {
			q := gaussian(1, s.sequences*s.queries, s.heads*s.size, s.gain)
			k, v := gaussian(2, s.sequences*s.keys, s.keyHeads*s.size, 1), gaussian(3, s.sequences*s.keys, s.keyHeads*s.size, 1)
			v.row(v.rows - 1)[0] = 1e30 // the least weight on the future would show
			if s.queries > 2 {
				q.row(1)[0] = nan
			}
			want := s.reference(q, k, v)
			for i := range want {
				want[i].slack += 1e-6 // a weight below float32's range, times 1e30
			}
			check(fmt.Sprintf("%+v", s), want, func(r *matrixRig) []float64 {
				a := device.Attention{Q: r.put(q), K: r.put(k), V: r.put(v), Y: r.put(poisoned(q.rows, q.cols)), HeadSize: s.size, Sequences: s.sequences}
				r.ok(r.Attend(a))
				return r.result(a.Y)
			})
		}
	})
}

func TestScore(t *testing.T) {
	// Each row of the second model is the first's times a gain, plus an offset and noise.
	changes := []struct{ gain, offset, noise float64 }{
		{1, 0, 0}, {1, 0, 1e-4}, {1, 0, 1e-2}, {1, 0, 1}, {1, 30, 1e-3}, {0, 0, 3}, {-40, 0, 0}, {1, -200, 0.3},
	}
	eachMatrixDevice(t, func(check matrixCase) {
		for _, words := range unlessShort([]int{1, 2, 7, 100, 1024, 4099}, 50257) {
			rows := 2 * len(changes)
			base, noise := gaussian(1, rows, words, 3), gaussian(2, rows, words, 1)
			reference := filled(rows, words, func(i, j int) float64 {
				if i < len(changes) {
					return base.at(i, j)
				}
				return 20*math.Round(base.at(i, j)/3) - 100 // a wide range, with ties
			})
			other := filled(rows, words, func(i, j int) float64 {
				c := changes[i%len(changes)]
				return c.gain*reference.at(i, j) + c.offset + c.noise*noise.at(i, j)
			})
			targets := make([]int32, rows)
			var want []expected
			for i := range rows {
				targets[i] = int32((words - 1 + 37*i) % words)
				p, q := logSoftmax(converted[float64](reference.row(i))), logSoftmax(converted[float64](other.row(i)))
				kl := 0.0
				for j := range p {
					kl += math.Exp(p[j]) * (p[j] - q[j])
				}
				for _, logs := range [][]float64{p, q} {
					loss := -logs[targets[i]]
					want = append(want, expected{loss, float32Error * (1 + loss)})
				}
				want = append(want, expected{kl, 1e-3*math.Abs(kl) + 1e-11})
				for _, m := range []matrix{reference, other} {
					want = append(want, expected{float64(slices.Index(m.row(i), slices.Max(m.row(i)))), 0})
				}
			}
			check(fmt.Sprint(words, " words"), want, func(r *matrixRig) (got []float64) {
				scores := make([]device.TokenScore, rows)
				r.ok(r.Score(scores, r.put(reference), r.put(other), r.putIndices(targets)))
				for _, s := range scores {
					got = append(got, s.Loss[0], s.Loss[1], s.KL, float64(s.Top[0]), float64(s.Top[1]))
				}
				return append(got, r.result(device.Matrix{})...)
			})
		}
	})
}

// A broken model must not get a score, nor a token that does not exist.
func TestScoreOfNaN(t *testing.T) {
	eachMatrixDevice(t, func(check matrixCase) {
		const words = 300
		uniform, broken := filled(2, words, func(int, int) float64 { return 1 }), poisoned(2, words)
		copy(broken.row(1)[1:], uniform.values)
		anyWord := expected{(words - 1) / 2.0, (words - 1) / 2.0}
		want := slices.Repeat([]expected{{math.Log(words), 1e-5}, {math.NaN(), 0}, {math.NaN(), 0}, anyWord}, 2)
		check("NaN", want, func(r *matrixRig) (got []float64) {
			scores := make([]device.TokenScore, 2)
			r.ok(r.Score(scores, r.put(uniform), r.put(broken), r.putIndices([]int32{5, 6})))
			for _, s := range scores {
				got = append(got, s.Loss[0], s.Loss[1], s.KL, float64(s.Top[1]))
			}
			return got
		})
	})
}
