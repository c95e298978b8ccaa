package experiment

import (
	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

// lendDynamics gives the run's agent, or its frozen policy, the equations of the task that it will play, if it asks
// for them. It keeps them from any agent whose tables would not say that it had them.
func (s *Session) lendDynamics(agent agents.Agent, env gym.Env, stepLimit int) error {
	user, wants := agent.(agents.DynamicsUser)
	task, has := gym.As[gym.Dynamics](env)
	switch {
	case !s.Definition.Episodic:
	case !wants && s.AgentFactory.Study != "":
		return NeedsItsStudy(s.AgentFactory)
	case !wants:
	case s.AgentFactory.Given != agents.TrueModel:
		return Lacks(nil, "%s asks for the true model, and its definition does not say Given: agents.TrueModel", s.AgentFactory.Name)
	case !has:
		return Lacks(nil, "%s has no true model to lend (it is not a gym.Dynamics)", s.Env)
	default:
		user.UseDynamics(task, stepLimit)
	}
	return nil
}

// NeedsItsStudy is the error for an agent that names a study of its own, and is asked to play plain episodes.
func NeedsItsStudy(agent agents.Factory) error {
	return Lacks(nil, "%s learns nothing from plain episodes: give the study a [%s] table, or run `ctlbench run %[2]s --agent %[1]s`", agent.Name, agent.Study)
}
