package generative

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

func TestActionsSurviveTheirCode(t *testing.T) {
	random := exact.NewRand(testSeed)
	for _, space := range []gym.Space{gym.Discrete(1), gym.Discrete(2), gym.Discrete(5), gym.Box([]float32{-2, 0.1, 3}, []float32{2, 0.7, 3})} {
		actions, err := newActionCode(space, 1)
		check(t, err)
		code, want, got := make([]float32, actions.columns()), make([]float32, space.Size()), make([]float32, space.Size())
		for range 100 {
			space.Sample(want, random)
			actions.encode(code, want)
			actions.likeliest(got, code)
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
				t.Fatalf("%v came back as %v", want, got)
			}
			for i := range code {
				code[i] = float32(3 * random.Normal())
			}
			if actions.draw(got, code, random); !space.Contains(got) {
				t.Fatalf("the code %v gives %v, outside %v", code, got, space)
			}
		}
	}
}

func TestDrawsFollowTheCode(t *testing.T) {
	random, action := exact.NewRand(testSeed), make([]float32, 1)
	for actions, code := range map[actionCode][]float32{twoActions{}: {0.5}, manyActions(3): {-0.5, 0.5, -2}} {
		ones := 0
		for range 4000 {
			if actions.draw(action, code, random); action[0] == 1 {
				ones++
			}
		}
		if ones < 2900 || ones > 3100 {
			t.Errorf("the code %v gives action 1 in %d of 4000 draws, want about 3000", code, ones)
		}
	}
}
