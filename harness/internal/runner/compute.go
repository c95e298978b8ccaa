package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/cputime"
	"github.com/ctlbench/ctlbench/internal/crew"
	"github.com/ctlbench/ctlbench/internal/panics"
	"github.com/ctlbench/ctlbench/internal/pipe"
)

// A finished run leaves a checkpoint for a later, larger request if that takes at most bytesPerSecond for each second
// that the run took, counting a block of the disk for its file. Otherwise playing it again is the smaller cost.
const bytesPerSecond, blockBytes = 20_000, 4096

// fatal marks an error that ends the whole command, rather than failing one run.
type fatal struct{ error }

func fatally(err error) error {
	if err == nil {
		return nil
	}
	return fatal{err}
}

var errBadCheckpoint = errors.New("the checkpoint does not restore")

// compute runs a task and saves its record, which is that of a failure if the agent or the task is at fault.
func (r *runner) compute(ctx context.Context, t *task) error {
	session := t.NewSession(t.seed, t.budget)
	err := supervise(session, r.StallTimeout, func() error { return (&attempt{runner: r, task: t, session: session}).drive(ctx) })
	if f, is := errors.AsType[fatal](err); is {
		return f.error
	}
	if errors.Is(err, pipe.ErrChanged) {
		return editedMeanwhile(t.Setup, err)
	}
	if errors.Is(err, errBadCheckpoint) {
		t.hasCheckpoint = false
		return r.compute(ctx, t)
	}
	run := &session.Run
	if err != nil {
		run = &record.Run{Seed: t.seed, Status: record.Failed, Error: err.Error(), Budget: t.budget.Episodes, Episodes: session.Episodes()}
		if t.budget.Steps > 0 {
			run.Budget = min(run.Budget, max(t.budget.Steps, len(run.Episodes))) // an episode has at least one step
		}
	}
	run.Attempt = t.attempt
	if err := r.folder.CheckJoined(&t.Entry); err != nil {
		return err
	}
	if !t.forModel || err != nil {
		if err := r.folder.Append(&t.Entry, run); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Observer.Finished(&t.Entry, run)
	return nil
}

func editedMeanwhile(setup *experiment.Setup, cause error) error {
	return fmt.Errorf("%s: %w. The runs so far are kept, and the same command checks them against the new code", setup.Name(), cause)
}

// attempt is the state of the goroutine that drives one run.
type attempt struct {
	runner  *runner
	task    *task
	session *experiment.Session
	// keepsCheckpoints is false if there are no snapshots, or the folder has a checkpoint from further on.
	keepsCheckpoints bool
}

func (a *attempt) drive(ctx context.Context) error {
	clock := crew.Clock
	if a.task.External() {
		clock = cputime.Elapsed
	}
	a.session.UseClock(clock)
	if err := a.start(); err != nil {
		return err
	}
	var earlier *record.Comparison
	if a.task.earlier != nil {
		earlier = record.Against(a.task.earlier)
	}
	// Where a run has a checkpoint already, the last one replaces it at no cost.
	room := float64(-blockBytes)
	if a.task.hasCheckpoint {
		room = math.Inf(1)
	}
	for lastSaved := time.Now(); ; {
		if done, err := a.session.Advance(); err != nil {
			return err
		} else if done {
			break
		}
		if earlier != nil {
			if err := earlier.Check(&a.session.Run); err != nil {
				return fatal{diverged(a.task.Setup, a.task.seed, err)}
			}
		}
		if interrupted := ctx.Err(); interrupted != nil || time.Since(lastSaved) >= a.runner.CheckpointEvery {
			if err := a.checkpoint(math.Inf(1)); err != nil || interrupted != nil {
				return errors.Join(err, fatally(interrupted))
			}
			lastSaved, room = time.Now(), math.Inf(1)
		}
	}
	if !a.task.Definition.Final {
		if err := a.checkpoint(room + bytesPerSecond*(a.session.Run.Timing.Training+a.session.Run.Timing.Scoring)); err != nil {
			return err
		}
	}
	return a.saveModel()
}

func (a *attempt) start() error {
	if err := a.session.Start(); err != nil {
		return err
	}
	a.keepsCheckpoints = true
	if !a.task.hasCheckpoint {
		return nil
	}
	checkpoint := usableCheckpoint(a.runner.folder.Dir, a.task.Setup, a.task.seed)
	if checkpoint == nil || checkpoint.Run.WeightsSum != a.session.Run.WeightsSum || a.task.earlier != nil && !checkpoint.Run.Agrees(a.task.earlier) {
		return nil
	}
	cutoff := record.Cutoff{Budget: a.task.budget, Spec: &a.task.Spec}
	if cutoff.Reached(checkpoint.Run.Episodes); cutoff.Episodes < len(checkpoint.Run.Episodes) {
		a.keepsCheckpoints = false
		return nil
	}
	// A user who has changed the layout of their snapshots may panic on an old one.
	if panics.Catch(func() error { return a.session.Restore(checkpoint.Run, checkpoint.Agent, checkpoint.Task) }) != nil {
		return errBadCheckpoint
	}
	a.session.Charge(new(float64)) // the checkpoint holds the time so far
	return nil
}

func usableCheckpoint(dir string, setup *experiment.Setup, seed uint64) *store.Checkpoint {
	if checkpoint := store.ReadCheckpoint(dir, &setup.Entry, seed); checkpoint != nil && checkpoint.Entry.Code == setup.Code && len(checkpoint.Entry.Differences(&setup.Entry)) == 0 {
		return checkpoint
	}
	return nil
}

// checkpoint saves the run as it is, unless its snapshots take more bytes than there is room for.
func (a *attempt) checkpoint(room float64) error {
	if !a.keepsCheckpoints || room < 0 {
		return nil
	}
	a.session.Charge(&a.session.Run.Timing.Training)
	defer a.session.Charge(new(float64))
	agent, task, err := a.session.Snapshot()
	if errors.Is(err, errors.ErrUnsupported) {
		a.keepsCheckpoints = false
		return nil
	} else if err != nil {
		return fmt.Errorf("taking a snapshot: %w", err)
	}
	if float64(len(agent)+len(task)) > room {
		return nil
	}
	return fatally(a.runner.folder.SaveCheckpoint(&a.task.Entry, &a.session.Run, agent, task))
}

// saveModel writes the weights if they are wanted, or if those of a shorter run would otherwise stay behind.
func (a *attempt) saveModel() error {
	dir, t := a.runner.folder.Dir, a.task
	extends := t.earlier != nil && len(a.session.Run.Episodes) > len(t.earlier.Episodes)
	if wanted := a.runner.SaveModels || extends && weights.Saved(dir, &t.Entry, t.seed); !t.HasModel || !wanted {
		return nil
	}
	model, err := a.session.Model()
	if err != nil {
		return fmt.Errorf("saving the model: %w", err)
	}
	// Unlike a record, a weights file does not say whose code made it.
	if err := a.runner.folder.CheckJoined(&t.Entry); err != nil {
		return fatal{err}
	}
	return fatally(weights.Write(weights.Path(dir, &t.Entry, t.seed), model, &t.Entry))
}
