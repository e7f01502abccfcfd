package cudabackend

import (
	"cmp"
	"regexp"
	"strconv"
	"testing"
)

// fakeDriver keeps books on memory, modules and launches, and computes nothing.
type fakeDriver struct {
	t           *testing.T
	cudaVersion int
	cards       []GPU
	// failures gives the error of a call, by the name of its method.
	failures map[string]error

	retained, ordinal int
	bound             bool
	room              int
	next              uint64
	allocations       map[uint64]int
	allocCalls        int
	streams, pinned   int
	modules           map[*string]bool
	launched          map[*fakeFunction]int
}

type fakeFunction struct {
	name          string
	parameterSize int
	maxThreads    int // from its launch bounds
}

func newFakeDriver(t *testing.T) *fakeDriver {
	return &fakeDriver{
		t: t, cudaVersion: 13000, cards: []GPU{{"Fake", 1 << 30, 9, 0}}, failures: map[string]error{},
		room: 1 << 30, next: 1 << 40,
		allocations: map[uint64]int{}, modules: map[*string]bool{}, launched: map[*fakeFunction]int{},
	}
}

func (d *fakeDriver) open() *gpu {
	d.t.Helper()
	g, err := open(d)
	if err != nil {
		d.t.Fatal(err)
	}
	return g
}

// inContext is a call that needs the context.
func (d *fakeDriver) inContext(method string) error {
	if d.retained == 0 || !d.bound {
		d.t.Errorf("%s without a context", method)
	}
	return d.failures[method]
}

func (d *fakeDriver) version() (int, error)             { return d.cudaVersion, d.failures["version"] }
func (d *fakeDriver) count() (int, error)               { return len(d.cards), d.failures["count"] }
func (d *fakeDriver) describe(ordinal int) (GPU, error) { return d.cards[ordinal], nil }
func (d *fakeDriver) multiprocessors(int) (int, error)  { return 132, nil }
func (d *fakeDriver) release() error                    { d.retained--; return nil }
func (d *fakeDriver) bind() error                       { d.bound = true; return nil }
func (d *fakeDriver) upload(uint64, []byte) error       { return d.inContext("upload") }
func (d *fakeDriver) download([]byte, uint64) error     { return d.inContext("download") }
func (d *fakeDriver) copy(_, _ uint64, _ int) error     { return d.inContext("copy") }
func (d *fakeDriver) zero(uint64, int) error            { return d.inContext("zero") }
func (d *fakeDriver) synchronize() error                { return d.inContext("synchronize") }

func (d *fakeDriver) retain(ordinal int) error {
	if d.failures["retain"] == nil {
		d.retained, d.ordinal = d.retained+1, ordinal
	}
	return d.failures["retain"]
}

func (d *fakeDriver) alloc(size int) (uint64, error) {
	d.allocCalls++
	if size > d.room {
		return 0, statusOutOfMemory
	}
	d.room, d.next = d.room-size, d.next+1<<32
	d.allocations[d.next] = size
	return d.next, d.inContext("alloc")
}

func (d *fakeDriver) free(addr uint64) error {
	if d.allocations[addr] == 0 {
		d.t.Errorf("freed %#x, which is not allocated", addr)
	}
	d.room += d.allocations[addr]
	delete(d.allocations, addr)
	return d.inContext("free")
}

func (d *fakeDriver) allocPinned(size int) ([]byte, error) {
	d.pinned++
	return make([]byte, size), d.inContext("allocPinned")
}

func (d *fakeDriver) freePinned([]byte) error { d.pinned--; return d.inContext("freePinned") }
func (d *fakeDriver) newStream() (stream, error) {
	d.streams++
	return d.streams, d.inContext("newStream")
}
func (d *fakeDriver) destroyStream(stream) error { d.streams--; return d.inContext("destroyStream") }
func (d *fakeDriver) await(stream) error         { return d.inContext("await") }

func (d *fakeDriver) load(ptx string) (module, error) {
	if err := d.inContext("load"); err != nil {
		return nil, err
	}
	d.modules[&ptx] = true
	return &ptx, nil
}

func (d *fakeDriver) unload(m module) error {
	delete(d.modules, m.(*string))
	return d.inContext("unload")
}

var entryPattern = regexp.MustCompile(`\.entry (\w+)\(\s*\.param \.align 8 \.b8 \w+\[(\d+)\]\s*\)\s*(?:\.maxntid (\d+))?`)

// entries lists the kernels in PTX.
func entries(ptx string) (all []*fakeFunction) {
	for _, match := range entryPattern.FindAllStringSubmatch(ptx, -1) {
		size, _ := strconv.Atoi(match[2])
		threads, _ := strconv.Atoi(match[3])
		all = append(all, &fakeFunction{match[1], size, cmp.Or(threads, maxBlockSize)})
	}
	return all
}

func (d *fakeDriver) function(m module, name string) (function, error) {
	for _, f := range entries(*m.(*string)) {
		if f.name == name {
			return f, nil
		}
	}
	return nil, status(500)
}

func (d *fakeDriver) launch(f function, s shape, _ stream, _ *arguments) error {
	const dynamicSharedLimit = 37 << 10 // of 48 KiB; the kernels' static arrays take the rest
	if s.blocks < 1 || s.blocks > maxBlocks || s.threads%warpSize != 0 || s.threads > f.(*fakeFunction).maxThreads || s.sharedBytes > dynamicSharedLimit {
		d.t.Errorf("%s: no GPU takes the launch %+v", f.(*fakeFunction).name, s)
	}
	d.launched[f.(*fakeFunction)]++
	return d.inContext("launch")
}
