package language

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
)

// Charts is what the Language view draws. A part is nil until it has first been
// measured. Its texts are a model's or a user's, and not safe to print as they are.
type Charts struct {
	// Unavailable says why there is nothing to draw, or is empty.
	Unavailable string
	// Model and Text name what is run, and Label the quantized side.
	Model, Text, Label string
	Outline            *transformer.Model
	Context, Windows   int
	// Tokens are those that are predicted: the second half of each window. Token is the selected one, or -1.
	Tokens []string
	Token  int
	// Doing names the work in hand, or is empty.
	Doing    string
	Progress float64
	// OtherPin tells that the pin is of another model or text, and so is not compared.
	OtherPin bool

	Scores     *Scores
	Prediction *Prediction
	Writing    [2]*Writing // the float model's first
	BuildUp    *BuildUp
	Map        *Map

	basis basis
}

// Freshness marks a part that is of earlier settings, and stands in until the new one is measured.
type Freshness struct{ Stale bool }

func (f *Freshness) markStale() { f.Stale = true }

func staleCopy[T any, P interface {
	*T
	markStale()
}](part P) P {
	if part == nil {
		return nil
	}
	stale := *part
	P(&stale).markStale()
	return &stale
}

// Scores compare the two sides on the text.
type Scores struct {
	Freshness
	lm.Totals
	Label string // of the quantized side
	// Each has a score for each of [Charts.Tokens], or if Partial for the first of them.
	Each    []device.TokenScore
	Partial bool

	BitsPerValue      float64
	Bytes, FloatBytes int64
}

// Worst returns the token with the greatest KL.
func (s *Scores) Worst() int { return worstToken(s.Each) }

func worstToken(scores []device.TokenScore) (worst int) {
	for i, s := range scores {
		if s.KL > scores[worst].KL {
			worst = i
		}
	}
	return worst
}

// Prediction is what both sides expect in one token's place.
type Prediction struct {
	Freshness
	Token int
	KL    float64
	// Top has each side's likeliest candidates, and Actual is the token that the text has.
	Top    [2][]Candidate
	Actual Candidate
}

// Candidate is a token, with its probability on each side.
type Candidate struct {
	ID          int32
	Piece       string
	Probability [2]float64
}

const topCandidates = 8

func newPrediction(m *source, logits [2][]float32, actual int32, token int, kl float64) *Prediction {
	var logSums [2]float64
	var top [2][]int32
	for side, row := range logits {
		peak, sum := float64(slices.Max(row)), 0.0
		for id, logit := range row {
			sum += math.Exp(float64(logit) - peak)
			at := len(top[side])
			for at > 0 && logit > row[top[side][at-1]] {
				at--
			}
			if at < topCandidates {
				top[side] = slices.Insert(top[side], at, int32(id))[:min(len(top[side])+1, topCandidates)]
			}
		}
		logSums[side] = peak + math.Log(sum)
	}
	candidate := func(id int32) Candidate {
		c := Candidate{ID: id, Piece: m.Tokenizer.Piece(id)}
		for side := range logits {
			c.Probability[side] = math.Exp(float64(logits[side][id]) - logSums[side])
		}
		return c
	}
	p := &Prediction{Token: token, KL: kl, Actual: candidate(actual)}
	for side, ids := range top {
		for _, id := range ids {
			p.Top[side] = append(p.Top[side], candidate(id))
		}
	}
	return p
}

// Writing is one side's continuation of the prompt.
type Writing struct {
	Freshness
	Prompt   string
	IDs      []int32
	Pieces   []string
	Finished bool
}

// SharedTokens returns how many tokens both sides write alike, and whether they
// then part. It is not known while either is stale, or has yet to get that far.
func (c *Charts) SharedTokens() (shared int, parted, known bool) {
	a, b := c.Writing[floatSide], c.Writing[quantizedSide]
	if a == nil || b == nil || a.Prompt != b.Prompt {
		return 0, false, false
	}
	fresh := !a.Stale && !b.Stale
	for ; shared < min(len(a.IDs), len(b.IDs)); shared++ {
		if a.IDs[shared] != b.IDs[shared] {
			return shared, true, fresh
		}
	}
	return shared, false, fresh && a.Finished && b.Finished
}

// BuildUp is the SQNR of the residual stream after each block, in decibels.
type BuildUp struct {
	Freshness
	SQNR []float64
}
