package feature_test

import (
	"fmt"
	"strings"
	"testing"
)

func inDecibels(sqnr float64) string { return fmt.Sprintf("%.1f dB", sqnr) }

func TestARemedyNamesTheJudgesMeasureAndTheRowsItWipes(t *testing.T) {
	// The last tensor's second row is under an observer's least scale, so every integer choice wipes it.
	for _, data := range []string{"toy-model:mlp.down.weight", "[[1,0.3,0.52,-0.7],[1e-12,2e-12,1e-12,3e-12],[9,3.1,5,-0.1]]"} {
		for judge, measure := range map[string]string{"sqnr": "SQNR", "median": "median row"} {
			b, remedies := open(t, "view=model judge="+judge+" data="+data), 0
			for _, now := range b.do().Model.Shootout.Trials {
				s := b.do("use " + now.String())
				for _, trial := range s.Model.Shootout.Trials {
					_, claim, found := strings.Cut(s.Insight, ". "+trial.String()+" ")
					if !found {
						continue
					}
					remedies++
					if !strings.Contains(claim, measure+" "+inDecibels(trial.Score(judge == "median"))) || trial.Wiped > now.Wiped ||
						strings.HasPrefix(claim, fmt.Sprintf("still wipes %d row", trial.Wiped)) != (trial.Wiped > 0) {
						t.Errorf("by %s, %v wipes %d rows: %s", judge, trial.Candidate, trial.Wiped, s.Insight)
					}
				}
			}
			if remedies == 0 {
				t.Errorf("%s has no remedy by %s", data, judge)
			}
		}
	}
}
