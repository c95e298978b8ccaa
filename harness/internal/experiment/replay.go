package experiment

import (
	"errors"
	"fmt"

	"github.com/ctlbench/ctlbench/harness/record"
)

// ErrDiffers is the error of a replay that does not repeat its record.
var ErrDiffers = errors.New("the replay differs from the record")

// Pick is what the flags of replay choose of a run. What they leave out is zero.
type Pick struct {
	// Episode and Trial count from 1.
	Episode           *int
	Trial             int
	Task, Goal        string
	Amplitude, Period float64
}

// Replayer is a Player whose trials can be watched.
type Replayer interface {
	// ReplayTrial calls ready with the number of episodes that were played before the trial, and then plays it.
	// It reports whether the trial is as saved.
	ReplayTrial(saved *record.Run, pick Pick, ready func(episodes int) error) (same bool, err error)
}

// Replay trains a started session up to an episode or a trial of a saved run, and shows
// that to watch. Every episode on the way is checked against the record.
func (s *Session) Replay(saved *record.Run, pick Pick, watch func(Step) error) error {
	if saved.Status != record.Failed && s.Run.WeightsSum != saved.WeightsSum {
		return fmt.Errorf("%w: the weights in %s have changed", ErrDiffers, s.WeightsPath(saved.Seed))
	}
	comparison := record.Against(&record.Run{Episodes: saved.Episodes, WeightsSum: s.Run.WeightsSum})
	trainTo := func(episodes int) error {
		for s.cutoff.Budget = (record.Budget{Episodes: episodes}); !s.player.Trained(); {
			if err := s.player.Train(); err != nil {
				return err
			}
			if err := comparison.Check(&s.Run); err != nil {
				return fmt.Errorf("%w: %w, so the code has changed or is not seeded", ErrDiffers, err)
			}
		}
		s.watch = watch
		return nil
	}
	replayer, hasTrials := s.player.(Replayer)
	switch {
	case pick.Episode == nil && hasTrials:
		same, err := replayer.ReplayTrial(saved, pick, trainTo)
		if err == nil && !same {
			return fmt.Errorf("%w in the trial", ErrDiffers)
		}
		return err
	case pick.Episode == nil:
		return fmt.Errorf("%s has no trials: choose a training episode with --episode", s.Name())
	case len(saved.Episodes) == 0:
		return fmt.Errorf("seed %d of %s has no training episodes: choose a trial instead", saved.Seed, s.Name())
	case *pick.Episode < 1 || *pick.Episode > len(saved.Episodes):
		return fmt.Errorf("seed %d has episodes 1 to %d, not %d", saved.Seed, len(saved.Episodes), *pick.Episode)
	}
	if err := trainTo(*pick.Episode - 1); err != nil {
		return err
	}
	return trainTo(*pick.Episode)
}
