package slow

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const side, testSeed, speed = 16, 10000, 0.08

// place is a state in the unit square, which an action moves by up to speed on each axis.
type place [2]float64

func (p place) after(action []float32) place {
	for i, u := range action {
		p[i] = min(max(p[i]+speed*float64(u), 0), 1)
	}
	return p
}

// scene is a task that is unlike the built-in ones.
type scene struct {
	name                     string
	channels, axes, features int
	shade                    func(p place, channel int, x, y float64) float64
}

func clamp(x float64) float64 { return min(max(x, 0), 1) }

func spot(x, y, u, v float64) float64 { return clamp(2 - math.Hypot(x-2-11*u, y-2-11*v)) }

var sensor = exact.NewRand(testSeed)

var scenes = []scene{
	{"a spot", 1, 2, 2, func(p place, _ int, x, y float64) float64 { return spot(x, y, p[0], p[1]) }},
	{"a dark spot on a coloured pattern", 3, 2, 2, func(p place, channel int, x, y float64) float64 {
		return (0.6 + 0.3*math.Sin(x+float64(channel))*math.Cos(y)) * (1 - spot(x, y, p[0], p[1]))
	}},
	{"a spot through a noisy sensor", 1, 2, 2, func(p place, _ int, x, y float64) float64 {
		return clamp(0.2 + 0.6*spot(x, y, p[0], p[1]) + 0.03*sensor.Normal())
	}},
	// A centroid cannot tell the states of the next two apart.
	{"two sliders", 1, 2, 2, func(p place, _ int, x, y float64) float64 { return spot(x, y, p[0], 0.1) + spot(x, y, p[1], 0.9) }},
	{"a swelling disc", 1, 1, 1, func(p place, _ int, x, y float64) float64 { return clamp(2 + 5*p[0] - math.Hypot(x-7.5, y-7.5)) }},
}

func (s *scene) spec() gym.Spec {
	return gym.Spec{Observation: gym.Image(s.channels, side, side), Action: gym.Box([]float32{-1, -1}[:s.axes], []float32{1, 1}[:s.axes])}
}

func (s *scene) draw(p place) []float32 {
	obs := make([]float32, s.channels*side*side)
	for i := range obs {
		obs[i] = float32(s.shade(p, i/(side*side), float64(i%side), float64(i/side%side)))
	}
	return obs
}

func (s *scene) sample(transitions int) (data []agents.Trajectory) {
	random, actions := exact.NewRand(testSeed), s.spec().Action
	for range transitions {
		p, action := place{random.Float64(), random.Float64()}, make([]float32, s.axes)
		actions.Sample(action, random)
		data = append(data, agents.Trajectory{Obs: [][]float32{s.draw(p), s.draw(p.after(action))}, Actions: [][]float32{action}})
	}
	return data
}

// stacked returns steps between stacks of two frames, oldest first.
func (s *scene) stacked(transitions int) (gym.Spec, []agents.Trajectory) {
	spec, random, data := s.spec(), exact.NewRand(testSeed), s.sample(transitions)
	spec.Observation.Shape[0] *= 2
	for _, t := range data {
		first := place{random.Float64(), random.Float64()}
		second := first.after([]float32{float32(random.Uniform(-1, 1)), float32(random.Uniform(-1, 1))})
		t.Obs[0], t.Obs[1] = slices.Concat(s.draw(first), s.draw(second)), slices.Concat(s.draw(second), s.draw(second.after(t.Actions[0])))
	}
	return spec, data
}

