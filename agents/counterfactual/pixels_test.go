package counterfactual

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/agenttest"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/pendulum"
	_ "github.com/ctlbench/ctlbench/gym/wrap"
)

// glance is for tests of what holds however badly it plans and sees.
const glance, glanceSize = "planning=0.1 fitting=0.1 horizon=16 memory=64", 24

// camera returns a task that is shown as frames of some size.
func camera(id string, size int) gym.Factory {
	f := must(gym.Open("pixels:" + id))
	f.Defaults = must(f.Defaults.With("frame_size", size))
	return f
}

// pixelRun is a run on a task that is shown as pictures.
type pixelRun struct {
	run
	agent *pixelAgent
}

func newPixelRun(t testing.TB, id string, size int, changes string) *pixelRun {
	view, f := camera(id, size), factory(changes)
	env := must(view.New(view.Defaults))
	env.Seed(tuningSeed)
	return &pixelRun{run{TB: t, env: env}, must(f.New(env.Spec(), f.Defaults(env.Spec()), tuningSeed)).(*pixelAgent)}
}

func newGlance(t testing.TB, id string) *pixelRun { return newPixelRun(t, id, glanceSize, glance) }

// warm plays short episodes until there is a lens.
func (r *pixelRun) warm() *pixelRun {
	for !r.agent.HasLearned() {
		r.play(r.agent, 25)
	}
	return r
}

// heading returns the frozen policy, given an image as its goal.
func (r *pixelRun) heading(image []float32) agents.Agent {
	p := must(r.agent.Freeze(1))
	r.check(p.(agents.GoalFollower).SetGoal(image))
	return p
}

// A hash that changes needs a new Version.
func TestPixelRunsArePinned(t *testing.T) {
	for id, want := range map[string]string{"CartPole-v1": "399dcbccda87cb9d", "Pendulum-v1": "c00658b9395ea480"} {
		r := newGlance(t, id).warm()
		r.play(r.heading(r.obs), 10)
		if got := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.actions, must(r.agent.Weights())))); got != want || factory("").Version != 1 {
			t.Errorf("%s hashes to %s, want %s", id, got, want)
		}
	}
}

func TestPixelsKeepTheContract(t *testing.T) {
	if err := agenttest.Check(factory(glance), camera("CartPole-v1", glanceSize)); err != nil {
		t.Error(err)
	}
}

// The contract covers a lens of straight axes.
func TestALensOfAnAngleIsSaved(t *testing.T) {
	r, loaded, restored := newGlance(t, "Pendulum-v1").warm(), newGlance(t, "Pendulum-v1"), newGlance(t, "Pendulum-v1")
	r.check(loaded.agent.LoadWeights(must(r.agent.Weights())))
	r.check(restored.agent.Restore(must(r.agent.Snapshot())))
	actions := func(a *pixelAgent) []float32 {
		trial := newGlance(t, "Pendulum-v1")
		trial.play(must(a.Freeze(1)), 20)
		return trial.actions
	}
	if size := len(r.agent.view.tracker.Space().Low); size != 3 {
		t.Fatalf("the state has %d values, and an angle has 3", size)
	}
	if want := actions(r.agent); !slices.Equal(actions(loaded.agent), want) || !slices.Equal(actions(restored.agent), want) {
		t.Errorf("it takes %v, after loading %v, and after restoring %v", want, actions(loaded.agent), actions(restored.agent))
	}
}

func TestPixelsTeachASwingUp(t *testing.T) {
	r, best := newPixelRun(t, "Pendulum-v1", 64, ""), math.Inf(-1)
	for episode := 0; episode < 5 && best < -250; episode++ {
		best = max(best, r.play(r.agent, 200))
	}
	if best < -250 {
		t.Errorf("the best of five returns is %v", best)
	}
}

func TestACartGoesWhereAnImageShowsIt(t *testing.T) {
	r := newPixelRun(t, "CartPole-v1", 64, "").warm()
	r.play(r.agent, 500)
	r.play(r.agent, 25)
	cart, _ := gym.As[gym.Targeted](r.env)
	for _, want := range []float64{1, -1} {
		cart.GoalAt(r.obs, want)
		if steps := r.play(r.heading(r.obs), 250); steps < 250 || math.Abs(cart.Position()-want) > 0.25 {
			t.Errorf("after %v steps the cart is at %v, want %v", steps, cart.Position(), want)
		}
	}
	if r.heading(r.obs).(agents.GoalFollower).SetGoal([]float32{1, 0, 0, 0}) == nil {
		t.Error("a goal that is no image was taken")
	}
}

func TestPixelsDropTheFilmOnceTheLensIsFinal(t *testing.T) {
	r := newGlance(t, "Pendulum-v1")
	for range 8 {
		r.play(r.agent, 200)
	}
	r.play(r.agent, 1)
	if a := r.agent; len(a.film.Takes) > 0 || a.due != 0 || !a.HasLearned() {
		t.Errorf("after 1,601 steps the film has %d, and a fit is due at %d", len(a.film.Takes), a.due)
	}
}

func TestPixelsRefuseDamagedWeights(t *testing.T) {
	r := newGlance(t, "CartPole-v1").warm()
	good := must(r.agent.Weights())
	before := fmt.Sprint(good)
	for name, array := range good {
		spoiled := slices.Clone(array.Data)
		spoiled[0] = float32(math.NaN())
		for _, data := range [][]float32{nil, array.Data[1:], spoiled} {
			damaged := maps.Clone(good)
			damaged[name] = agents.Array{Shape: array.Shape, Data: data}
			if strings.Contains(name, ".") && r.agent.LoadWeights(damaged) == nil {
				t.Errorf("%s was taken with %d of its %d values, or with a NaN", name, len(data), len(array.Data))
			}
		}
	}
	if err := newGlance(t, "Pendulum-v1").agent.LoadWeights(good); err == nil {
		t.Error("the weights of another task were taken")
	}
	if fmt.Sprint(must(r.agent.Weights())) != before {
		t.Error("refused weights changed the agent")
	}
	if newGlance(t, "Pendulum-v1").agent.Restore(must(r.agent.Snapshot())) == nil {
		t.Error("the snapshot of another task was taken")
	}
}

func TestPixelsRefuseACostAndUnboundedActions(t *testing.T) {
	r := newGlance(t, "Pendulum-v1")
	spec, s := r.env.Spec(), r.agent.config
	s.Cost = "obs[0]"
	if _, err := newAgent(spec, s, 0); err == nil || !strings.Contains(err.Error(), "shows images") {
		t.Errorf("a cost gave %v", err)
	}
	spec.Action = gym.Box([]float32{-gym.Unbounded}, []float32{gym.Unbounded})
	if _, err := newAgent(spec, r.agent.config, 0); err == nil || !strings.Contains(err.Error(), "bounded actions") {
		t.Errorf("unbounded actions gave %v", err)
	}
}
