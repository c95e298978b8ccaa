// Package crew lets a run borrow the cores that no other run needs. Until some
// are lent, all work stays on its own goroutine.
package crew

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ctlbench/ctlbench/internal/cputime"
)

var (
	idle atomic.Int64
	// credits holds the seconds that helpers have spent for each thread.
	credits   = map[int]float64{}
	creditsMu sync.Mutex
)

// Lend declares that some more cores are idle. A negative number takes them back.
func Lend(cores int) { idle.Add(int64(cores)) }

// Size returns how many cores a job begun now would have, with the caller's own.
func Size() int {
	if !knowsThreads {
		return 1
	}
	return min(1+max(0, int(idle.Load())), runtime.GOMAXPROCS(0))
}

// Clock is [cputime.Thread] plus the CPU seconds that helpers have spent for the calling thread.
func Clock() float64 {
	creditsMu.Lock()
	credit := 0.0
	if len(credits) > 0 {
		credit = credits[threadID()]
	}
	creditsMu.Unlock()
	return cputime.Thread() + credit
}

// Job is work that any number of members can finish together. It must not panic.
type Job interface {
	// Work returns when nothing is left to begin. Members count from 0.
	Work(member int)
}

// Team runs one job at a time. The zero value is ready.
type Team struct {
	job         Job
	members     atomic.Int64
	nanoseconds atomic.Int64
	done        sync.WaitGroup
}

// calls summons one helper for each team that is sent.
var calls = sync.OnceValue(func() chan<- *Team {
	teams := make(chan *Team, runtime.NumCPU())
	for range cap(teams) {
		go func() {
			for t := range teams {
				t.help()
			}
		}()
	}
	return teams
})

// Do has the job done by the caller and by idle cores, at most the given number in all.
func (t *Team) Do(job Job, most int) {
	helpers := borrow(min(most, runtime.GOMAXPROCS(0)) - 1)
	if helpers == 0 {
		job.Work(0)
		return
	}
	t.job = job
	t.members.Store(0)
	t.done.Add(helpers)
	for range helpers {
		calls() <- t
	}
	job.Work(0)
	t.done.Wait()
	Lend(helpers)
	creditsMu.Lock()
	defer creditsMu.Unlock()
	credits[threadID()] += float64(t.nanoseconds.Swap(0)) / 1e9
}

func borrow(most int) int {
	if !knowsThreads {
		return 0
	}
	for {
		free := idle.Load()
		if taken := max(0, min(free, int64(most))); idle.CompareAndSwap(free, free-taken) {
			return int(taken)
		}
	}
}

func (t *Team) help() {
	defer t.done.Done()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := cputime.Thread()
	t.job.Work(int(t.members.Add(1)))
	t.nanoseconds.Add(int64(1e9 * (cputime.Thread() - start)))
}
