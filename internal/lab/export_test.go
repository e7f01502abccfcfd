package lab

import "context"

// Measure computes one metric, whatever view is open.
func (l *Lab) Measure(m Metric) (float64, error) {
	snapshot, err := l.SnapshotOf(context.Background(), m.View)
	if err != nil {
		return notANumber, err
	}
	return m.Of(snapshot), nil
}

// Text returns a setting's value in the form that sets it exactly.
func (s *Snapshot) Text(setting Setting) string { return setting.text(s.state) }

// Comparison is set if the last action compared the backends.
func (s *Snapshot) Comparison() *comparison { return s.state.comparison }
