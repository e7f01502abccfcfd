package pyscript

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

var folder = flag.String("scripts", "", "a folder for each state's script and result, for scripts/check_python.py")

// TestStates covers what only a running lab reaches. FILE is a saved 6×5×7 tensor.
func TestStates(t *testing.T) {
	file, values := filepath.Join(cmp.Or(*folder, t.TempDir()), "it's \"x\".npy"), make([]float32, 210)
	for i := range values {
		values[i] = float32(math.Sin(float64(i * i)))
	}
	if os.PathSeparator == '\\' {
		file = strings.ReplaceAll(file, `"`, "")
	}
	if err := tensorfile.Save(file, []tensorfile.Array{{Name: "x", Shape: []int{6, 5, 7}, Data: values}}); err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct{ commands, want string }{
		{"bits 4", "observer(x)"},
		{"data drifting; stream 37", "not seen just this batch"},
		{"data drifting; stream 37; reset-observer", "observer(x)"},
		{"data laplace; shift 1.5; shift -0.3; outlier 40", "x.view(-1)[21845] = 40.0"},
		{"axis 0; index 7; assign nan; index 9; assign -inf; view gradients", "[7] = torch.nan"},
		{"data FILE; slices; stream 8; shift 0.25; index 3; assign 9", "[3]\n"},
		{"data FILE; group 4; observe; bits 3", "observer(rows)"},
		{"bits 4; view gradients; learn 20", "were learned"},
		{"bits 3; symmetric; gradient lsq; grad-factor auto; view gradients; learn 5", "no operator for LSQ"},
		{"bits 4; axis 0; reduction sum; gradient learnable-2020; view gradients", "learnable-2020"},
		{"observer mse; group 16; stream 2", "unpack("},
		{"format mxfp4; outlier 100; view gradients", "straight-through"},
	} {
		l, err := feature.All.Open(t.Context(), lab.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for command := range strings.SplitSeq(c.commands, ";") {
			action, err := feature.All.ParseCommand(strings.Replace(command, "FILE", file, 1))
			if err == nil {
				_, err = l.Apply(t.Context(), action)
			}
			if err != nil {
				t.Fatalf("%s: %v", command, err)
			}
		}
		script, err := Script(t.Context(), l)
		if err != nil || !strings.Contains(script, c.want) {
			t.Errorf("%s: want %q, got error %v and\n%s", c.commands, c.want, err, script)
		}
		if *folder != "" {
			saveForPyTorch(t, l, script, filepath.Join(*folder, fmt.Sprintf("state-%02d", i)))
		}
		l.Close()
	}
}

// saveForPyTorch saves a script beside the lab's result, and the selected set's gradient if it is shown.
func saveForPyTorch(t *testing.T, l *lab.Lab, script, stem string) {
	s, err := l.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	result, err := tensor.Export(t.Context(), l, nil)
	if err != nil {
		t.Fatal(err)
	}
	arrays := []tensorfile.Array{
		{Name: "output", Shape: tensor.Of(s).Input.Shape, Data: result.Output},
		{Name: "scale", Shape: []int{tensor.Of(s).Sets()}, Data: tensor.Of(s).Params.Scale},
		{Name: "zero_point", Shape: []int{tensor.Of(s).Sets()}, Data: tensor.Of(s).Params.ZeroPoint},
		{Name: "mse", Data: []float64{tensor.Of(s).Result.MSE}},
	}
	if g := tensor.ChartsOf[gradients.Charts](s); g != nil && g.Sums.Scale != 0 {
		arrays = append(arrays,
			tensorfile.Array{Name: "set", Data: []int32{int32(tensor.Of(s).Set)}},
			tensorfile.Array{Name: "grad_scale", Data: []float64{g.Sums.Scale}})
	}
	if err := tensorfile.Save(stem+".npz", arrays); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(stem+".py", []byte(script), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestLiterals(t *testing.T) {
	for got, want := range map[string]string{
		text("a\"b'\\\n\x1b"):                 `"a\"b'\\\n\x1b"`,
		text("é\u202e😀\xff"):                  `"\u00e9\u202e\U0001f600\udcff"`,
		number(3):                             "3.0",
		number(0.1):                           "0.1",
		number(float32(math.Inf(-1))):         "-torch.inf",
		number(float32(math.Copysign(0, -1))): "-0.0",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
