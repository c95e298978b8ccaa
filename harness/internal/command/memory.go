package command

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/ctlbench/ctlbench/harness/internal/memory"
	"github.com/ctlbench/ctlbench/harness/internal/study"
)

// headroom allows for the agent's own form of a dataset, and for garbage.
const headroom = 1.5

// affordableWorkers returns as many of the workers as can each hold the plan's largest dataset, and refuses one that none can.
func affordableWorkers(c *console, plan *study.Plan, workers int) (int, error) {
	var largest *study.Job
	for _, job := range plan.Jobs {
		if job.DatasetBytes > 0 && job.Runs() > 0 && (largest == nil || job.DatasetBytes > largest.DatasetBytes) {
			largest = job
		}
	}
	if largest == nil {
		return workers, nil
	}
	room, need := memory.Room(), headroom*largest.DatasetBytes
	sizes := fmt.Sprintf("a run of %s needs about %.3g GB for its dataset of %.3g GB, and this process may take %.3g GB", largest.Name(), need/1e9, largest.DatasetBytes/1e9, room/1e9)
	if need > room {
		return 0, fmt.Errorf("%s: ask for fewer transitions, or allow it more memory", sizes)
	}
	if room < 1<<60 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(0.8 * room)) // or else the heap would double before a finished run's dataset is collected
	}
	if fit := room / need; fit < float64(min(cmp.Or(workers, runtime.GOMAXPROCS(0)), plan.Runs())) {
		c.notef("%s, so it plays %d at a time", sizes, int(fit))
		return int(fit), nil
	}
	return workers, nil
}
