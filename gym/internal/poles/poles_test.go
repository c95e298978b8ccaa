package poles_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/internal/poles"
	"github.com/ctlbench/ctlbench/gym/internal/scene/scenetest"
	_ "github.com/ctlbench/ctlbench/gym/pixelcartpole"
	_ "github.com/ctlbench/ctlbench/gym/threelink"
)

const area = poles.Side * poles.Side

// PC3 integrates the arm to a relative tolerance of 0.001, and Pillow rounds a bar's corners in its own way.
func TestStepsAndFramesAgreeWithPC3(t *testing.T) {
	var reference struct {
		Steps map[string][]struct {
			State, Next []float64
			Action      []float32
			InGoal      bool `json:"in_goal"`
			Pixels      float64
			Centre      [2]float64
		}
	}
	data, err := os.ReadFile("../../../testdata/pc3.json")
	if err == nil {
		err = json.Unmarshal(data, &reference)
	}
	if err != nil || len(reference.Steps) != 2 {
		t.Fatal(err, len(reference.Steps))
	}
	for id, steps := range reference.Steps {
		var state, pixels, centre float64
		w := scenetest.New(t, id)
		for _, step := range steps {
			lit := scenetest.Lit(w.Put(step.State...).Obs[area:], nil)
			var row, column float64
			for _, pixel := range lit {
				row, column = row+float64(pixel/poles.Side)/float64(len(lit)), column+float64(pixel%poles.Side)/float64(len(lit))
			}
			pixels = max(pixels, math.Abs(float64(len(lit))/step.Pixels-1))
			centre = max(centre, math.Hypot(row-step.Centre[0], column-step.Centre[1]))
			for i, x := range w.Move(step.Action...) {
				state = max(state, math.Abs(x-step.Next[i]))
			}
			if w.Task.(gym.Challenger).InGoal() != step.InGoal {
				t.Errorf("%s disagrees on whether %v is in the goal", id, step.Next)
			}
		}
		if state > map[string]float64{"PixelCartPole-v0": 1e-6, "ThreeLink-v0": 0.006}[id] || pixels > 0.21 || centre > 1.5 {
			t.Errorf("%s differs by %.2g in a state, by %.0f%% in its lit pixels, and by %.2f in their centre", id, state, 100*pixels, centre)
		}
	}
}

func TestTrialsStartAtRestAndFramesMoveOn(t *testing.T) {
	for id, lean := range map[string]float64{"PixelCartPole-v0": math.Pi / 8, "ThreeLink-v0": math.Pi} {
		w := scenetest.New(t, id)
		for range 20 {
			if start := w.Again(); math.Abs(start[0]) > lean || start[1] != 0 || !slices.Equal(w.Obs[:area], w.Obs[area:]) {
				t.Fatalf("%s starts in %v, or with two different frames", id, start)
			}
		}
		push := w.Spec().Action.High
		for range 10 {
			before := slices.Clone(w.Obs)
			if w.Move(push...); !slices.Equal(w.Obs[:area], before[area:]) {
				t.Fatalf("a step of %s must move the newer frame to the first channel", id)
			}
		}
		goal := make([]float32, 2*area)
		if w.Task.(gym.Challenger).DrawGoal(goal); !slices.Equal(goal, w.Put(make([]float64, len(w.State()))...).Obs) {
			t.Errorf("the goal of %s is not upright and at rest", id)
		}
	}
}

func TestTheCartMayLeaveThePicture(t *testing.T) {
	for _, x := range []float64{-1e6, -7, 7, 1e30} {
		if lit := scenetest.Lit(scenetest.New(t, "PixelCartPole-v0").Put(1, 0, x, 0).Obs, nil); len(lit) > 0 {
			t.Errorf("a cart at %v lights %d pixels", x, len(lit))
		}
	}
}

func TestTheHarshestSettingsStayFinite(t *testing.T) {
	for _, w := range []*scenetest.World{scenetest.New(t, "ThreeLink-v0", "gravity=30", "mass=0.08", "length=0.4", "max_torque=1.5"),
		scenetest.New(t, "PixelCartPole-v0", "gravity=100", "cart_mass=0.1", "pole_mass=10", "length=0.05", "max_force=100")} {
		for range 2000 {
			if w.Starts(1); slices.ContainsFunc(w.State(), func(x float64) bool { return !(math.Abs(x) < 100) }) {
				t.Fatal(w.Spec().ID, w.State())
			}
		}
	}
}
