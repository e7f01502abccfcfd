package layer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Negligible is a change in SQNR, in decibels, that other samples could as well reverse.
const Negligible = 0.15

func insight(c *Charts) string {
	switch p := c.Picture; {
	case c.Unavailable != "":
		return safetext.Line(c.Unavailable) + "."
	case p == nil:
		return fmt.Sprintf("Gathering what %s reads.", safetext.Line(c.Name))
	case c.Stale:
		return fmt.Sprintf("Working. The faint figures are still those of %s.", p.Label)
	case math.IsNaN(p.Now.OutputSQNR) || math.IsInf(p.Now.OutputSQNR, -1):
		return "The output's SQNR has no value: the float output is all 0, or the weight or its inputs hold NaN or Inf."
	case p.Before != nil || p.Done == 0:
		return fmt.Sprintf("GPTQ has rounded %d of %d columns. The rest are still float, and have moved to make up for the errors so far.", p.Done, c.Shape[1])
	case math.IsInf(p.Now.OutputSQNR, 1):
		return "The output is exact on the held-out samples."
	case p.Now == p.Plain:
		return plainInsight(c) + caveat(c)
	}
	return remedyInsight(c) + caveat(c)
}

func plainInsight(c *Charts) string {
	channels, share := c.Plain.Salient()
	largest := fmt.Sprintf("The %d largest of %d input channels cause", channels, c.Shape[1])
	if channels == 1 {
		largest = fmt.Sprintf("The largest of %s causes", numfmt.Plural(c.Shape[1], "input channel", "input channels"))
	}
	text := fmt.Sprintf("%s %.0f %% of the output's error.", largest, 100*share)
	switch best := c.ShootOut.BestFree(); {
	case best == nil:
		return text
	case best.Gain < Negligible:
		return text + " No method helps here."
	default:
		return fmt.Sprintf("%s With no more bits, the most to gain is %s: %s.", text, numfmt.Decibels(best.Gain), best.Name)
	}
}

func remedyInsight(c *Charts) string {
	r, gain, weights := c.recipe, c.Gain(), c.Now.WeightSQNR-c.Plain.WeightSQNR
	names := r.remedyNames()
	if len(names) == 0 { // an observer that takes the extremes by another name
		return plainInsight(c)
	}
	who, does, gains := numfmt.Listed(names, "and"), "does", "gains"
	if who = strings.ToUpper(who[:1]) + who[1:]; len(names) > 1 {
		does, gains = "do", "gain"
	}
	var text string
	switch {
	case gain <= -Negligible:
		text = fmt.Sprintf("%s %s not help here: the output loses %s against plain rounding.", who, does, numfmt.Decibels(-gain))
	case gain < Negligible:
		text = fmt.Sprintf("%s %s not help here: the output is as with plain rounding.", who, does)
	case weights <= -Negligible:
		return fmt.Sprintf("%s %s %s in the output, though the weights lose %s.", who, gains, numfmt.Decibels(gain), numfmt.Decibels(-weights))
	default:
		return fmt.Sprintf("%s %s %s in the output over plain rounding.", who, gains, numfmt.Decibels(gain))
	}
	if r.method.Smooth && !r.roundsInput() && !c.Facts.Unscaled {
		text += " Smoothing is for rounded inputs: set activation-bits."
	}
	return text
}

// caveat says what limits the method in force.
func caveat(c *Charts) string {
	m, f, channels := c.recipe.method, c.Facts, c.Shape[1]
	switch {
	case f.Unscaled && (m.Smooth || m.Algorithm == ptq.AWQ):
		return " This input takes no scales, since none can be folded through the GELU before it."
	case m.Rotate && c.Now.Hadamard == 1:
		return " An odd number of channels cannot be rotated."
	case m.Algorithm == ptq.GPTQ && f.Fitting < 2*channels:
		return fmt.Sprintf(" It has too few samples to do its best: %s for %d channels.", numfmt.Count(f.Fitting), channels)
	case f.HeldOut < 32:
		return fmt.Sprintf(" The figures are rough, with %s held out.", numfmt.Plural(f.HeldOut, "sample", "samples"))
	case f.Dead > 0:
		return fmt.Sprintf(" %s dead: 0 in every fitting sample.", numfmt.Plural(f.Dead, "channel is", "channels are"))
	}
	return ""
}

// remedyNames lists them in the order in which they apply.
func (r recipe) remedyNames() []string {
	when := func(applies bool, name string) string {
		if applies {
			return name
		}
		return ""
	}
	m, clips := r.method, r.choice.Method.Searches() && (r.choice.Format.IsInt() || r.static)
	return slices.DeleteFunc([]string{
		when(m.Smooth, "SmoothQuant"), when(m.Algorithm == ptq.AWQ, "AWQ"), when(m.Rotate, "the rotation"), when(clips, "clipping"),
		when(m.Weighted, "the importance matrix"), when(m.Algorithm == ptq.GPTQ, "GPTQ"),
	}, func(name string) bool { return name == "" })
}
