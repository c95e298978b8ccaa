package gym_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
)

// Seeds give Gymnasium's start states.
func Example() {
	env, _ := gym.Make("CartPole-v1")
	obs := make([]float32, 4)
	for _, seed := range []uint64{0, 42} {
		env.Seed(seed)
		_ = env.Reset(obs)
		fmt.Printf("x = %.7g", obs[0])
		total := 0.0
		for reward, end := 0.0, gym.Running; end == gym.Running; total += reward {
			reward, end, _ = env.Step(obs, []float32{1})
		}
		fmt.Println(", return", total)
	}
	// Output:
	// x = 0.01369617, return 8
	// x = 0.0273956, return 10
}

func TestContains(t *testing.T) {
	nan := float32(math.NaN())
	for _, test := range []struct {
		space           gym.Space
		inside, outside [][]float32
	}{
		{gym.Discrete(2), [][]float32{{0}, {1}}, [][]float32{{2}, {-1}, {0.5}, {nan}, {}, {0, 0}}},
		{gym.Box([]float32{-2}, []float32{2}), [][]float32{{-2}, {2}}, [][]float32{{2.001}, {nan}, {}, {0, 0}}},
		{gym.Image(1, 1, 2), [][]float32{{0, 1}}, [][]float32{{0, 255}, {0}}},
	} {
		for i, value := range append(test.inside, test.outside...) {
			if want := i < len(test.inside); test.space.Contains(value) != want {
				t.Errorf("%v contains %v: want %v", test.space, value, want)
			}
		}
	}
}

func TestMalformedAndHugeSpacesAreRefused(t *testing.T) {
	for _, space := range []gym.Space{{}, gym.Discrete(0), gym.Image(3, 1<<30, 1<<30), gym.Box([]float32{1}, []float32{0}),
		gym.Box([]float32{0}, []float32{float32(math.Inf(1))}), gym.Box([]float32{0}, []float32{1}, "a", "b")} {
		if space.Validate() == nil {
			t.Errorf("%v was accepted", space)
		}
	}
}

func TestSuccessRules(t *testing.T) {
	var rule gym.Success
	if err := rule.UnmarshalText([]byte("Return >= -250")); err != nil || !rule.Met(-250, gym.Terminated) || rule.Met(-251, gym.Truncated) {
		t.Errorf("the rule is %v (%v)", rule, err)
	}
	for _, text := range []string{"return>5", "return>=NaN", "win"} {
		if rule.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
