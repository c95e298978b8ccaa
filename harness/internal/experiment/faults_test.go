package experiment_test

import (
	"math"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
)

// short is a task with a limit of 10 steps that gives up after 3. Its reward is the action.
type short struct{ clock gym.Clock }

func (*short) Spec() gym.Spec {
	unit := gym.Box([]float32{-1}, []float32{1})
	return gym.Spec{ID: "Short", Observation: unit, Action: unit, StepLimit: 10}
}
func (*short) Seed(uint64)             {}
func (s *short) Reset([]float32) error { s.clock.Start(3); return nil }
func (s *short) Step(_, action []float32) (float64, gym.End, error) {
	return float64(action[0]), s.clock.Tick(false), nil
}

type constant float32

func (c constant) Act(action, _ []float32) error { action[0] = float32(c); return nil }
func (constant) Observe(agents.Transition) error { return nil }

func playShort(action float64, rule gym.Success) (*record.Run, error) {
	setup := &experiment.Setup{Spec: new(short).Spec(),
		TaskFactory:  gym.Definition[struct{}]{New: func(struct{}) (gym.Env, error) { return &short{}, nil }}.Factory(),
		AgentFactory: agents.Definition[struct{}]{New: func(gym.Spec, struct{}, uint64) (agents.Agent, error) { return constant(action), nil }}.Factory()}
	setup.Spec.Success = rule
	setup.Definition, _ = experiment.Named(experiment.Default)
	session := setup.NewSession(0, record.Budget{Episodes: 1})
	defer session.Close()
	return &session.Run, session.Finish()
}

func TestAnActionBeyondItsBoxIsClippedUnlessItIsNotFinite(t *testing.T) {
	if run, err := playShort(-7, gym.Success{}); err != nil || run.Episodes[0].Return != -3 {
		t.Errorf("%+v, %v", run, err)
	}
	for _, action := range []float64{math.NaN(), math.Inf(1)} {
		if _, err := playShort(action, gym.Success{}); err == nil || !strings.Contains(err.Error(), "is outside") {
			t.Errorf("%v: %v", action, err)
		}
	}
}

func TestAnEpisodeThatIsCutShortDoesNotSurvive(t *testing.T) {
	if _, err := playShort(0, gym.Survive()); err == nil || !strings.Contains(err.Error(), "after 3 steps, but to survive is to last 10") {
		t.Error(err)
	}
}
