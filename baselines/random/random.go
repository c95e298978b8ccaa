// Package random registers two floors: `random`, which acts at random, and
// `random:search`, which tries random linear policies.
package random

import (
	"fmt"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

func init() {
	agents.Register(agents.Definition[struct{}]{
		Name: "random", Version: 1, Given: agents.Nothing,
		Doc: "uniform random actions",
		New: func(spec gym.Spec, _ struct{}, seed uint64) (agents.Agent, error) {
			if !spec.Action.Bounded() {
				return nil, fmt.Errorf("random needs bounded actions, and %s has %v", spec.ID, spec.Action)
			}
			return &uniform{spec, exact.NewRand(seed)}, nil
		},
	})
}

type uniform struct {
	spec   gym.Spec
	random *exact.Rand
}

func (u *uniform) Act(action, _ []float32) error {
	u.spec.Action.Sample(action, u.random)
	return nil
}

func (u *uniform) Observe(agents.Transition) error { return nil }

func (u *uniform) Freeze(seed uint64) (agents.Agent, error) {
	return &uniform{u.spec, exact.NewRand(seed)}, nil
}

// SetCost changes nothing, so that the floor can enter a study with goals.
func (u *uniform) SetCost(expression string) error {
	_, err := cost.Parse(expression, u.spec)
	return err
}

func (u *uniform) Snapshot() ([]byte, error) { return u.random.MarshalBinary() }

func (u *uniform) Restore(snapshot []byte) error { return u.random.UnmarshalBinary(snapshot) }
