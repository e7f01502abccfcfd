package layer_test

import (
	"errors"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/featuretest"
)

func TestSlowWorkLeavesTheLastPictureOnScreen(t *testing.T) {
	mock, gpu := featuretest.NewMockGPU()
	b := makeLayerOf(512, 512, 64).open(t, gpu, "")
	before := b.Settle().metric("layer-output-db")
	mock.Gate.Lock()
	s := b.Live("rotate")
	if says(t, s, "faint figures"); !s.Working || !s.Stale || s.metric("layer-output-db") != before {
		t.Errorf("working %v, stale %v", s.Working, s.Stale)
	}
	if s = b.Live("undo"); s.Working || s.Stale {
		t.Errorf("undo waits for the job that it stopped: %s", s.Insight)
	}
	mock.Gate.Unlock()
	if b.Live("redo"); b.Settle().metric("layer-output-db") == before {
		t.Error("the rotation never came")
	}
}

func TestAChangeOfDeviceKeepsThePictureAndNoMemory(t *testing.T) {
	mock, gpu := featuretest.NewMockGPU()
	b := open(t, gpu, tiny+"llama3 algorithm=gptq smooth=0.5 columns=7")
	before := b.Do().metric("layer-output-db")
	near(t, "the SQNR on the CPU", b.Do("backend cpu").metric("layer-output-db"), before, 0)
	mock.Broken.Store(true)
	if err := b.Try("backend cuda"); err != nil {
		t.Fatal(err)
	} else if _, err := b.Snapshot(t.Context()); !errors.As(err, new(*device.Error)) {
		t.Errorf("a failure of the device gives %v", err)
	}
	if b.Close(); mock.Buffers.Load() != 0 {
		t.Errorf("%d buffers are left", mock.Buffers.Load())
	}
}
