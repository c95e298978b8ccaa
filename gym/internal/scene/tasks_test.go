package scene_test

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/gymtest"
	"github.com/ctlbench/ctlbench/gym/internal/scene/scenetest"
	_ "github.com/ctlbench/ctlbench/gym/line"
	_ "github.com/ctlbench/ctlbench/gym/maze"
	_ "github.com/ctlbench/ctlbench/gym/pixelcartpole"
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"
	_ "github.com/ctlbench/ctlbench/gym/planar"
	_ "github.com/ctlbench/ctlbench/gym/threelink"
)

// A hash that changes needs a new version of its task.
var tasks = []struct{ id, set, hash string }{
	{"Line-v0", "", "a41ddbadbdf3"},
	{"Line-v0", "potential=polynomial", "d245c560cba2"},
	{"Obstacles-v0", "max_step=10", "7b7225ae2bd8"},
	{"Corridor-v0", "", "ff313c894edf"},
	{"NoisyCorridor-v0", "", "ebe96bd531c2"},
	{"Maze-v0", "", "dd4ff145ea16"},
	{"Maze-v0", "layout=1", "8c9599e76feb"},
	{"Maze-v0", "layout=2", "264e8739822d"},
	{"Planar-v0", "", "77817d21bb3d"},
	{"Planar-v0", "noise=1", "2da1ad0243fa"},
	{"PixelPendulum-v0", "", "b3e9fbc5e43c"},
	{"PixelCartPole-v0", "", "c3b3e4e49f0b"},
	{"PixelCartPole-v0", "length=0.7", "f6401b3684dd"},
	{"ThreeLink-v0", "", "5d5a11ea09b5"},
	{"ThreeLink-v0", "length=0.7", "f313f6cc82eb"},
}

func TestPassTheTaskChecks(t *testing.T) {
	for _, task := range tasks {
		if err := gymtest.Check(scenetest.Factory(t, task.id, task.set)); err != nil {
			t.Error(task.id, task.set, err)
		}
	}
}

func TestTrajectoriesArePinned(t *testing.T) {
	for _, task := range tasks {
		w := scenetest.New(t, task.id, task.set)
		hash, random, spec := sha256.New(), exact.NewRand(1), w.Spec()
		note := func(err error) {
			t.Helper()
			if err = errors.Join(err, binary.Write(hash, binary.LittleEndian, slices.Concat(w.Obs, w.Action)),
				binary.Write(hash, binary.LittleEndian, w.State())); err != nil {
				t.Fatal(err)
			}
		}
		for round := range 20 {
			if goals, has := w.Task.(gym.Challenger); has && round >= 10 {
				goals.Choose(round % len(goals.Challenges()))
				goals.DrawGoal(w.Obs)
				note(nil)
			}
			note(w.SampleStart(w.Obs))
			note(w.SampleStep(w.Obs, w.Action))
			note(w.Reset(w.Obs))
			for range 10 {
				spec.Action.Sample(w.Action, random)
				_, _, err := w.Step(w.Obs, w.Action)
				note(err)
			}
		}
		if got := fmt.Sprintf("%.6x", hash.Sum(nil)); got != task.hash {
			t.Errorf("%s %s has the hash %s", task.id, task.set, got)
		}
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	for _, task := range tasks {
		w := scenetest.New(t, task.id, task.set, "step_limit=1000")
		var err error
		allocations := testing.AllocsPerRun(100, func() {
			if err = errors.Join(err, w.SampleStart(w.Obs), w.SampleStep(w.Obs, w.Action)); err != nil {
				t.Fatal(err)
			}
		})
		w.Put(slices.Clone(w.State())...)
		if allocations += testing.AllocsPerRun(100, func() { _, _, err = w.Step(w.Obs, w.Action) }); allocations > 0 || err != nil {
			t.Error(task.id, task.set, allocations, err)
		}
	}
}

func TestRefuseBadActionsAndStates(t *testing.T) {
	for _, task := range tasks {
		w := scenetest.New(t, task.id, task.set)
		size := len(w.State())
		for _, action := range [][]float32{nil, make([]float32, 4), slices.Repeat([]float32{float32(math.NaN())}, len(w.Action))} {
			if _, _, err := w.Step(w.Obs, action); err == nil {
				t.Errorf("%s took the action %v", task.id, action)
			}
		}
		for _, state := range [][]float64{nil, slices.Repeat([]float64{99}, size), slices.Repeat([]float64{math.NaN()}, size)} {
			if w.SetState(w.Obs, state) == nil {
				t.Errorf("%s took the state %v", task.id, state)
			}
		}
	}
}

func TestSnapshotKeepsTheOrderOfSampledStarts(t *testing.T) {
	first, second := scenetest.New(t, "Corridor-v0"), scenetest.New(t, "Corridor-v0")
	first.Starts(100)
	snapshot, err := first.Snapshot()
	if err := errors.Join(err, second.Restore(snapshot)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(first.Starts(1000), second.Starts(1000)) {
		t.Error("the restored task samples other starts")
	}
	if scenetest.New(t, "Obstacles-v0").Restore(snapshot) == nil || scenetest.New(t, "Maze-v0", "layout=2").Restore(snapshot) == nil || second.Restore(snapshot[:len(snapshot)-1]) == nil {
		t.Error("a snapshot of another map, or a cut one, was taken")
	}
}

func BenchmarkStep(b *testing.B) {
	for _, task := range tasks {
		b.Run(task.id+task.set, func(b *testing.B) {
			w := scenetest.New(b, task.id, task.set, "step_limit=10000000")
			spec, random := w.Spec(), exact.NewRand(0)
			for b.Loop() {
				spec.Action.Sample(w.Action, random)
				if _, end, err := w.Step(w.Obs, w.Action); err != nil || end != gym.Running && w.Reset(w.Obs) != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
