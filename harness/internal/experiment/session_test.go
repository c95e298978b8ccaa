package experiment_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/harness/experiment" // the built-in experiments
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
)

// counter is a task whose observation and position count its steps.
type counter struct {
	limit, count int
	clock        gym.Clock
	// spoil, if not nil, may change the observation and gives the reward, and the episode never ends.
	spoil func(obs []float32) float64
}

func (c *counter) Spec() gym.Spec {
	return gym.Spec{ID: "counter", Observation: gym.Box([]float32{0}, []float32{gym.Unbounded}), Action: gym.Discrete(1), StepLimit: c.limit}
}
func (c *counter) Seed(uint64)                           {}
func (c *counter) GoalAt(goal []float32, target float64) { goal[0] = float32(target) }
func (c *counter) Position() float64                     { return float64(c.count) }
func (c *counter) Reachable(_, _ float64) bool           { return true }

func (c *counter) Reset(obs []float32) error {
	c.clock.Start(c.limit)
	c.count, obs[0] = 0, 0
	return nil
}

func (c *counter) Step(obs, _ []float32) (float64, gym.End, error) {
	c.count++
	obs[0] = float32(c.count)
	if c.spoil != nil {
		return c.spoil(obs), gym.Running, nil
	}
	return 1, c.clock.Tick(false), nil
}

// listener notes what it is told.
type listener struct {
	transitions []string
	goal        float32
	goalsAtAct  []float32
}

func (l *listener) Freeze(uint64) (agents.Agent, error) { return l, nil }

func (l *listener) SetGoal(goal []float32) error {
	l.goal = goal[0]
	return nil
}

func (l *listener) Act(_, _ []float32) error {
	l.goalsAtAct = append(l.goalsAtAct, l.goal)
	return nil
}

func (l *listener) Observe(t agents.Transition) error {
	l.transitions = append(l.transitions, fmt.Sprint(t.Obs[0], t.Next[0], t.End))
	return nil
}

func start(t *testing.T, task counter, agent agents.Agent, transfer *record.Transfer) *experiment.Session {
	t.Helper()
	setup := &experiment.Setup{
		Spec: task.Spec(), Transfer: transfer,
		TaskFactory: gym.Definition[struct{}]{New: func(struct{}) (gym.Env, error) { return new(task), nil }}.Factory(),
		AgentFactory: agents.Definition[struct{}]{
			New: func(gym.Spec, struct{}, uint64) (agents.Agent, error) { return agent, nil }}.Factory(),
	}
	var err error
	if setup.Definition, err = experiment.Named(setup.Kind()); err != nil {
		t.Fatal(err)
	}
	session := setup.NewSession(0, record.Budget{})
	if err := session.Start(); err != nil {
		t.Fatal(err)
	}
	return session
}

func TestTheLastTransitionNeverEndsInTheResetState(t *testing.T) {
	agent := &listener{}
	session := start(t, counter{limit: 3}, agent, nil)
	for range 2 {
		if err := session.Train(); err != nil {
			t.Fatal(err)
		}
	}
	if want := slices.Repeat([]string{"0 1 running", "1 2 running", "2 3 truncated"}, 2); !slices.Equal(agent.transitions, want) {
		t.Errorf("got %q, want %q", agent.transitions, want)
	}
}

func TestAFaultyTaskIsCaught(t *testing.T) {
	for want, spoil := range map[string]func([]float32) float64{
		"observation [NaN]":    func(obs []float32) float64 { obs[0] = float32(math.NaN()); return 1 },
		"reward +Inf":          func([]float32) float64 { return math.Inf(1) },
		"with a step limit of": func([]float32) float64 { return 1 },
	} {
		if err := start(t, counter{limit: 3, spoil: spoil}, &listener{}, nil).Train(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestATrialScoresEachStepAgainstThatStepsTarget(t *testing.T) {
	agent := &listener{}
	session := start(t, counter{limit: 3}, agent, &record.Transfer{Amplitudes: []float64{2}, Periods: []float64{4}, Trials: 1, Steps: 3})
	for _, want := range []bool{false, true} {
		if done, err := session.Advance(); err != nil || done != want {
			t.Fatalf("got %v, or not just one trial", err)
		}
	}
	// The target goes 0, 2, 0, -2 and the position 0, 1, 2, 3.
	trial := session.Run.Trials[0]
	if trial.Hold != 3 || math.Abs(trial.RMSError-math.Sqrt((1+4+25)/3.0)) > 1e-12 || math.Abs(trial.StillError-math.Sqrt(8/3.0)) > 1e-12 {
		t.Errorf("got %+v", trial)
	}
	if !slices.EqualFunc(agent.goalsAtAct, []float64{0, 2, 0}, func(got float32, want float64) bool { return math.Abs(float64(got)-want) < 1e-6 }) {
		t.Errorf("the agent acted on the goals %v", agent.goalsAtAct)
	}
}

// seer predicts the counter exactly, one row fewer with each plan.
type seer struct {
	listener
	plans int
}

func (s *seer) Freeze(uint64) (agents.Agent, error) { return s, nil }

func (s *seer) Imagine() (plan agents.Imagination) {
	s.plans++
	for ahead := 1; ahead <= 7-s.plans; ahead++ {
		plan.Future, plan.Ahead = append(plan.Future, []float32{float32(len(s.goalsAtAct) - 1 + ahead)}), append(plan.Ahead, ahead)
	}
	return plan
}

func TestPlansOfUnequalLengthLineUpWithWhatHappened(t *testing.T) {
	session := start(t, counter{limit: 100}, &seer{}, &record.Transfer{Amplitudes: []float64{1}, Periods: []float64{4}, Trials: 1, Steps: 100})
	if _, err := session.Advance(); err != nil {
		t.Fatal(err)
	}
	future, at := session.Run.Arrays[record.FutureArray], session.Run.Arrays[record.AtArray]
	if !slices.Equal(future.Shape, []int{4, 3, 1}) || len(at.Data) != 12 || !slices.Equal(future.Data, at.Data) {
		t.Errorf("the plans are %v, for the steps %v", future, at)
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	session := start(t, counter{limit: 1000}, idle{}, nil)
	if allocations := testing.AllocsPerRun(100, func() { _ = session.Train() }); allocations >= 1 {
		t.Errorf("an episode allocates %v times", allocations)
	}
}

type idle struct{}

func (idle) Act(_, _ []float32) error        { return nil }
func (idle) Observe(agents.Transition) error { return nil }
