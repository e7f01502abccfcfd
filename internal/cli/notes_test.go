package cli

import (
	"io"
	"strings"
	"testing"
)

func TestWhatTheReaderAssumedIsSaid(t *testing.T) {
	for _, command := range []string{"quantize", "observe"} {
		for data, want := range map[string]string{"bfloat16.npy": "read as bfloat16", "sharded/model-00002-of-00002.safetensors": "one shard"} {
			var stderr strings.Builder
			status := runWithoutGPU(nil, io.Discard, &stderr, command, "../tensorfile/testdata/recorded/"+data, "--json")
			if status != 0 || strings.Count(stderr.String(), want) != 1 {
				t.Errorf("%s %s: exit status %d, and %q", command, data, status, &stderr)
			}
		}
	}
}
