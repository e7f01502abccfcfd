// Package cudabackend opens an NVIDIA GPU as a quant device.
//
// The default build needs neither cgo nor the CUDA toolkit: on Linux and Windows
// it loads the driver at run time. With the build tag cuda it links to the driver
// through gorgonia.org/cu instead. Both run the same embedded kernels, whose
// values, counts and parameters equal the CPU's bit for bit.
package cudabackend

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/quant"
)

// The reasons why there may be no GPU to use. Open and Probe wrap them.
var (
	ErrUnsupported  = errors.New("CUDA is supported on Linux and Windows only, on amd64 and arm64; use the cpu backend")
	ErrNoDriver     = errors.New("no working NVIDIA driver was found; install one, or use the cpu backend")
	ErrNoGPU        = errors.New("no usable NVIDIA GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the cpu backend")
	ErrDriverTooOld = errors.New("the NVIDIA driver is too old; update it to release 525 (CUDA 12.0) or later")
)

// What the embedded PTX needs.
const (
	minDriverVersion = 12000 // 1000*major + 10*minor
	minComputeMajor  = 6
)

// Report is what Probe found.
type Report struct {
	Binding string // "purego" or "gorgonia/cu"; empty where CUDA is unsupported
	Driver  string // the driver's CUDA version, such as "13.0"; empty without a driver
	GPUs    []GPU
}

// GPU describes one card.
type GPU struct {
	Name                       string
	Memory                     int64 // bytes
	ComputeMajor, ComputeMinor int   // the compute capability
}

// Open opens the first GPU of compute capability 6.0 or later.
// CUDA_VISIBLE_DEVICES chooses among several. Any goroutine may use the device.
func Open() (*quant.Device, error) {
	d, err := loadDriver()
	if err != nil {
		return nil, err
	}
	g, err := open(d)
	if err != nil {
		return nil, err
	}
	return (*quant.Device)(compute.NewDevice(g)), nil
}

// Probe looks for the driver and its GPUs without opening one. The error says
// why Open would fail; the report then holds what was found up to that point.
func Probe() (Report, error) {
	d, err := loadDriver()
	if err != nil {
		return Report{Binding: binding}, err
	}
	report, _, err := probe(d)
	return report, err
}

// probe also returns the ordinal of the GPU to use.
func probe(d driver) (Report, int, error) {
	report := Report{Binding: binding}
	version, err := d.version()
	if err != nil {
		return report, 0, explain(err)
	}
	report.Driver = fmt.Sprintf("%d.%d", version/1000, version%1000/10)
	report.GPUs, err = listGPUs(d)
	switch {
	case version < minDriverVersion:
		return report, 0, fmt.Errorf("%w (it supports CUDA %s)", ErrDriverTooOld, report.Driver)
	case err != nil:
		return report, 0, explain(err)
	case len(report.GPUs) == 0:
		return report, 0, ErrNoGPU
	}
	for ordinal, card := range report.GPUs {
		if card.ComputeMajor >= minComputeMajor {
			return report, ordinal, nil
		}
	}
	card := report.GPUs[0]
	return report, 0, fmt.Errorf("%w (%s has compute capability %d.%d, and the kernels need %d.0)",
		ErrNoGPU, card.Name, card.ComputeMajor, card.ComputeMinor, minComputeMajor)
}

func listGPUs(d driver) (cards []GPU, err error) {
	count, err := d.count()
	for ordinal := 0; ordinal < count && err == nil; ordinal++ {
		var card GPU
		if card, err = d.describe(ordinal); err == nil {
			cards = append(cards, card)
		}
	}
	return cards, err
}

// explain sorts a driver's failure to start under one of the public errors.
func explain(err error) error {
	if errors.Is(err, statusNoDevice) {
		return ErrNoGPU
	}
	var s status
	if !errors.As(err, &s) {
		return fmt.Errorf("%w (%w)", ErrNoDriver, err)
	}
	return startError{s}
}

// startError is an ErrNoDriver whose driver is installed, so that it needs other advice.
type startError struct{ status status }

func (e startError) Unwrap() []error { return []error{ErrNoDriver, e.status} }

func (e startError) Error() string {
	return fmt.Sprintf("the NVIDIA driver does not start (%v); %s", e.status, e.remedy())
}

func (e startError) remedy() string {
	switch {
	case e.status == statusStubLibrary:
		return "take the toolkit's stubs folder out of LD_LIBRARY_PATH"
	case e.status == statusNotReady:
		return "a machine with NVSwitch needs the fabric manager of the driver's own version: sudo systemctl start nvidia-fabricmanager"
	case e.status == statusDriverMismatch:
		return "reboot, to finish the driver's update"
	case e.status == statusNoForwardCompatibility:
		return "remove the cuda-compat package, or take its folder out of LD_LIBRARY_PATH; if the driver has just been updated, reboot"
	case e.status == statusUnknown && runtime.GOOS == "linux":
		return "after a suspend, close the programs that use CUDA and run sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm, or reboot"
	}
	return "see what nvidia-smi says, or reboot"
}
