package hostmem

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	if err := Check(checkedFrom); err != nil {
		t.Errorf("16 MiB are refused: %v", err)
	}
	if err := Check(1 << 50); err == nil || !strings.Contains(err.Error(), "1048576.0 GiB are needed") {
		t.Errorf("a pebibyte gives %v", err)
	}
}

func TestTotalReadsNoFileTwice(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { Total() }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
}
