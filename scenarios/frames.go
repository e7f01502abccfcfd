package scenarios

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// frameTime is the virtual time of one frame of an animation.
const frameTime = time.Second / 30

// frame is an action, and how long its result stays on screen.
type frame struct {
	action lab.Action
	hold   time.Duration
}

// sweep turns a setting from one value to another. from may be empty.
type sweep struct {
	setting  lab.Setting
	from, to string
}

func sweepableNames() []string {
	var names []string
	for _, s := range feature.All.Settings {
		if s.Kind == lab.Integer || s.Kind == lab.Number || s.Kind == lab.Numbers {
			names = append(names, s.Name)
		}
	}
	return names
}

// frames cuts a step into what is seen. Their actions add up to the step's, so
// a replay ends on the same numbers at any speed.
func (s *Step) frames(ctx context.Context, l *lab.Lab) ([]frame, error) {
	if s.Kind == Sweep {
		return s.sweep.frames(ctx, l, s.Duration)
	}
	if len(s.Actions) == 1 && !s.atOnce {
		if count, counted := repetitions(s.Actions[0]); counted {
			return repeatedFrames(s.Actions[0], count), nil
		}
	}
	frames := make([]frame, len(s.Actions))
	for i, a := range s.Actions {
		frames[i].action = a
	}
	return frames, nil
}

// repeatedFrames shows a few batches slowly, and many in about four seconds.
func repeatedFrames(a lab.Action, count int) []frame {
	frames := make([]frame, min(count, 120))
	hold := min(max(2*time.Second/time.Duration(len(frames)), frameTime), time.Second/4)
	for i := range frames {
		a.Arg, a.Continues = strconv.Itoa(count*(i+1)/len(frames)-count*i/len(frames)), i > 0
		frames[i] = frame{a, hold}
	}
	return frames
}

func (s sweep) frames(ctx context.Context, l *lab.Lab, duration time.Duration) ([]frame, error) {
	now, err := l.SnapshotOf(ctx, lab.ResultOnly)
	if err != nil {
		return nil, err
	}
	to, _ := strconv.ParseFloat(s.to, 64)
	from := s.setting.Value(now.State)
	if s.from != "" {
		from, err = strconv.ParseFloat(s.from, 64)
	}
	if err != nil || !numfmt.Finite(from) {
		from = to // from none or auto there is no way but a jump
	}
	whole := s.setting.Kind == lab.Integer || s.setting.Name == "zero-point" && !now.FloatZeroPoint
	count := max(int(duration/frameTime), 1)
	var values []string
	for i := range count {
		t := float64(i) / float64(count)
		value := from + float64((to-from)*t)
		if !whole && s.setting.Min > 0 {
			value = from * math.Pow(to/from, t) // a scale or a rate moves by ratios
		}
		if whole {
			values = append(values, strconv.FormatFloat(math.Round(value)+0, 'f', 0, 64))
		} else if text := strconv.FormatFloat(value, 'g', 4, 64); s.setting.Check(text) == nil {
			values = append(values, text)
		}
	}
	values = slices.Compact(append(values, s.to))
	frames := make([]frame, len(values))
	for i, value := range values {
		frames[i] = frame{lab.SetAction(s.setting.Name, value), duration / time.Duration(len(values))}
		frames[i].action.Continues = i > 0
	}
	return frames, nil
}
