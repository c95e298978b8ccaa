// Package baselines_test runs the classic baselines through the harness, as a study does.
package baselines_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/studytest"
)

// A hash that changes needs a new Version of the agent or the task.
func TestRunsArePinnedAndPassTheChecks(t *testing.T) {
	for _, test := range []struct{ agent, env, hash string }{
		{"ace", "CartPole-v1", "7ed0c80a0b929faa"},
		{"pid", "CartPole-v0", "f9cf7c9a40a3ad7d"},
		{"lqr", "CartPole-v1", "69191afdbf13b80b"},
		{"lqr", "Pendulum-v1", "0e2f09afa1dbb8bd"},
		{"lqr:tracking", "CartPole-v1", "9254558219bdeeab"},
		{"lqr:tracking", "Pendulum-v1", "0e2f09afa1dbb8bd"},
		{"pid:tracking", "CartPole-v1", "2133ab70ac64202a"},
		{"random", "Pendulum-v1", "a9f16dd171d6f892"},
		{"random:search", "CartPole-v1", "5424d863600d467e"},
	} {
		s := studytest.Run(t, "--agent", test.agent, "--env", test.env, "--seeds", "0", "--episodes", "30").Series[0]
		if got := s.Runs[0].Sum()[:16]; got != test.hash || s.Agent.Version != 1 || s.Task.Version != 1 {
			t.Errorf("%s hashes to %s, want %s", s.Name(), got, test.hash)
		}
		agent, _ := agents.Registered(test.agent)
		task, _ := gym.Registered(test.env)
		if err := agenttest.Check(agent, task); err != nil {
			t.Errorf("%s: %v", s.Name(), err)
		}
	}
}

// The bounds surround the quartiles of separate implementations: 26, 37 and 49 for ACE, and 2, 2 and 2 or 3 for LQR.
func TestFirstSuccessMatchesIndependentFigures(t *testing.T) {
	for agent, bounds := range map[string][3][2]int{"ace": {{20, 32}, {30, 44}, {41, 58}}, "lqr": {{2, 2}, {2, 2}, {2, 3}}, "pid": {{1, 1}, {1, 1}, {1, 1}}} {
		var episodes []int
		for _, run := range studytest.Run(t, "--agent", agent, "--seeds", "0-99", "--stop-at", "first-success").Series[0].Runs {
			episodes = append(episodes, len(run.Episodes))
		}
		slices.Sort(episodes)
		for i, bound := range bounds {
			if got := episodes[25*(i+1)]; got < bound[0] || got > bound[1] {
				t.Errorf("%s: quartile %d is %d, want %d to %d", agent, i+1, got, bound[0], bound[1])
			}
		}
	}
}

func TestTunedPresetsAreWhatTuneChose(t *testing.T) {
	for _, agent := range []string{"dqn", "pets", "ppo", "sac"} {
		for _, chosen := range studytest.Run(t, agent+"/best.toml", "--seeds", "0", "--episodes", "1", "--env-set", "step_limit=2").Series {
			preset := studytest.Run(t, "--agent", agent+":tuned", "--env", chosen.Env, "--seeds", "0", "--episodes", "1", "--env-set", "step_limit=2").Series[0]
			if !reflect.DeepEqual(preset.Agent.Settings, chosen.Agent.Settings) {
				t.Errorf("%s has %v, want %v", preset.Name(), preset.Agent.Settings, chosen.Agent.Settings)
			}
		}
	}
}
