package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/hub/hubtest"
)

func newHub(t *testing.T) *hubtest.Hub {
	const header = `{"w":{"dtype":"I8","shape":[2,2],"data_offsets":[0,4]}}`
	file := append([]byte{byte(len(header)), 0, 0, 0, 0, 0, 0, 0}, header+"\x01\x02\x03\x64"...)
	return hubtest.New(t, map[string][]byte{"model.safetensors": file, "small/copy.safetensors": file})
}

func TestAnAddressWorksWhereverACheckpointDoes(t *testing.T) {
	for call, want := range map[string]string{
		"report hf://owner/name":                                 "hf://owner/name: safetensors",
		"diff hf://owner/name hf://owner/name/small":             "hf://owner/name/small against hf://owner/name\n",
		"report hf://owner/name --json":                          `"name":"w"`,
		"quantize hf://owner/name@v1:w --json":                   `"shape":[2,2]`,
		"observe --data hf://owner/name --json":                  `"batch":1`,
		"diff hf://owner/name hf://owner/name/small --json":      `"name":"w"`,
		"quantize hf://owner/name/small/copy.safetensors --json": `"shape":[2,2]`,
	} {
		newHub(t)
		if got := succeed(t, nil, strings.Fields(call)...); !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s printed %s", call, got)
		}
	}
}

func TestOnlyTheUserStartsADownload(t *testing.T) {
	h, scenario := newHub(t), filepath.Join(t.TempDir(), "demo.yaml")
	if err := os.WriteFile(scenario, []byte("version: 1\ntitle: Demo\nsteps:\n  - set: {data: \"hf://owner/name:w\"}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if status := runWithoutGPU(nil, &out, &out, "play", scenario, "--headless"); status != exitFailed || !strings.Contains(out.String(), "has not been downloaded") {
		t.Errorf("exit status %d: %s", status, &out)
	}
	succeed(t, nil, "__complete", "report", "hf://owner/name:")
	runWithoutGPU(nil, &out, &out, "diff", "hf://owner/name")
	if asked := h.Requests(); len(asked) > 0 {
		t.Errorf("%v was asked for", asked[0].URL)
	}
	succeed(t, nil, "report", "hf://owner/name")
	h.Requests()
	if succeed(t, nil, "play", scenario, "--headless"); len(h.Requests()) > 0 {
		t.Error("the scenario went online")
	}
}
