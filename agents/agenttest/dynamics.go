package agenttest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/probe"
)

// checkDynamicsUser plays a short episode twice. Such an agent reads the task itself, so no recording can stand in for that.
// The error is errors.ErrUnsupported if the agent or the task is of another kind.
func checkDynamicsUser(factory agents.Factory, task gym.Factory) error {
	var actions [2][]float32
	for i := range actions {
		err := probe.Run(func(t *probe.Trial) error {
			r := &recording{factory: factory}
			env, err := r.newEnv(t, task, task.Defaults)
			if err != nil {
				return err
			}
			dynamics, has := gym.As[gym.Dynamics](env)
			if !has {
				return errors.ErrUnsupported
			}
			agent, err := r.newAgent(t, seed)
			if err != nil {
				return err
			}
			user, is := agent.(agents.DynamicsUser)
			if !is {
				return errors.ErrUnsupported
			}
			user.UseDynamics(dynamics, sideSteps)
			step := agents.Transition{Next: make([]float32, r.spec.Observation.Size())}
			err = env.Reset(step.Next)
			for n := 0; err == nil && n < sideSteps && step.End == gym.Running; n++ {
				if step, err = r.step(env, agent, step.Next, i > 0); err == nil {
					actions[i], err = append(actions[i], step.Action...), observe(agent, step, i > 0)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if !slices.Equal(actions[0], actions[1]) {
		return fmt.Errorf("%s, or a borrowed slice was kept", unseeded)
	}
	return nil
}
