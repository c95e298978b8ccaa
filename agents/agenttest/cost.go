package agenttest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/internal/probe"
)

// The costs that a policy is given, which suit any task, and one that suits none.
const (
	firstCost = "(obs[0] - 1)^2"
	otherCost = "abs(obs[0] + 1) + action[0]^2 + sin(t)"
	wrongCost = "obs[0] +"
)

// checkCosts plays frozen policies of one seed under several costs, if they take costs.
func (r *recording) checkCosts(freezer agents.Freezer) error {
	play := func(costs ...string) (actions []float32, err error) {
		err = probe.Run(func(t *probe.Trial) error {
			frozen, err := freezer.Freeze(seed + 2)
			if err != nil {
				return err
			}
			t.Hold(frozen)
			follower, is := frozen.(agents.CostFollower)
			if !is {
				return errors.ErrUnsupported
			}
			for _, cost := range costs {
				switch err := follower.SetCost(cost); {
				case cost == wrongCost && err == nil:
					return fmt.Errorf("SetCost took %q, which is no cost", cost)
				case cost != wrongCost && err != nil:
					return fmt.Errorf("in SetCost: %w", err)
				}
			}
			actions, err = r.playAside(frozen)
			return err
		})
		return actions, err
	}
	want, err := play(firstCost)
	if err != nil {
		return probe.Optional(err)
	}
	for _, c := range []struct {
		costs []string
		fault string
	}{
		{[]string{firstCost}, "two frozen policies with the same seed and cost acted differently"},
		{[]string{firstCost, wrongCost}, "a cost that SetCost refused changed the policy"},
		{[]string{otherCost, firstCost}, "a cost that SetCost replaced still changed the policy"},
	} {
		if got, err := play(c.costs...); err != nil {
			return err
		} else if !slices.Equal(got, want) {
			return errors.New(c.fault)
		}
	}
	// It comes last, so that a cost which leaks into the agent is unlike the one that it started with.
	_, err = play(otherCost)
	return err
}
