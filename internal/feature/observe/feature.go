// Package observe shows the observer following a stream, and a race of observers.
package observe

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// View names the view.
const View = "observe"

// Feature returns the Observe view.
func Feature() lab.Feature {
	return lab.Feature{
		Views: []lab.View{tensor.NewView(lab.View{Name: View, Title: "Observe", Help: "The observer's range and parameters as batches stream."}, nil, chart, insight)},
		Metrics: append([]lab.Metric{
			tensor.NewMetric(View, "half-life", "half-life", lab.Plain, "The batches that the moving average needs to go half way.", func(c *Charts) float64 { return c.HalfLife }).Counted("batch", "batches"),
		}, raceMetrics()...),
	}
}

func raceMetrics() []lab.Metric {
	var metrics []lab.Metric
	for _, method := range quant.Methods() {
		of := func(pick func(tensor.Racer) float64) func(*Charts) float64 {
			return func(c *Charts) float64 {
				if i := slices.IndexFunc(c.Race, func(r tensor.Racer) bool { return r.Method == method }); i >= 0 {
					return pick(c.Race[i])
				}
				return math.NaN()
			}
		}
		metrics = append(metrics,
			tensor.NewMetric(View, "race-db."+method.String(), method.String(), lab.Decibels,
				fmt.Sprintf("In a race, the SQNR of %v on the current batch.", method), of(func(r tensor.Racer) float64 { return r.SQNR })),
			tensor.NewMetric(View, "held-out-db."+method.String(), method.String(), lab.Decibels,
				"The same on a clean, held-out batch.", of(func(r tensor.Racer) float64 { return r.HeldOut })))
	}
	return metrics
}
