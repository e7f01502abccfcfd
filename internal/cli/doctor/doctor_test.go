package doctor

import (
	"testing"

	"github.com/quantscope/quantscope/cudabackend"
)

func TestDoctorPassesOnlyADriverThatWorks(t *testing.T) {
	for err, want := range map[error]health{cudabackend.ErrNoDriver: noted, cudabackend.ErrDriverTooOld: noted, cudabackend.ErrNoGPU: fine} {
		var m Machine
		m.ProbeGPU = func() (cudabackend.Report, error) { return cudabackend.Report{Binding: "purego", Driver: "11.4"}, err }
		if got := m.examineGPU(); got[0].subject != "driver" || got[0].status != want || got[1].found != err.Error() {
			t.Errorf("%v: got %+v, want the driver as %v", err, got, want)
		}
	}
}
