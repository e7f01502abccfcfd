// Package lm measures what quantization does to a language model's predictions.
//
// The protocol is that of llama.cpp's perplexity tool. A text is cut into disjoint
// windows, and only the second half of each is scored, so that every prediction
// has at least half a window to go by.
package lm

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// MinContext is the shortest window that has a prediction to score.
const MinContext = 4

// Text is whole windows of Context tokens.
type Text struct {
	Tokens  []int32
	Context int
}

// Cut makes at most so many windows, or with 0 all that tokens holds. bos, unless
// it is negative, replaces each window's first token.
func Cut(tokens []int32, context, windows int, bos int32) (Text, error) {
	if context < MinContext {
		return Text{}, fmt.Errorf("a context of %d tokens has no prediction to score; the least is %d", context, MinContext)
	}
	if len(tokens) < context {
		return Text{}, fmt.Errorf("the text has %d tokens, and one window needs %d; give more text, or a shorter context", len(tokens), context)
	}
	if all := len(tokens) / context; windows == 0 || windows > all {
		windows = all
	}
	t := Text{slices.Clone(tokens[:windows*context]), context}
	for i := 0; bos >= 0 && i < len(t.Tokens); i += context {
		t.Tokens[i] = bos
	}
	return t, nil
}

// Windows returns their number.
func (t Text) Windows() int { return len(t.Tokens) / t.Context }

func (t Text) equal(u Text) bool { return t.Context == u.Context && slices.Equal(t.Tokens, u.Tokens) }

// Slice returns the windows from … to-1, or as many of them as there are.
func (t Text) Slice(from, to int) Text {
	return Text{t.Tokens[from*t.Context : min(to, t.Windows())*t.Context], t.Context}
}

// Scored returns the positions whose predictions count. Each predicts the token after it.
func (t Text) Scored() (positions []int32) {
	for i := range t.Tokens {
		if at := i % t.Context; at >= t.Context/2 && at <= t.Context-2 {
			positions = append(positions, int32(i))
		}
	}
	return positions
}

// Estimate is a mean over tokens, with its standard error.
type Estimate struct{ Mean, Error float64 }

// Percent returns a share in hundredths.
func (e Estimate) Percent() Estimate { return Estimate{100 * e.Mean, 100 * e.Error} }

// String ends both numbers at the error's second digit, or at its first if that is the sixth decimal.
func (e Estimate) String() string {
	switch {
	case !numfmt.Finite(e.Error) || e.Error == 0: // of one token, or of tokens that are all alike
		return numfmt.Padded(e.Mean, 3)
	case e.Error < 1e-6 || e.Mean >= 1e5:
		return numfmt.Brief(e.Mean) + " ± " + numfmt.Sig(e.Error, 1)
	}
	return fmt.Sprintf("%.[1]*[2]f ± %.[1]*[3]f", min(max(1-int(math.Floor(math.Log10(e.Error))), 0), 6), e.Mean, e.Error)
}

// Totals add up tokens' scores. The zero value has seen none.
type Totals struct {
	Tokens                         int
	floatLoss, loss, kl, agreement moments
}

type moments struct{ sum, squares float64 }

func (m *moments) add(v float64) { m.sum, m.squares = m.sum+v, m.squares+v*v }

func (m moments) over(tokens int) Estimate {
	n := float64(tokens)
	return Estimate{m.sum / n, math.Sqrt(max(m.squares/n-m.sum*m.sum/n/n, 0) / (n - 1))}
}

// Add counts more tokens.
func (t *Totals) Add(scores []device.TokenScore) {
	for _, s := range scores {
		t.Tokens++
		t.floatLoss.add(s.Loss[0])
		t.loss.add(s.Loss[1])
		t.kl.add(s.KL)
		if math.IsNaN(s.KL) { // a side has no first choice
			t.agreement.add(s.KL)
		} else if s.Top[0] == s.Top[1] {
			t.agreement.add(1)
		}
	}
}

// Join counts the tokens of other totals too.
func (t *Totals) Join(other Totals) {
	t.Tokens += other.Tokens
	for to, from := range map[*moments]moments{&t.floatLoss: other.floatLoss, &t.loss: other.loss, &t.kl: other.kl, &t.agreement: other.agreement} {
		to.sum, to.squares = to.sum+from.sum, to.squares+from.squares
	}
}

// FloatPerplexity is e to the float model's mean loss.
func (t Totals) FloatPerplexity() Estimate { return perplexity(t.floatLoss.over(t.Tokens)) }

// Perplexity is the quantized model's.
func (t Totals) Perplexity() Estimate { return perplexity(t.loss.over(t.Tokens)) }

func perplexity(loss Estimate) Estimate {
	return Estimate{math.Exp(loss.Mean), math.Exp(loss.Mean) * loss.Error}
}

// KL is the mean of KL(float ‖ quantized), in nats.
func (t Totals) KL() Estimate { return t.kl.over(t.Tokens) }

// Agreement is the share of tokens for which both models' first choice is the same.
func (t Totals) Agreement() Estimate { return t.agreement.over(t.Tokens) }
