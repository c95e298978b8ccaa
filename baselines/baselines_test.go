// Package baselines_test runs the classic baselines through the harness, as a study does.
package baselines_test

import (
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents/agenttest"
	_ "github.com/ctlbench/ctlbench/cli" // the built-in tasks and agents
	"github.com/ctlbench/ctlbench/harness/protocol"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/study"
)

func setup(t *testing.T, agent, env string) *protocol.Setup {
	t.Helper()
	plan, err := (&study.Study{}).Resolve(&study.Flags{Agents: []string{agent}, Envs: []string{env}})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Jobs[0].Setup
}

func play(t *testing.T, s *protocol.Setup, seed uint64, budget record.Budget) *record.Run {
	t.Helper()
	session := s.NewSession(seed)
	if err := session.Play(budget); err != nil {
		t.Fatal(err)
	}
	return &session.Run
}

// A hash that changes needs a new Version of the agent or the task.
func TestRunsArePinnedAndPassTheChecks(t *testing.T) {
	for _, test := range []struct{ agent, env, hash string }{
		{"ace", "CartPole-v1", "7ed0c80a0b929faa"},
		{"pid", "CartPole-v0", "f9cf7c9a40a3ad7d"},
		{"lqr", "CartPole-v1", "69191afdbf13b80b"},
		{"lqr", "Pendulum-v1", "0e2f09afa1dbb8bd"},
		{"random", "Pendulum-v1", "a9f16dd171d6f892"},
		{"random:search", "CartPole-v1", "5424d863600d467e"},
	} {
		s := setup(t, test.agent, test.env)
		if got := play(t, s, 0, record.Budget{Episodes: 30}).Sum()[:16]; got != test.hash || s.Agent.Version != 1 || s.Task.Version != 1 {
			t.Errorf("%s hashes to %s, want %s", s.Name(), got, test.hash)
		}
		if err := agenttest.Check(s.AgentFactory, s.TaskFactory); err != nil {
			t.Errorf("%s: %v", s.Name(), err)
		}
	}
}

// The bounds surround the quartiles of separate implementations: 26, 37 and 49 for ACE, and 2, 2 and 2 or 3 for LQR.
func TestFirstSuccessMatchesIndependentFigures(t *testing.T) {
	for agent, bounds := range map[string][3][2]int{"ace": {{20, 32}, {30, 44}, {41, 58}}, "lqr": {{2, 2}, {2, 2}, {2, 3}}, "pid": {{1, 1}, {1, 1}, {1, 1}}} {
		s := setup(t, agent, "CartPole-v1")
		var episodes []int
		for seed := range uint64(100) {
			episodes = append(episodes, len(play(t, s, seed, record.Budget{Episodes: 125, StopAt: record.FirstSuccess}).Episodes))
		}
		slices.Sort(episodes)
		for i, bound := range bounds {
			if got := episodes[25*(i+1)]; got < bound[0] || got > bound[1] {
				t.Errorf("%s: quartile %d is %d, want %d to %d", agent, i+1, got, bound[0], bound[1])
			}
		}
	}
}
