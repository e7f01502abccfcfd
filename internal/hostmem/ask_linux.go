package hostmem

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
)

// reserve is kept back from a limit, for the allocations that are not checked.
const reserve = 2 * checkedFrom

// idleThreads is about how many the runtime starts beyond GOMAXPROCS.
const idleThreads = 4

func ask() memory {
	idle := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(idle)
	return system{os.DirFS("/")}.memory(int64(idle[0].Value.Uint64() + idle[1].Value.Uint64()))
}

// system reads Linux's accounts under a root.
type system struct{ root fs.FS }

// memory takes the bytes that Go's heap has mapped and does not use.
func (s system) memory(idleHeap int64) memory {
	info := s.read("proc/meminfo")
	m := memory{total: number(info, "MemTotal:") << 10, free: number(info, "MemAvailable:") << 10}
	if m.free == 0 {
		m.free = m.total
	}
	m.freeWithSwap = m.free + number(info, "SwapFree:")<<10

	// Each line is ID:CONTROLLERS:GROUP, and version 2 names no controller.
	for line := range strings.Lines(s.read("proc/self/cgroup")) {
		switch parts := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(parts) < 3:
		case parts[1] == "":
			s.withinGroup(&m, "sys/fs/cgroup", parts[2], "memory.max", "anon ", "shmem ")
		case strings.Contains(parts[1], "memory"):
			s.withinGroup(&m, "sys/fs/cgroup/memory", parts[2], "memory.limit_in_bytes", "total_rss ", "total_shmem ")
		}
	}

	// These limits count what is mapped, and Go maps 64 MiB at a time and never
	// unmaps. It uses its idle heap again, but only where that is in one piece.
	// Each thread that is yet to start will map a stack.
	limits, status := s.read("proc/self/limits"), s.read("proc/self/status")
	toStart := int64(max(runtime.GOMAXPROCS(0)+idleThreads-int(number(status, "Threads:")), 0))
	stacks := toStart * number(limits, "Max stack size")
	for _, l := range [][3]string{{"ulimit -v", "Max address space", "VmSize:"}, {"ulimit -d", "Max data size", "VmData:"}} {
		if limit := number(limits, l[1]); limit > 0 {
			m.within(l[0], max(limit-number(status, l[2])<<10-stacks-64<<20-reserve, idleHeap/2))
		}
	}
	return m
}

// withinGroup applies the limits of a control group and of those above it. In a
// container only the topmost exists. Cached files give way, so they are not used memory.
func (s system) withinGroup(m *memory, mount, group, limitFile string, used ...string) {
	for group = path.Join("/", group); ; group = path.Dir(group) {
		if limit := number(s.read(path.Join(mount, group, limitFile)), ""); limit > 0 && limit < 1<<60 {
			m.total = min(m.total, limit)
			stat := s.read(path.Join(mount, group, "memory.stat"))
			for _, name := range used {
				limit -= number(stat, name)
			}
			m.within("the cgroup's memory limit", limit-reserve)
		}
		if group == "/" {
			return
		}
	}
}

func (s system) read(name string) string {
	text, _ := fs.ReadFile(s.root, name)
	return string(text)
}

// number returns what follows the label that starts a line, or 0 if that is a word such as "max".
func number(text, label string) (n int64) {
	_, rest, _ := strings.Cut("\n"+text, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		n, _ = strconv.ParseInt(word, 10, 64)
		break
	}
	return n
}
