package hostmem

import (
	"fmt"
	"runtime"
	"testing"
	"testing/fstest"
)

func TestLimitsOfLinux(t *testing.T) {
	const mib, group = 1 << 20, "the cgroup's memory limit"
	inMiB := func(format string, size int) string { return fmt.Sprintf(format, size*mib) }
	for name, c := range map[string]struct {
		files map[string]string
		want  memory
	}{
		"none": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/\n0::/\n",
			"sys/fs/cgroup/memory.max":                   "max\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
			"proc/self/limits":                           "Max data size  unlimited  unlimited  bytes\n",
		}, memory{8192 * mib, 4096 * mib, 5120 * mib, ""}},
		"version 2, on a parent": {map[string]string{
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n",
			"sys/fs/cgroup/job/memory.max":      inMiB("%d\n", 1000),
			"sys/fs/cgroup/job/memory.stat":     inMiB("inactive_anon 7\nanon %d\nfile 600000000\n", 300) + inMiB("shmem %d\n", 100),
		}, memory{1000 * mib, 600*mib - reserve, 600*mib - reserve, group}},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/other\n4:memory:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": inMiB("%d\n", 512),
			"sys/fs/cgroup/memory/memory.stat":           inMiB("rss 1\ntotal_rss %d\n", 500),
		}, memory{512 * mib, 1, 1, group}},
		"address space": {map[string]string{
			"proc/self/limits": inMiB("Max data size  unlimited  unlimited  bytes\nMax address space  %d  unlimited  bytes\n", 3000),
			"proc/self/status": "VmSize:\t 1048576 kB\nVmData:\t 1024 kB\n",
		}, memory{8192 * mib, 1912*mib - reserve, 1912*mib - reserve, "ulimit -v"}},
		"address space, with two threads to start": {map[string]string{
			"proc/self/limits": inMiB("Max stack size  %d  unlimited  bytes\n", 8) + inMiB("Max address space  %d  unlimited  bytes\n", 3000),
			"proc/self/status": fmt.Sprintf("VmSize:\t 1048576 kB\nThreads:\t%d\n", runtime.GOMAXPROCS(0)+idleThreads-2),
		}, memory{8192 * mib, 1896*mib - reserve, 1896*mib - reserve, "ulimit -v"}},
		"data, with only the idle heap left": {map[string]string{
			"proc/self/limits": inMiB("Max data size  %d  unlimited  bytes\n", 1024),
			"proc/self/status": "VmData:\t 1048576 kB\n",
		}, memory{8192 * mib, 50 * mib, 50 * mib, "ulimit -d"}},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 8388608 kB\nMemAvailable: 4194304 kB\nSwapFree: 1048576 kB\n")}}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := (system{root}).memory(100 * mib); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
