package protocol

import (
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Few and far apart, so that a picture of the plans stays legible.
const (
	imaginedPlans = 4
	stepsPerPlan  = 20
)

var errSeenEnough = errors.New("seen enough")

// imagine records some plans of a policy that can show them, and what then happened.
func (s *Session) imagine() error {
	return s.withFrozen(stream(s.Run.Seed, imaginationStream), func(env gym.Env, policy agents.Agent) error {
		imaginer, is := policy.(agents.Imaginer)
		if !is {
			return nil
		}
		var actual, future, at []float32
		plans, last := 0, imaginedPlans*stepsPerPlan
		_, err := s.play(env, policy, s.scoringLimit(), func(step *Step) error {
			actual = append(actual, step.Obs...)
			if acted := step.Number - 1; acted%stepsPerPlan == 0 && plans < imaginedPlans && step.End == gym.Running {
				plan := imaginer.Imagine()
				if plans++; plans == 1 {
					s.keepSearch(plan)
				}
				future = append(future, slices.Concat(plan.Future...)...)
				for _, ahead := range plan.Ahead {
					at, last = append(at, float32(acted+ahead)), max(last, acted+ahead)
				}
			}
			if step.Number >= last {
				return errSeenEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errSeenEnough) {
			return err
		}
		if size := len(s.obs); plans > 0 {
			s.keep(record.ActualArray, actual, len(actual)/size, size)
			s.keep(record.FutureArray, future, plans, len(at)/plans, size)
			s.keep(record.AtArray, at, plans, len(at)/plans)
		}
		return nil
	})
}

func (s *Session) keepSearch(plan agents.Imagination) {
	if len(plan.Cost) == 0 {
		return
	}
	var path []float32
	for _, point := range plan.Path {
		path = append(path, point[:]...)
	}
	s.keep(record.CostArray, slices.Concat(plan.Cost...), len(plan.Cost), len(plan.Cost[0]))
	s.keep(record.ReachArray, []float32{plan.Reach}, 1)
	s.keep(record.PathArray, path, len(plan.Path), 2)
}
