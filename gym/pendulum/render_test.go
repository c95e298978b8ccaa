package pendulum

import (
	"math"
	"testing"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

func TestRenderShowsRodAndGoal(t *testing.T) {
	picture, err := (&pendulum{angle: math.Pi / 2}).Render([]float32{1, 0, 0})
	if err != nil {
		t.Fatal(err)
	}
	if picture.At(50, 120) != sketch.Body || picture.At(190, 120) == sketch.Body || picture.At(120, 10) != sketch.Goal {
		t.Error("want the rod pointing left, and the goal on top")
	}
}
