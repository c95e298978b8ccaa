package counterfactual

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/exact"
)

const (
	// curiosityEvery is the number of imagined steps that share one bonus, and of real ones that share their landmarks.
	curiosityEvery = 4
	landmarks      = 24
)

// curiosity pays for going where the model has no samples, by the squared distance to the nearest of some that cover them.
type curiosity struct {
	program   lanes.Program
	landmarks [][]float32
	surveyed  int // the step at which they were chosen
}

// bonus returns the weight of curiosity. It grows for as long as a search finds nothing. Otherwise it is small, and soon fades.
func (p *policy) bonus(s *situation) float32 {
	steps := float64(p.model.Steps())
	switch {
	case !p.explores:
	case s.searching():
		return s.unit * float32(p.Curiosity*(1+steps/300))
	case !s.canFail && steps < 230:
		return s.unit * float32(p.Curiosity*0.1*exact.Exp(-steps/100))
	}
	return 0
}

func (p *policy) compileCuriosity(bonus float32) {
	r, c, controlled := &p.rollout, &p.rollout.curiosity, p.model.Controlled
	program := &c.program
	if program.Clear(&r.machine); bonus == 0 {
		c.landmarks = nil
		return
	}
	if p.unsettled || p.step >= c.surveyed+curiosityEvery || c.landmarks == nil || len(c.landmarks[0]) != len(controlled) {
		c.landmarks, c.surveyed = p.model.Landmarks(landmarks), p.step
	}
	// |z - l|² = |z|² - (2 l·z - |l|²), and the nearest landmark has the largest bracket.
	nearest := program.New()
	for n, landmark := range c.landmarks {
		var products []lanes.Product
		var length float32
		for k, i := range controlled {
			products, length = append(products, lanes.Times(2*landmark[k], r.state[i])), length+float32(landmark[k]*landmark[k])
		}
		if n == 0 {
			program.Assign(nearest, -length, products...)
		} else {
			program.Release(program.Raise(nearest, -length, products...))
		}
	}
	squares := []lanes.Product{lanes.Times(-1, nearest)}
	for _, i := range controlled {
		squares = append(squares, lanes.Mul(1, r.state[i], r.state[i]))
	}
	// The cap keeps a plan from being chosen for the model's wildest extrapolation.
	distance := program.Clamp(0, 2, 0, squares...)
	program.Assign(distance, 0, lanes.Mul(curiosityEvery*bonus, distance, r.alive))
	program.Assign(r.value, 0, lanes.Times(1, r.value), lanes.Mul(1, distance, r.weight))
}
