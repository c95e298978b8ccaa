// Package line registers Line-v0: a point on a line, slowed more in some places than in others.
//
// The observation is the position x, from 0 to 1. An action u moves it by 0.1 u (1 - V(x)).
package line

import (
	"fmt"
	"image"
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/internal/scene"
	"github.com/ctlbench/ctlbench/internal/sketch"
)

// Settings are the physics and the step limit.
type Settings struct {
	Potential string  `doc:"the damping V(x): 0.95 sin²(π (x - 0.64) / 0.88), or min(1, 500 [x (x - 0.6) (x - 1) (x + 0.4)]²)" choices:"sine,polynomial"`
	Speed     float64 `doc:"length of a full step where there is no damping" above:"0" max:"1"`
	StepLimit int     `doc:"step at which an episode is truncated" min:"1" max:"10000000"`
}

const (
	id   = "Line-v0"
	bins = 30 // of the position, and of the action
	// The goal serves ordinary episodes only; the image studies ignore rewards.
	goal, goalRadius = 0.5, 0.05
)

var potentials = map[string]func(x float64) float64{
	"sine": func(x float64) float64 {
		sin := exact.Sin(math.Pi * (x - 0.64) / 0.88)
		return float64(0.95 * sin * sin)
	},
	"polynomial": func(x float64) float64 {
		root := x * (x - 0.6) * (x - 1) * (x + 0.4)
		return min(1, 500*root*root)
	},
}

func init() {
	gym.Register(gym.Definition[Settings]{
		ID: id, Version: 1,
		Doc:      "move a point along a line whose damping varies",
		Defaults: Settings{Potential: "sine", Speed: 0.1, StepLimit: 100},
		New: func(s Settings) (gym.Env, error) {
			return &line{Settings: s, Stream: scene.NewStream(nil), damping: potentials[s.Potential], cell: -1, probe: [][]float32{{0}}}, nil
		},
	})
}

type line struct {
	Settings
	scene.Stream
	damping func(x float64) float64
	x       [1]float64
	cell    int
	probe   [][]float32
	clock   gym.Clock
}

func (l *line) Spec() gym.Spec {
	return gym.Spec{
		ID:          id,
		Observation: l.StateSpace(),
		Action:      gym.Box([]float32{-1}, []float32{1}, "u"),
		StepLimit:   l.StepLimit,
		Success:     scene.HalfInGoal(l.StepLimit),
		Goal:        []float32{goal},
	}
}

func (l *line) Reset(obs []float32) error {
	l.start(obs, l.Random.Float64())
	return nil
}

func (l *line) start(obs []float32, x float64) {
	l.x[0], l.cell, obs[0] = x, -1, float32(x)
	l.clock.Start(l.StepLimit)
}

func (l *line) Step(obs, action []float32) (float64, gym.End, error) {
	if err := scene.CheckStep(&l.clock, action, 1); err != nil {
		return 0, gym.Running, err
	}
	l.move(obs, scene.Clip(action[0], 1))
	return scene.Reward(math.Abs(l.x[0]-goal) <= goalRadius), l.clock.Tick(false), nil
}

func (l *line) move(obs []float32, u float64) {
	x := l.x[0]
	l.cell = bin((u+1)/2)*bins + bin(x)
	l.x[0] = min(max(x+float64(l.Speed*u*(1-l.damping(x))), 0), 1)
	obs[0] = float32(l.x[0])
}

func bin(share float64) int { return min(int(share*bins), bins-1) }

func middle(bin int) float64 { return (float64(bin) + 0.5) / bins }

func (l *line) SampleStart(obs []float32) error { return l.Reset(obs) }

func (l *line) SampleStep(obs, action []float32) error {
	action[0] = float32(l.Random.Uniform(-1, 1))
	l.move(obs, float64(action[0]))
	return nil
}

func (l *line) StateSpace() gym.Space { return gym.Box([]float32{0}, []float32{1}, "x") }

func (l *line) State() []float64 { return l.x[:] }

func (l *line) SetState(obs []float32, state []float64) error {
	err := scene.CheckState(l.StateSpace(), state)
	if err == nil {
		l.start(obs, state[0])
	}
	return err
}

// Map has the action -1 in its first row.
func (l *line) Map() gym.Map {
	ground := make([]float32, bins*bins)
	for cell := range ground {
		ground[cell] = float32(l.damping(middle(cell % bins)))
	}
	return gym.Map{Rows: bins, Columns: bins, Ground: ground, ActionRows: true}
}

func (l *line) Reachable() []int {
	cells := make([]int, bins*bins)
	for cell := range cells {
		cells[cell] = cell
	}
	return cells
}

// Cell pairs the latest action with the position that it was taken in, so a reset visits none.
func (l *line) Cell() int { return l.cell }

func (l *line) Probe(obs []float32, cell int) ([][]float32, error) {
	if cell < 0 || cell >= bins*bins {
		return nil, fmt.Errorf("%s has no cell %d", id, cell)
	}
	l.start(obs, middle(cell%bins))
	l.probe[0][0] = float32(float64(2*middle(cell/bins)) - 1)
	return l.probe, nil
}

// Render draws the point below a graph of the damping.
func (l *line) Render(goal []float32) (image.Image, error) {
	const width, height, border, base, rise, pieces = 360, 160, 20, 120, 100, 80
	at := func(x, v float64) sketch.Point {
		return sketch.Point{X: border + float64(x*(width-2*border)), Y: base - float64(v*rise)}
	}
	hill := []sketch.Point{at(1, 0), at(0, 0)}
	for i := range pieces + 1 {
		x := float64(i) / pieces
		hill = append(hill, at(x, l.damping(x)))
	}
	sheet := sketch.New(width, height)
	sheet.Polygon(sketch.Faint, hill...)
	sheet.Line(sketch.Ink, at(0, 0), at(1, 0), 2)
	if len(goal) > 0 {
		x := float64(goal[0])
		sheet.Polygon(sketch.Goal, at(x, -0.1), at(x-0.02, -0.24), at(x+0.02, -0.24))
	}
	sheet.Disc(sketch.Body, at(l.x[0], 0), 7)
	return sheet.RGBA, nil
}