func testSettings() Settings {
	return Settings{
		Features: 4, Knots: 5, Landmarks: 400, Smoothness: 1, Hidden: []int{16},
		Updates: 300, Batch: 32, LearningRate: 0.01, WeightDecay: 3e-4, Horizon: 5, Effort: 0.003, Candidates: 6, Iterations: 4, Detours: true,
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fitted(t *testing.T, spec gym.Spec, s Settings, data []agents.Trajectory) *Model {
	t.Helper()
	return fit(t, NewStill(spec, s, true, testSeed), data)
}

// fit gives the data to a model of either kind.
func fit(t *testing.T, m *Model, data []agents.Trajectory) *Model {
	t.Helper()
	if !m.still {
		for _, trajectory := range data {
			m.Collect(trajectory)
		}
		data = nil
	}
	done, err := m.Fit(data)
	if check(t, err); !done {
		t.Fatal("a small model is not done after one call of Fit")
	}
	return m
}

// steer returns how far from the goal 30 steps end. A step into the blocked places is refused.
func (s *scene) steer(t *testing.T, m *Model, p, goal place, blocked func(place) bool) float64 {
	frozen, err := m.Freeze(testSeed)
	check(t, err)
	check(t, frozen.(agents.GoalFollower).SetGoal(s.draw(goal)))
	action := make([]float32, s.axes)
	for range 30 {
		check(t, frozen.Act(action, s.draw(p)))
		if next := p.after(action); blocked == nil || !blocked(next) {
			p = next
		}
	}
	return math.Sqrt(vector.SquaredDistance(p[:s.axes], goal[:]))
}

func TestLearnsOtherScenes(t *testing.T) {
	for i, s := range slices.Concat(scenes, scenes) {
		m := New(s.spec(), testSettings(), testSeed)
		if m.still, m.attends = i < len(scenes), true; m.still {
			s.name += ", on a still background,"
		}
		fit(t, m, s.sample(800))
		if got := len(m.Encode(s.draw(place{}))); got != s.features {
			t.Errorf("%s has %d features, want %d", s.name, got, s.features)
		}
		if miss := s.steer(t, m, place{0.1, 0.8}, place{0.85, 0.2}, nil); miss > 0.06 {
			t.Errorf("%s ends %.3f from the goal", s.name, miss)
		}
		start := place{0.2, 0.3}
		p, actions := start, slices.Repeat([][]float32{[]float32{0.7, 0.4}[:s.axes]}, 10)
		futures := [][]float32{s.draw(p)}
		for _, action := range actions {
			p, futures = p.after(action), append(futures, s.draw(start))
		}
		check(t, m.Predict(futures, s.draw(start), actions))
		if got, still := vector.SquaredDistance(futures[10], s.draw(p)), vector.SquaredDistance(s.draw(start), s.draw(p)); got > 0.25*still {
			t.Errorf("%s is predicted with the error %.2f, and standing still has %.2f", s.name, got, still)
		}
	}
}

func TestDetoursPassAnObstacleThatTheDataNeverMet(t *testing.T) {
	s := &scenes[0]
	m := fitted(t, s.spec(), testSettings(), s.sample(800))
	for _, m.settings.Detours = range []bool{false, true} {
		miss := s.steer(t, m, place{0.1, 0.1}, place{0.9, 0.9}, func(p place) bool { return math.Hypot(p[0]-0.5, p[1]-0.5) < 0.1 })
		if arrived := miss < 0.06; arrived != m.settings.Detours {
			t.Errorf("with detours %v the agent ends %.3f from the goal", m.settings.Detours, miss)
		}
	}
}

func TestHiddenAgentFollowsTheModel(t *testing.T) {
	s := &scenes[0]
	frozen, err := fitted(t, s.spec(), testSettings(), s.sample(400)).Freeze(testSeed)
	check(t, err)
	p, action := frozen.(*policy), make([]float32, 2)
	check(t, p.SetGoal(s.draw(place{1, 1})))
	check(t, p.Act(action, s.draw(place{})))
	expected := p.Plan()[1]
	check(t, p.Act(action, make([]float32, side*side)))
	if got := p.Plan()[0]; vector.SquaredDistance(got, expected) > 1e-8 {
		t.Errorf("the plan starts at %v, and the model expected %v", got, expected)
	}
}
