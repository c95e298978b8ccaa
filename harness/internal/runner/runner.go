// Package runner computes the runs of a plan that a folder lacks, on all cores.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
	"github.com/ctlbench/ctlbench/internal/crew"
	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"
)

// Defaults of Options.
const (
	DefaultStallTimeout    = 15 * time.Minute
	DefaultCheckpointEvery = time.Minute
)

// Options say how to run, and never change a record.
type Options struct {
	// Workers is the number of runs at a time; 0 means one for each CPU.
	Workers int
	// StallTimeout is how long a run may go without a step before it counts as failed.
	StallTimeout    time.Duration
	CheckpointEvery time.Duration
	// Fresh lists arms whose saved runs are set aside first.
	Fresh []string
	// SaveModels keeps the final weights of every agent that has any.
	SaveModels bool
	Machine    store.Machine
	// Code, if not nil, returns the hash of the code that makes a job's runs.
	Code     func(*study.Job) string
	Observer Observer
}

// Observer hears how the work goes. Calls never overlap.
type Observer interface {
	// Note tells of something slow or unusual before the runs start.
	Note(text string)
	Planned(reused, toRun int)
	// Finished follows each of the runs that were to run, once it is saved.
	Finished(entry *record.Entry, run *record.Run)
}

// StaleError refuses to add runs to saved ones that other settings or other code made.
type StaleError struct {
	Entry  *record.Entry
	Reason string
}

func (e *StaleError) Error() string {
	return fmt.Sprintf("the saved runs of %s cannot be added to: %s. Set them aside with --fresh %s, or use another --label or --out",
		e.Entry.Name(), e.Reason, shellquote.Join(e.Entry.Arm))
}

type runner struct {
	Options
	folder *store.Folder
	mu     sync.Mutex // serialises the observer
}

// Run brings the folder at dir up to the plan. A run that fails is recorded and is no error.
// When ctx ends, runs stop at their next episode's end and save a checkpoint.
func Run(ctx context.Context, plan *study.Plan, dir string, options Options) error {
	return prepared(ctx, plan, dir, options, func(r *runner, tasks []task) error {
		// Arms advance side by side, so that the time left can be estimated and an interrupted study is balanced.
		slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.order, b.order) })
		return r.each(ctx, len(tasks), func(ctx context.Context, i int) error { return r.compute(ctx, &tasks[i]) })
	})
}

// Prepare is Run up to Observer.Planned: it checks the saved runs, sets arms aside and announces the plan, but computes nothing new.
func Prepare(ctx context.Context, plan *study.Plan, dir string, options Options) error {
	return prepared(ctx, plan, dir, options, func(*runner, []task) error { return nil })
}

// prepared calls work with the runs that the folder lacks, while it is open.
func prepared(ctx context.Context, plan *study.Plan, dir string, options Options, work func(*runner, []task) error) (err error) {
	options.Workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	options.StallTimeout = cmp.Or(options.StallTimeout, DefaultStallTimeout)
	options.CheckpointEvery = cmp.Or(options.CheckpointEvery, DefaultCheckpointEvery)
	if err := CheckFresh(options.Fresh, plan); err != nil {
		return err
	}
	r := &runner{Options: options}
	if r.folder, err = store.Create(dir, plan.Study); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, r.folder.Close()) }()
	r.folder.Build = r.Machine.Build

	surveys := make([]*survey, len(plan.Jobs))
	err = r.each(ctx, len(plan.Jobs), func(_ context.Context, i int) (err error) {
		job := plan.Jobs[i]
		if r.Code != nil {
			job.Code = r.Code(job)
		}
		surveys[i], err = r.survey(job, r.isFresh(job))
		return err
	})
	if err == nil {
		err = r.repeat(ctx, surveys...)
	}
	if err == nil {
		err = r.clearRefused(plan.Refused)
	}
	if err != nil {
		return err
	}
	// Nothing was refused, so from here on the folder may change.
	var tasks []task
	for _, s := range surveys {
		if s, err = r.enter(ctx, s); err != nil {
			return err
		}
		tasks = append(tasks, s.tasks...)
	}
	if err := r.folder.Announce(plan.Study, plan.Requests, r.Machine); err != nil {
		return err
	}
	if len(options.Fresh) > 0 {
		// Even a kill must not leave the old runs in the tables.
		if _, err := store.Export(dir); err != nil {
			return err
		}
	}
	r.Observer.Planned(plan.Runs()-len(tasks), len(tasks))
	if err := work(r, tasks); err != nil {
		return err
	}
	for _, job := range plan.Jobs {
		if err := r.folder.CheckJoined(&job.Entry); err != nil {
			return err
		}
	}
	// The manifest has no lock, so a command that started at the same moment may have written over these requests.
	return r.folder.Announce(plan.Study, plan.Requests, r.Machine)
}

