package animate

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/sketch"
)

// mover draws a bar at its position, or fails with err.
type mover struct {
	gym.Env
	position int
	err      error
}

func (m *mover) Render([]float32) (image.Image, error) {
	sheet := sketch.New(300, 20)
	sheet.Line(sketch.Body, sketch.Point{X: float64(m.position)}, sketch.Point{X: float64(m.position), Y: 20}, 4)
	return sheet.RGBA, m.err
}

var vectors = gym.Spec{ID: "Made-v0", Observation: gym.Box([]float32{-1, -1}, []float32{1, 1})}

// play returns the number of frames, and what a viewer shows at the end.
func play(t *testing.T, a *Animation) (frames int, last *image.RGBA) {
	t.Helper()
	var file bytes.Buffer
	if err := a.Write(&file); err != nil {
		t.Fatal(err)
	}
	if file.Len() > 1<<20 {
		t.Errorf("the file has %d bytes", file.Len())
	}
	decoded, err := gif.DecodeAll(&file)
	if err != nil {
		t.Fatal(err)
	}
	last = image.NewRGBA(decoded.Image[0].Rect)
	for _, frame := range decoded.Image {
		draw.Draw(last, frame.Rect, frame, frame.Rect.Min, draw.Over)
	}
	return len(decoded.Image), last
}

func add(t *testing.T, a *Animation, env gym.Env, obs, goal []float32) {
	t.Helper()
	if err := a.Add(env, obs, goal); err != nil {
		t.Fatal(err)
	}
}

func TestAnEpisodeEndsOnItsLastStepHoweverLong(t *testing.T) {
	for steps, want := range map[int]int{0: 1, 500: 501, 5001: 627} {
		a, env := New(vectors), &mover{}
		for step := range steps + 1 {
			if env.position = step % 200; step == steps {
				env.position = 280
			}
			add(t, a, env, []float32{0, 0}, nil)
		}
		frames, last := play(t, a)
		if frames != want {
			t.Errorf("%d steps make %d frames, want %d", steps, frames, want)
		}
		for x := range 300 {
			if inked := last.RGBAAt(x, 10) == sketch.Body; inked != (278 <= x && x < 282) {
				t.Fatalf("%d steps: at the end, column %d is inked: %v", steps, x, inked)
			}
		}
	}
}

func TestImageObservationsStandInForADeclinedPicture(t *testing.T) {
	grey := color.RGBA{0x33, 0x33, 0x33, 0xff}
	for _, c := range []struct {
		space       gym.Space
		obs         []float32
		left, right color.RGBA
	}{
		{gym.Image(3, 1, 2), []float32{1, 0, 0, 0, 0, 1}, color.RGBA{R: 0xff, A: 0xff}, color.RGBA{B: 0xff, A: 0xff}},
		{gym.Image(2, 1, 1), []float32{0.2, 0}, grey, color.RGBA{A: 0xff}},
	} {
		a := New(gym.Spec{Observation: c.space})
		add(t, a, &mover{err: errors.ErrUnsupported}, c.obs, nil)
		if _, last := play(t, a); last.RGBAAt(60, 60) != c.left || last.RGBAAt(180, 60) != c.right {
			t.Errorf("%v shows %v and %v", c.space, last.RGBAAt(60, 60), last.RGBAAt(180, 60))
		}
	}
}

func TestVectorsAreChartedOverTime(t *testing.T) {
	a, obs := New(vectors), make([]float32, 2)
	for step := range 100 {
		obs[0], obs[1] = float32(step), float32(math.NaN())
		add(t, a, nil, obs, nil)
	}
	_, last := play(t, a)
	height := func(x int) int {
		for y := laneTitle; y < laneHeight; y++ {
			if last.RGBAAt(x, y) == sketch.Body {
				return laneHeight - y
			}
		}
		return 0
	}
	if heights := []int{1, height(40), height(240), height(440)}; !slices.IsSorted(heights) || heights[1] == heights[3] {
		t.Errorf("a rising value is drawn at the heights %v", heights[1:])
	}
}

func TestErrors(t *testing.T) {
	for want, err := range map[string]error{
		"at least one step": New(vectors).Write(new(bytes.Buffer)),
		"2 values, not 1":   New(vectors).Add(nil, []float32{0}, nil),
		"no display":        New(vectors).Add(&mover{err: errors.New("no display")}, []float32{0, 0}, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
