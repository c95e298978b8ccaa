package cartpole

import (
	"testing"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

func TestRenderShowsCartPoleAndTarget(t *testing.T) {
	c := &cartPole{TrackLimit: 2, Length: 0.5, x: 1, angle: 0.5}
	picture, err := c.Render([]float32{-1, 0, 0, 0})
	if err != nil {
		t.Fatal(err)
	}
	// A metre is 100 pixels, from the centre at 240.
	if picture.At(325, 145) != sketch.Ink || picture.At(340+43, 132-79) != sketch.Body || picture.At(140, 164) != sketch.Goal {
		t.Error("want the cart a metre to the right, its pole leaning right, and the target a metre to the left")
	}
	if picture, _ = c.Render(nil); picture.At(240, 164) == sketch.Goal {
		t.Error("a target is drawn without a goal")
	}
}
