package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/gymtest"
	"github.com/ctlbench/ctlbench/internal/probe"
)

type checkCommand struct {
	Agent string `placeholder:"NAME[:PRESET]" help:"Agent to check."`
	Env   string `placeholder:"ID" help:"Task to check or, with --agent, for the agent to play (default CartPole-v1)."`

	Timeout time.Duration `default:"5m" help:"The check fails if one pass over its few seconds of play takes this long."`
}

func (k *checkCommand) Run(c *console) error {
	if k.Agent == "" && k.Env == "" {
		return errors.New("there is nothing to check: name an agent with --agent, or a task with --env")
	}
	if k.Timeout <= 0 {
		return errors.New("--timeout must be longer than 0")
	}
	probe.Patience = k.Timeout
	task, err := gym.Open(cmp.Or(k.Env, "CartPole-v1"))
	if err != nil {
		return err
	}
	if k.Agent == "" {
		return c.verdict(task.Name, gymtest.Check(task))
	}
	agent, err := agents.Open(k.Agent)
	if err != nil {
		return err
	}
	return c.verdict(agent.Name+" on "+task.Name, agenttest.Check(agent, task))
}

func (c *console) verdict(subject string, faults error) error {
	if faults != nil {
		fmt.Fprintln(c.out, faults)
		return failure{fmt.Errorf("%s failed the check", subject)}
	}
	_, err := fmt.Fprintln(c.out, "ok:", subject)
	return err
}
