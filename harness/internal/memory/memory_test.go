package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestTheTightestLimitCounts(t *testing.T) {
	type files = map[string]string
	const machine = "MemTotal:  900 kB\nMemFree: 1 kB\nSwapTotal: 100 kB\n"
	for want, system := range map[float64]files{
		math.Inf(1): {},
		1024000:     {"proc/meminfo": machine, "proc/self/limits": "Max address space  unlimited  unlimited  bytes\n", "sys/fs/cgroup/memory.max": "max\n"},
		2976:        {"proc/meminfo": machine, "proc/self/limits": "Max address space  4000  unlimited  bytes\n", "proc/self/status": "VmSize:\t 1 kB\n"},
		500: {"proc/meminfo": machine, "proc/self/cgroup": "0::/slurm/job/step\n",
			"sys/fs/cgroup/slurm/job/memory.max": "500\n", "sys/fs/cgroup/slurm/job/step/memory.max": "max\n", "sys/fs/cgroup/other/memory.max": "1\n"},
		600: {"proc/self/cgroup": "5:cpu:/a\n4:memory:/job\n", "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "600\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range system {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := roomIn(root); got != want {
			t.Errorf("%v leaves %g bytes, want %g", system, got, want)
		}
	}
}
