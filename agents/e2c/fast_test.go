package e2c

import (
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

// If one of these hashes changes, so must the agent's version.
func TestPinnedFastRuns(t *testing.T) {
	for task, want := range map[string]string{
		"Planar-v0": "699fd63a07cbca7d", "PixelPendulum-v0": "07df3d678506ec93", "NoisyCorridor-v0": "273f7fdb3b7ad5c8",
	} {
		env := makeTask(t, task)
		a := newLearner(t, "e2c:fast", env.Spec(), "train_steps=20", testSeed)
		if got := finish(t, a, env.Spec(), sample(t, env, 60, 3)); got != want {
			t.Errorf("e2c:fast on %s has the hash %s, want %s", task, got, want)
		}
	}
}

// fastScores fits e2c:fast to single transitions, and scores it.
func fastScores(t *testing.T, task, changes string, seed uint64, transitions, trials int) []float64 {
	env := makeTask(t, task)
	env.Seed(seed)
	a := newLearner(t, "e2c:fast", env.Spec(), changes, seed)
	fit(t, a, sample(t, env, transitions, 1))
	return score(t, a, env, trials)
}

// score returns the percentage of steps in the goal for each challenge.
func score(t *testing.T, a learner, env gym.Env, trials int) (scores []float64) {
	spec := env.Spec()
	challenger, _ := gym.As[gym.Challenger](env)
	obs, goal, action := make([]float32, spec.Observation.Size()), make([]float32, spec.Observation.Size()), make([]float32, spec.Action.Size())
	for challenge := range challenger.Challenges() {
		challenger.Choose(challenge)
		inGoal := 0
		for trial := range trials {
			policy, err := a.Freeze(uint64(trial))
			check(t, err)
			check(t, env.Reset(obs))
			challenger.DrawGoal(goal)
			check(t, policy.(agents.GoalFollower).SetGoal(goal))
			for range spec.StepLimit {
				check(t, policy.Act(action, obs))
				_, _, err := env.Step(obs, action)
				if check(t, err); challenger.InGoal() {
					inGoal++
				}
			}
		}
		scores = append(scores, 100*float64(inGoal)/float64(trials*spec.StepLimit))
	}
	return scores
}

func TestFastLearnsToControl(t *testing.T) {
	if got := fastScores(t, "Planar-v0", "train_steps=500", testSeed, 1500, 4); got[0] < 72 {
		t.Errorf("the plane scores %v", got)
	}
	if got := fastScores(t, "PixelPendulum-v0", "train_steps=800 attention=false", testSeed, 3000, 1); got[0] < 99 || got[1] < 75 {
		t.Errorf("the pendulum scores %v", got)
	}
}

func TestFastIgnoresTheNoisyScreen(t *testing.T) {
	env := makeTask(t, "NoisyCorridor-v0")
	a := newLearner(t, "e2c:fast", env.Spec(), "train_steps=1 landmarks=1", testSeed)
	fit(t, a, sample(t, env, 3000, 1))
	weights, err := a.Weights()
	check(t, err)
	var screen, rest float32
	for p, attention := range weights["encoder.attention"].Data {
		if row, column := p/40, p%40; row >= 12 && row <= 19 && column >= 2 && column <= 9 {
			screen += attention / 64
		} else {
			rest += attention / (1600 - 64)
		}
	}
	if screen > 0.03 || rest < 0.97 {
		t.Errorf("the mean attention is %v on the screen and %v elsewhere", screen, rest)
	}
}

func TestFastSaysWhyItCannotLearn(t *testing.T) {
	spec, data := blobs(1, 4, 2)
	still := agents.Trajectory{Obs: [][]float32{data[0].Obs[0], data[0].Obs[0]}, Actions: data[0].Actions[:1]}
	for want, data := range map[string][]agents.Trajectory{
		"hold no step": nil, "no motion to learn": {still}, "need 2 observations": {{Obs: still.Obs[:1], Actions: still.Actions}},
	} {
		if _, err := newLearner(t, "e2c:fast", spec, "", testSeed).Fit(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Fit gives the error %v, want %q", err, want)
		}
	}
	if _, err := newLearner(t, "e2c:fast", spec, "", testSeed).Freeze(0); err == nil {
		t.Error("an untrained model has a policy")
	}
}
