package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/quantscope/quantscope/cudabackend"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// runWithoutGPU runs a command line in this process, the same on every machine.
func runWithoutGPU(stdin io.Reader, stdout, stderr io.Writer, args ...string) int {
	a := newApp(stdin, stdout, stderr)
	a.openGPU = func() (*quant.Device, error) { return nil, cudabackend.ErrNoGPU }
	a.probeGPU = func() (cudabackend.Report, error) { return cudabackend.Report{}, cudabackend.ErrNoGPU }
	return a.run(args)
}

// TestScripts runs testdata/*.txtar, where "exits N ARGS" runs quantscope and checks its status.
func TestScripts(t *testing.T) {
	exits := func(ts *testscript.TestScript, _ bool, args []string) {
		if got := runWithoutGPU(strings.NewReader(""), ts.Stdout(), ts.Stderr(), args[1:]...); got != int(args[0][0]-'0') {
			ts.Fatalf("exit status %d, want %s", got, args[0])
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits}})
}

func succeed(t *testing.T, stdin []byte, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := runWithoutGPU(bytes.NewReader(stdin), &stdout, &stderr, args...); status != exitOK {
		t.Fatalf("%v: exit status %d: %s", args, status, &stderr)
	}
	return stdout.Bytes()
}

func readArray(t *testing.T, path, name string) []float32 {
	t.Helper()
	file, err := tensorfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	values, err := file.Read(nil, name)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestKnownAnswers(t *testing.T) {
	type fields = map[string][]float64
	const ends = "[6.8,7.2] --upstream [1,1] --axis 0 --scale 1 --zero-point 0 --signed --bits 4 --gradient "
	const mse = "gaussian --size 2^22 --symmetric --observer mse --bits "
	for _, c := range []struct {
		call      string
		want      fields
		tolerance float64 // relative
	}{
		{"[1,inf,nan,-inf,26] --scale 0.1 --zero-point 0 --signed", fields{"output": {1, 12.7, -12.8, -12.8, 12.7}, "non_finite": {3}}, 1e-6},
		{"[1,inf,nan,-inf,26] --scale 0.1 --zero-point 0 --signed --axis -1", fields{"output": {1, 12.7, -12.8, -12.8, 12.7}, "mask": {1, 0, 0, 0, 0}}, 1e-6},
		{"[0.5] --scale 1 --zero-point 1", fields{"output": {0}, "codes": {1}}, 0},
		{"[-3.4028235e38] --scale 1e-7 --zero-point -128 --signed --axis 0", fields{"output": {0}}, 0},
		{"[-1.149422,2.533506] --bits 4 --symmetric", fields{"scale": {0.337801}, "qmin": {-8}, "qmax": {7}}, 2e-6},
		{"[-1.149422,2.533506] --bits 4 --symmetric --observer fused", fields{"scale": {0.361929}}, 2e-6},
		{"[-53.583977,34.898129]", fields{"scale": {0.346989}, "zero_point": {154}}, 2e-6},
		{"[-53.583977,34.898129] --reduce-range", fields{"scale": {0.696709}, "zero_point": {77}}, 2e-6},
		{"[0.5,2] --symmetric", fields{"scale": {0.015686275}, "zero_point": {0}}, 1e-7},
		{"[0.5,2] --symmetric --observer fused", fields{"scale": {0.007843138}, "zero_point": {-128}}, 1e-7},
		{"[0,0]", fields{"scale": {1.1920929e-7}}, 1e-7},
		{"[0,0] --observer fused", fields{"scale": {0.1}}, 1e-7},
		{ends + "learnable", fields{"grad_scale": {0.2, -0.2}}, 2e-6},
		{ends + "learnable-2020", fields{"grad_scale": {7, 7}}, 0},
		{ends + "lsq", fields{"grad_scale": {0.2, 7}}, 2e-6},
		{"[-2.9,-1.9,4.9,5.9] --upstream [1,1,1,1] --scale 1 --zero-point -2 --signed --bits 3",
			fields{"output": {-2, -2, 5, 5}, "grad_input": {0, 1, 1, 0}, "grad_zero_point": {-2}, "clipped": {0.5}}, 0},
		{mse + "2", fields{"scale": {1.048}}, 0.03},
		{mse + "4", fields{"scale": {0.339}}, 0.03},
	} {
		out := filepath.Join(t.TempDir(), "out.safetensors")
		args := append([]string{"quantize", "--json"}, strings.Fields(c.call)...)
		if !strings.HasPrefix(c.call, mse) {
			args = append(args, "--out", out)
		}
		var printed map[string]json.RawMessage
		if err := json.Unmarshal(succeed(t, nil, args...), &printed); err != nil {
			t.Fatal(err)
		}
		for name, want := range c.want {
			var got []float64
			if raw, ok := printed[name]; !ok {
				for _, v := range readArray(t, out, name) {
					got = append(got, float64(v))
				}
			} else if err := json.Unmarshal([]byte("["+strings.Trim(string(raw), "[]")+"]"), &got); err != nil {
				t.Fatal(err)
			}
			for i := range want {
				if len(got) != len(want) || !(math.Abs(got[i]-want[i]) <= c.tolerance*math.Abs(want[i])) {
					t.Errorf("%s: %s is %v, want %v", c.call, name, got, want)
					break
				}
			}
		}
	}
}

func TestLiveFeed(t *testing.T) {
	var feed []byte
	for _, values := range [][]float32{{-1, 2}, {0, 5, 1}} {
		path := filepath.Join(t.TempDir(), "batch.npy")
		if err := tensorfile.Save(path, []tensorfile.Array{{Name: "x", Shape: []int{len(values)}, Data: values}}); err != nil {
			t.Fatal(err)
		}
		saved, _ := os.ReadFile(path)
		feed = append(feed, saved...)
	}
	args := strings.Fields("observe - --observer minmax --bits 2 --json")
	if got := succeed(t, feed, args...); !bytes.Contains(got, []byte("\n"+`{"batch":1,"min":[-1],"max":[5],"scale":[2],"zero_point":[0]`)) {
		t.Errorf("got %s", got)
	}
	var stdout, stderr bytes.Buffer
	status := runWithoutGPU(bytes.NewReader(feed[:len(feed)-1]), &stdout, &stderr, args...)
	if status != exitFailed || strings.Count(stdout.String(), "\n") != 1 || !strings.Contains(stderr.String(), "middle of the array") {
		t.Errorf("a truncated feed gave status %d, %q and %q", status, &stdout, &stderr)
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestOutputThatCannotBeWritten(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state.safetensors")
	for _, args := range [][]string{
		{"--help"}, {"quantize", "[1,2]", "--backend", "cpu", "--json"},
		{"observe", "uniform", "--size", "8", "--backend", "cpu", "--save-state", state},
	} {
		for failure, want := range map[syscall.Errno]int{syscall.EPIPE: exitOK, syscall.ENOSPC: exitFailed} {
			var stderr bytes.Buffer
			if got := runWithoutGPU(nil, failingWriter{failure}, &stderr, args...); got != want || (stderr.Len() == 0) != (want == exitOK) {
				t.Errorf("%v with %v: status %d, stderr %q", args, failure, got, &stderr)
			}
		}
	}
	if _, err := os.Stat(state); err != nil {
		t.Errorf("a closed pipe cost the state: %v", err)
	}
}