func (r *runner) isFresh(job *study.Job) bool {
	return slices.ContainsFunc(r.Fresh, func(arm string) bool { return answersTo(job, arm) })
}

// clearRefused keeps the saved runs of a task that the agent can no longer play from counting as its own.
func (r *runner) clearRefused(jobs []*study.Job) error {
	for _, job := range jobs {
		if r.isFresh(job) {
			continue
		}
		if saved, err := store.ReadEntry(r.folder.Dir, &job.Entry); err != nil {
			return err
		} else if saved.Entry != nil {
			return stale(&job.Entry, "the agent now refuses the task")
		}
	}
	for _, job := range jobs {
		if r.isFresh(job) {
			if err := r.folder.SetAside(&job.Entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// enter makes the arm ready for its runs. If another command got there first, it returns a new survey.
func (r *runner) enter(ctx context.Context, s *survey) (_ *survey, err error) {
	if s.fresh {
		// A later generation tells a command that is still at work on the arm to stop.
		s.generation = max(store.NextGeneration(r.folder.Dir, &s.Entry), 1)
		if err := r.folder.SetAside(&s.Entry); err != nil {
			return nil, err
		}
	}
	for err = s.enter(r.folder); errors.Is(err, store.ErrTaken); err = s.enter(r.folder) {
		if s, err = r.survey(s.Job, false); err != nil {
			return nil, err
		}
		if err := r.repeat(ctx, s); err != nil {
			return nil, err
		}
	}
	return s, err
}

// CheckOwn refuses the results of a finished plan if another command has taken over one of its arms meanwhile.
func CheckOwn(plan *study.Plan, results *record.Results) error {
	for _, job := range plan.Jobs {
		if saved := results.Find(job.Arm, job.Env); saved.Code != job.Code || len(saved.Differences(&job.Entry)) > 0 {
			return fmt.Errorf("%s %w", job.Name(), store.ErrTakenOver)
		}
	}
	return nil
}

// CheckFresh refuses an arm for Options.Fresh that none of the plans has.
func CheckFresh(arms []string, plans ...*study.Plan) error {
	var jobs []*study.Job
	var labels []string
	for _, plan := range plans {
		for _, job := range plan.Jobs {
			jobs, labels = append(jobs, job), append(labels, job.Arm)
		}
	}
	for _, arm := range arms {
		if !slices.ContainsFunc(jobs, func(job *study.Job) bool { return answersTo(job, arm) }) {
			slices.Sort(labels)
			return fmt.Errorf("--fresh: %w", choice.Unknown("arm", arm, slices.Compact(labels)))
		}
	}
	return nil
}

func answersTo(job *study.Job, label string) bool {
	return job.Arm == label || job.Sweep != nil && job.Sweep.Base == label
}

// each calls do for 0 to n-1 on the workers, until one fails or ctx ends.
func (r *runner) each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	var next atomic.Int64
	// A worker with nothing left to begin lends its core to the runs that are still going.
	crew.Lend(max(0, r.Workers-n))
	defer crew.Lend(-r.Workers)
	for range min(r.Workers, n) {
		group.Go(func() error {
			defer crew.Lend(1)
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := groupCtx.Err(); err != nil {
					return err
				}
				if err := do(groupCtx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *runner) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Observer.Note(text)
}

func stale(entry *record.Entry, reasons ...string) error {
	return &StaleError{Entry: entry, Reason: strings.Join(reasons, "; ")}
}
