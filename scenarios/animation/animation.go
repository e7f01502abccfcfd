// Package animation cuts a sweep or a repeated action into the frames that are seen.
package animation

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

// FrameTime is the virtual time of one frame of an animation.
const FrameTime = time.Second / 30

// Frame is an action, and how long its result stays on screen.
type Frame struct {
	Action lab.Action
	Hold   time.Duration
}

// Sweep turns a setting from one value to another. from may be empty.
type Sweep struct {
	Setting  lab.Setting
	From, To string
}

func SweepableNames() []string {
	var names []string
	for _, s := range feature.All.Settings {
		if s.Kind == lab.Integer || s.Kind == lab.Number || s.Kind == lab.Numbers {
			names = append(names, s.Name)
		}
	}
	return names
}

// Repeated shows a few batches slowly, and many in about four seconds.
func Repeated(a lab.Action, count int) []Frame {
	frames := make([]Frame, min(count, 120))
	hold := min(max(2*time.Second/time.Duration(len(frames)), FrameTime), time.Second/4)
	for i := range frames {
		a.Arg, a.Continues = strconv.Itoa(count*(i+1)/len(frames)-count*i/len(frames)), i > 0
		frames[i] = Frame{a, hold}
	}
	return frames
}

func (s Sweep) Frames(ctx context.Context, l *lab.Lab, duration time.Duration) ([]Frame, error) {
	now, err := l.SnapshotOf(ctx, lab.ResultOnly)
	if err != nil {
		return nil, err
	}
	to, _ := strconv.ParseFloat(s.To, 64)
	from := s.Setting.Value(now.State)
	if s.From != "" {
		from, err = strconv.ParseFloat(s.From, 64)
	}
	if err != nil || !numfmt.Finite(from) {
		from = to // from none or auto there is no way but a jump
	}
	whole := s.Setting.Kind == lab.Integer || s.Setting.Name == "zero-point" && !now.FloatZeroPoint
	count := max(int(duration/FrameTime), 1)
	var values []string
	for i := range count {
		t := float64(i) / float64(count)
		value := from + float64((to-from)*t)
		if !whole && s.Setting.Min > 0 {
			value = from * math.Pow(to/from, t) // a scale or a rate moves by ratios
		}
		if whole {
			values = append(values, strconv.FormatFloat(math.Round(value)+0, 'f', 0, 64))
		} else if text := strconv.FormatFloat(value, 'g', 4, 64); s.Setting.Check(text) == nil {
			values = append(values, text)
		}
	}
	values = slices.Compact(append(values, s.To))
	frames := make([]Frame, len(values))
	for i, value := range values {
		frames[i] = Frame{lab.SetAction(s.Setting.Name, value), duration / time.Duration(len(values))}
		frames[i].Action.Continues = i > 0
	}
	return frames, nil
}
