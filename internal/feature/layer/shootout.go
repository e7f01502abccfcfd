package layer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// plain is the settings that leave the grid as it is, and only round to it.
const plain = "algorithm=rtn smooth=none rotate=false observer=minmax imatrix=false awq-alpha=auto act-order=true columns=all"

func assignments(settings string) (all []lab.Assignment) {
	for field := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(field, "=")
		all = slices.DeleteFunc(all, func(a lab.Assignment) bool { return a.Name == name })
		all = append(all, lab.Assignment{Name: name, Value: value})
	}
	return all
}

// remedies returns plain rounding, and then what can be done about it on this grid.
func (s state) remedies(shape []int) (rows []Remedy) {
	add := func(name, cost, settings string) {
		use, tried := lab.Action{Verb: lab.Set, Set: assignments(plain + " " + settings)}, s.Clone()
		if tried.Assume(use.Set...) != nil { // such as a bit more than the most
			return
		}
		r := Remedy{Name: name, Cost: cost, Use: use, recipe: stateOf(tried).recipe(shape)}
		if r.InForce = r.recipe == s.recipe(shape); len(rows) > 0 {
			r.Bits = r.recipe.choice.BitsPerValue(shape) - rows[0].recipe.choice.BitsPerValue(shape)
			r.widens = r.Bits > 0 || r.recipe.activations.Grid != rows[0].recipe.activations.Grid
		}
		if r.recipe.check(shape) == nil || len(rows) == 0 {
			rows = append(rows, r)
		}
	}
	const group = 32
	isInt, inputBits := s.Format == quant.Int, language.SettingsOf(s.State).ActivationBits
	if add("plain rounding", "", ""); isInt {
		add("clipping", "a search", "observer=mse")
	} else if s.Format.IsKQuant() {
		add("imatrix", "samples", "imatrix=true")
	}
	add("GPTQ", "samples", "algorithm=gptq")
	if isInt {
		add("GPTQ, clipping", "samples", "algorithm=gptq observer=mse")
	}
	add("AWQ", "samples", "algorithm=awq")
	add("SmoothQuant", "samples", "smooth=0.5")
	add("rotation", "run time", "rotate=true")
	if isInt && !s.QMin.Set && !s.QMax.Set {
		add("one more bit", "", fmt.Sprint("bits=", s.Bits+1))
	}
	if s.Format.Block() == 0 && s.Group.Or(shape[1]) > group {
		add(fmt.Sprint("groups of ", group), "", fmt.Sprint("group=", group))
	}
	if inputBits.Set {
		add("inputs +1 bit", "run time", fmt.Sprint("activation-bits=", inputBits.Value+1))
	}
	return rows
}

// score tries each recipe, and returns the trials so far.
func (m *measuring) score(r *job.Runner[scoresKey, *Trial], doing string, recipes []recipe) ([]*Trial, bool) {
	return run(m, r, scoresKey{m.loadKey, fmt.Sprintf("%#v", recipes)}, doing, false, func(ctx context.Context, e *engine, from int, emit func(*Trial)) error {
		for i := from; i < len(recipes); i++ {
			t, err := e.try(job.Part(ctx, i, len(recipes)), recipes[i], false)
			if err != nil {
				return err
			}
			emit(t)
		}
		return nil
	})
}

type scoresKey struct {
	loadKey
	recipes string
}

func (m *measuring) shootOut(rows []Remedy) *ShootOut {
	var recipes []recipe
	for _, r := range rows {
		recipes = append(recipes, r.recipe)
	}
	trials, finished := m.score(&m.cache.shootOuts, "trying each remedy", recipes)
	for i, t := range trials {
		rows[i].Trial, rows[i].Gain = t, gain(t, trials[0])
	}
	return &ShootOut{rows, finished}
}

// smoothing is nil unless SmoothQuant comes before plain rounding.
func (m *measuring) smoothing(r recipe) Curve {
	if !r.method.Smooth || r.method.Algorithm != ptq.RTN {
		return nil
	}
	curve := make(Curve, 11)
	recipes := slices.Repeat([]recipe{r}, len(curve))
	for i := range recipes {
		recipes[i].method.SmoothAlpha = curve.Alpha(i)
	}
	trials, finished := m.score(&m.cache.curves, "trying each α", recipes)
	if !finished {
		return nil
	}
	for i, t := range trials {
		curve[i] = Noise(t.OutputSQNR)
	}
	return curve
}
