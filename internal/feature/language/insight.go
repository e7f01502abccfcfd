package language

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

func insight(c *Charts) string {
	s := c.Scores
	switch {
	case c.Unavailable != "":
		return safetext.Line(c.Unavailable) + "."
	case s == nil:
		return fmt.Sprintf("Running %s on %s tokens, in float and quantized.", c.Model, numfmt.Count(c.Windows*c.Context))
	case s.Stale && c.Doing == Fitting:
		return fmt.Sprintf("Fitting %s to the calibration text. The faint figures are still those of %s.", c.Label, s.Label)
	case s.Stale:
		return fmt.Sprintf("Scoring %s. The faint figures are still those of %s.", c.Label, s.Label)
	case !numfmt.Finite(s.KL().Mean):
		return "The KL is not finite: a model's numbers have overflowed, or it holds NaN."
	case s.KL().Mean == 0:
		return "Both models predict exactly alike on this text, so KL is 0."
	}
	return scoreInsight(s) + remark(c)
}

func scoreInsight(s *Scores) string {
	changed, tokens := 0, numfmt.Plural(s.Tokens, "token", "tokens")
	for _, each := range s.Each {
		if each.Top[0] != each.Top[1] {
			changed++
		}
	}
	if s.Partial {
		tokens += " so far"
	}
	choice := fmt.Sprintf("The first choice changes at %s of %s", numfmt.Count(changed), tokens)
	if changed == 0 {
		choice = "No first choice changes in " + tokens
	}
	switch ratio := s.Perplexity().Mean / s.FloatPerplexity().Mean; {
	case ratio >= 2:
		return fmt.Sprintf("%s, and perplexity grows %s-fold.", choice, numfmt.Sig(ratio, 2))
	case ratio >= 1:
		return fmt.Sprintf("%s, and perplexity rises %s.", choice, numfmt.Percent(ratio-1))
	default:
		return fmt.Sprintf("%s. Perplexity falls %s on this text, yet KL shows that the model has changed.", choice, numfmt.Percent(1-ratio))
	}
}

// remark names the worst layer, once all have been tried.
func remark(c *Charts) string {
	if c.OtherPin {
		return " The pin is of another model or text, and is not compared."
	}
	if m := c.Map; m.Complete() && m.Quantized > 1 && m.Worst >= 0 && m.Cells[m.Worst].KL.Mean > 0 {
		worst := m.Cells[m.Worst]
		return fmt.Sprintf(" Alone, %s costs the most: KL %s.", Describe(worst.Layer), numfmt.Padded(worst.KL.Mean, 2))
	}
	return ""
}

// Describe names a layer in a sentence.
func Describe(l *transformer.Layer) string {
	if l.Block < 0 {
		return "the " + l.Kind
	}
	return fmt.Sprintf("block %d's %s", l.Block, l.Kind)
}
