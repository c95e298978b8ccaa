package gymtest

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/probe"
)

// checkDynamics expects of Advance what Step does, wherever both lead to the same state. In a noisy task they never may.
func (r *recording) checkDynamics(env gym.Env, task gym.Dynamics) error {
	random, end := exact.NewRand(seed), gym.Truncated
	for range 4 * samples {
		if end != gym.Running {
			if err := env.Reset(r.blank()); err != nil {
				return err
			}
		}
		action, expected := r.sample(random), task.TrueState(nil)
		var reward float64
		var terminated bool
		if _, err := r.observed("Advance", func(obs []float32) error {
			reward, terminated = task.Advance(expected, obs, action)
			return nil
		}); err != nil {
			return err
		}
		paid, stepEnd, err := env.Step(r.blank(), action)
		if end = stepEnd; err != nil {
			return err
		}
		if slices.Equal(expected, task.TrueState(nil)) && (paid != reward || terminated != (end == gym.Terminated)) {
			return fmt.Errorf("for the action %s, Advance gave the reward %v and terminated %v, and Step %v and %v", probe.Show(action), reward, terminated, paid, end)
		}
	}
	return nil
}
