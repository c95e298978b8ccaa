package oracle

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/maze"
	_ "github.com/ctlbench/ctlbench/gym/pixelcartpole"
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"
	_ "github.com/ctlbench/ctlbench/gym/planar"
	_ "github.com/ctlbench/ctlbench/gym/threelink"
)

type task interface {
	gym.Env
	gym.Simulator
	gym.Challenger
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTask(name string, challenge int, set map[string]any) task {
	factory := must(gym.Open(name))
	list := factory.Defaults
	for key, value := range set {
		list = must(list.With(key, value))
	}
	env := must(factory.New(list)).(task)
	env.Choose(challenge)
	return env
}

// trial returns the start state, and the oracle's steps in the goal.
func trial(t testing.TB, env task, seed int) (start []float64, inGoal int) {
	spec := env.Spec()
	policy := must(must(agents.Make("oracle", spec, 0)).(agents.Freezer).Freeze(0))
	policy.(agents.Insider).UseTrueModel(env)
	obs, action := make([]float32, spec.Observation.Size()), make([]float32, spec.Action.Size())
	env.Seed(uint64(10_000 + seed))
	err := env.Reset(obs)
	start = slices.Clone(env.State())
	for range spec.StepLimit {
		err = errors.Join(err, policy.Act(action, obs))
		reward, _, stepErr := env.Step(obs, action)
		if inGoal += int(reward); err != nil || stepErr != nil || !spec.Action.Contains(action) {
			t.Fatal(err, stepErr, action)
		}
	}
	return start, inGoal
}

// fewestMoves tries every whole move, which is all that a maze has.
func fewestMoves(env task, start []float64) int {
	spec := env.Spec()
	actions := lattice(spec.Action, 2*int(spec.Action.High[0])+1)
	for moves, states := 1, map[[2]float64]bool{[2]float64(start): true}; ; moves++ {
		reached := map[[2]float64]bool{}
		for state := range states {
			for _, action := range actions {
				var next [2]float64
				if env.Simulate(next[:], state[:], action); env.GoalDistance(next[:]) <= 1 {
					return moves
				}
				reached[next] = true
			}
		}
		states = reached
	}
}

// soonestOnPlane ignores the obstacles: after n moves the agent can be anywhere in a square.
func soonestOnPlane(env task, start []float64) int {
	for moves := 1; ; moves++ {
		for _, goal := range [][]float64{{37, 37}, {37, 3}, {3, 37}} {
			gap := func(axis int) float64 { return max(0, math.Abs(goal[axis]-start[axis])-3*float64(moves)) }
			if env.GoalDistance(goal) == 0 && math.Hypot(gap(0), gap(1)) <= 2 {
				return moves
			}
		}
	}
}

// soonestUpright pushes one way as hard as it can, and does not care to stop.
func soonestUpright(env task, start []float64) int {
	states := [][]float64{slices.Clone(start), slices.Clone(start)}
	for moves := 1; ; moves++ {
		for i, torque := range []float32{-10, 10} {
			if env.Simulate(states[i], states[i], []float32{torque}); env.GoalDistance(states[i]) <= 1 {
				return moves
			}
		}
	}
}

var cases = []struct {
	name, task string
	challenge  int
	set        map[string]any
	soonest    func(task, []float64) int
}{
	{"planar", "Planar-v0", 0, nil, soonestOnPlane},
	{"balance", "PixelPendulum-v0", 0, nil, soonestUpright},
	{"swing-up", "PixelPendulum-v0", 1, nil, soonestUpright},
	{"cart-pole", "PixelCartPole-v0", 0, nil, soonestUpright},
	{"three-link", "ThreeLink-v0", 0, nil, nil},
	{"obstacles", "Obstacles-v0", 0, nil, fewestMoves},
	{"corridor", "Corridor-v0", 0, nil, fewestMoves},
	{"long steps", "Obstacles-v0", 0, map[string]any{"max_step": 10}, fewestMoves},
	{"passages", "Maze-v0", 0, map[string]any{"layout": 2, "max_step": 10}, fewestMoves},
	{"noise", "Planar-v0", 0, map[string]any{"noise": 1}, nil},
}

func TestArrivesAsSoonAsPossibleAndStays(t *testing.T) {
	for _, c := range cases {
		env := newTask(c.task, c.challenge, c.set)
		for seed := 0; seed < 8 && c.soonest != nil; seed++ {
			start, inGoal := trial(t, env, seed)
			if most := env.Spec().StepLimit + 1 - c.soonest(env, start); inGoal != most {
				t.Errorf("%s from %v: %d steps in the goal, and %d are possible", c.name, start, inGoal, most)
			}
		}
	}
}

func TestAimsPastTheCentreWhereAnEdgeCatchesNoise(t *testing.T) {
	env := newTask("Planar-v0", 0, map[string]any{"noise": 1})
	trial(t, env, 0)
	agent := must(agents.Make("oracle", env.Spec(), 0)).(*oracle)
	s := must(newSearch(agent, env))
	s.risk.notice([]float64{0, 0}, []float64{1, 1})
	for _, goal := range [][]float64{{37, 37}, {37, 3}, {3, 37}} {
		if env.GoalDistance(goal) > 0 {
			continue
		}
		action := s.bestAction(goal, 20)
		if outward := float64(action[0])*(goal[0]-20) + float64(action[1])*(goal[1]-20); outward <= 0 {
			t.Errorf("at %v it moves %v", goal, action)
		}
	}
}

func TestSwingsWhenTheTorqueCannotLift(t *testing.T) {
	env := newTask("PixelPendulum-v0", 1, map[string]any{"max_torque": 0.3})
	if _, inGoal := trial(t, env, 0); inGoal < 30 || !env.InGoal() {
		t.Errorf("%d steps in the goal, ending at %v", inGoal, env.State())
	}
}

func TestRaisesThreeLinksPinned(t *testing.T) {
	env := newTask("ThreeLink-v0", 0, nil)
	if _, inGoal := trial(t, env, 0); inGoal != 185 || !env.InGoal() {
		t.Errorf("%d steps in the goal, ending at %v", inGoal, env.State())
	}
}

func TestTheBeamPlansAnewAfterASurprise(t *testing.T) {
	env := newTask("PixelCartPole-v0", 0, nil)
	policy := must(must(agents.Make("oracle", env.Spec(), 0)).(agents.Freezer).Freeze(0))
	policy.(agents.Insider).UseTrueModel(env)
	obs, action := make([]float32, 2*80*80), make([]float32, 1)
	must(0, env.Reset(obs))
	for step := range env.Spec().StepLimit {
		if step == 10 {
			must(0, env.SetState(obs, []float64{0.3, 1, 0, 0}))
		}
		must(0, policy.Act(action, obs))
		_, _, err := env.Step(obs, action)
		must(0, err)
	}
	if !env.InGoal() {
		t.Errorf("it ends at %v", env.State())
	}
}

func TestPassesTheAgentChecks(t *testing.T) {
	for _, task := range []string{"Corridor-v0", "Pendulum-v1"} {
		if err := agenttest.Check(must(agents.Open("oracle")), must(gym.Open(task))); err != nil {
			t.Error(task, err)
		}
	}
}

func TestRefusesToActWithoutTheModel(t *testing.T) {
	agent := must(agents.Make("oracle", newTask("Planar-v0", 0, nil).Spec(), 0))
	for _, actor := range []agents.Agent{agent, must(agent.(agents.Freezer).Freeze(0))} {
		if err := actor.Act(make([]float32, 2), nil); !errors.Is(err, errNoModel) {
			t.Errorf("%T: %v", actor, err)
		}
	}
}

func BenchmarkTrial(b *testing.B) {
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			env, sum, seed := newTask(c.task, c.challenge, c.set), 0, 0
			for ; b.Loop(); seed++ {
				_, inGoal := trial(b, env, seed)
				sum += inGoal
			}
			b.ReportMetric(100*float64(sum)/float64(seed*env.Spec().StepLimit), "%in-goal")
		})
	}
}
