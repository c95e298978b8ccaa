package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/pipe"
)

// A spot check repeats a whole run, unless it has taken spotCheckTime and the agent says that it learned at least spotCheckEpisodes ago.
const (
	spotCheckTime     = 3 * time.Second
	spotCheckEpisodes = 2
)

// doubted returns the saved runs to play again before any is added. If the code has changed, that is all of them: an edit may touch only
// some seeds. If only the binary has, or a child process takes part, it is one, as a spot check on what a hash of the code cannot see.
func (r *runner) doubted(s *survey, saved *store.Saved, checkpoints record.Seeds) (runs []*record.Run) {
	for _, seed := range saved.Seeds() {
		if run, _, _ := saved.Seed(seed); run != nil {
			runs = append(runs, run)
		}
	}
	if s.otherCode {
		return runs
	}
	builds := saved.Builds
	for i := 0; runs == nil && i < len(checkpoints); i++ {
		if checkpoint := usableCheckpoint(r.folder.Dir, s.Setup, checkpoints[i]); checkpoint != nil {
			runs, builds = []*record.Run{checkpoint.Run}, []string{checkpoint.Build}
		}
	}
	if runs == nil || s.Checked || !s.External() && r.Machine.Build != "" && slices.Contains(builds, r.Machine.Build) {
		return nil
	}
	// The run with the most episodes is the surest to have passed its first learning.
	return []*record.Run{slices.MaxFunc(runs, func(a, b *record.Run) int { return len(a.Episodes) - len(b.Episodes) })}
}

// repeat plays the doubted runs again, and refuses an arm if any differs from its record.
func (r *runner) repeat(ctx context.Context, surveys ...*survey) error {
	var owners []*survey
	var runs []*record.Run
	for _, s := range surveys {
		if s.otherCode && len(s.repeats) > 0 {
			r.note(fmt.Sprintf("the code of %s has changed: checking that it repeats its %d saved runs", s.Name(), len(s.repeats)))
		}
		owners, runs = append(owners, slices.Repeat([]*survey{s}, len(s.repeats))...), append(runs, s.repeats...)
	}
	return r.each(ctx, len(runs), func(ctx context.Context, i int) error {
		s, saved := owners[i], runs[i]
		slow := time.AfterFunc(spotCheckTime, func() {
			r.note(fmt.Sprintf("checking that %s still repeats its saved seed %d", s.Name(), saved.Seed))
		})
		defer slow.Stop()
		session := s.NewSession(saved.Seed, record.Budget{Episodes: len(saved.Episodes)})
		err := supervise(session, r.StallTimeout, func() error {
			if err := replay(ctx, session, saved, s.otherCode); err != nil || !s.otherCode {
				return err
			}
			return r.sameModel(session)
		})
		switch {
		case err == nil || ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, pipe.ErrChanged):
			return editedMeanwhile(s.Setup, err)
		}
		return diverged(s.Setup, saved.Seed, err)
	})
}

// sameModel checks the saved weights of a run that has been repeated, if there are any. An edit may change them and no episode.
func (r *runner) sameModel(session *experiment.Session) error {
	if !session.HasModel || !weights.Saved(r.folder.Dir, &session.Entry, session.Run.Seed) {
		return nil
	}
	saved, _, err := weights.Read(weights.Path(r.folder.Dir, &session.Entry, session.Run.Seed))
	if err != nil {
		return err
	}
	now, err := session.Model()
	if err == nil && !maps.EqualFunc(saved, now, func(a, b agents.Array) bool {
		return slices.Equal(a.Shape, b.Shape) && slices.Compare(a.Data, b.Data) == 0
	}) {
		return errors.New("it ends with other weights")
	}
	return err
}

// replay plays a run against its record. Unless it is to be thorough, it stops where the record does, or after a spot check.
func replay(ctx context.Context, session *experiment.Session, saved *record.Run, thorough bool) error {
	if err := session.Start(); err != nil {
		return err
	}
	learner, _ := session.Agent.(agents.Learner)
	comparison, began := record.Against(saved), time.Now()
	for sinceLearning := 0; thorough || !comparison.Whole() && (sinceLearning <= spotCheckEpisodes || time.Since(began) < spotCheckTime); {
		done, err := session.Advance()
		if err := errors.Join(err, ctx.Err(), comparison.Check(&session.Run)); err != nil {
			return err
		}
		if done && session.Run.Sum() != saved.Sum() {
			return errors.New("it has other scores")
		} else if done {
			return nil
		}
		if learner != nil && learner.HasLearned() {
			sinceLearning++
		}
	}
	return nil
}

func diverged(setup *experiment.Setup, seed uint64, cause error) error {
	return stale(&setup.Entry, fmt.Sprintf("seed %d no longer runs as saved (%v), so the code has changed or is not seeded", seed, cause))
}
