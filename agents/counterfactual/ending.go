package counterfactual

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
)

// ending follows one kind of termination through a rollout. The rule is taken to be fixed but not well known, so its
// chance is that of the farthest that a plan goes: lingering near the border adds nothing.
type ending struct {
	chance lanes.Register
	good   bool
}

// ended reports whether the plan in lane 0 has surely terminated, and whether that is good.
func (o *objective) ended(m *lanes.Machine) (ended, won bool) {
	for _, e := range o.endings {
		if m.At(e.chance)[0] > 0.9 {
			return true, e.good
		}
	}
	return false, false
}

// compileEnding appends the chance of one kind of termination, and returns what it adds to the step's value.
func (o *objective) compileEnding(p *lanes.Program, step *world.Step, kind int, s *situation) (gain []lanes.Product) {
	margin, blur := step.Margin(kind)
	// ramp rises from 0 to 1 between two margins.
	ramp := func(from, to float32) lanes.Register {
		return p.Clamp(0, 1, -from/(to-from), lanes.Times(1/(to-from), margin))
	}
	e := ending{p.New(), s.worth[kind] > 0}
	var share lanes.Register
	if e.good {
		// A gentle slope leads there from afar. The last part pays for crossing clearly, since a near miss wastes the run-up.
		far := ramp(-3, 0)
		share = p.Raise(e.chance, 0, lanes.Mul(0.15, far, far), lanes.Times(0.83, ramp(-0.05, 0.05)), lanes.Times(0.02, ramp(0, 0.3)))
	} else {
		near := ramp(-blur, blur)
		if share = p.Raise(e.chance, 0, lanes.Mul(1, near, near)); !s.rewarded {
			// A cost may pull towards the border, and nothing else would keep a distance.
			barrier := p.Clamp(0, 2, 1, lanes.Times(1/min(s.clearance*blur, 0.8), margin))
			gain = append(gain, lanes.Mul(-10, barrier, barrier))
		}
	}
	// The first ending to come is the one that counts.
	excess := p.Clamp(0, 1, 0, lanes.Times(1, share), lanes.Times(-1, o.alive))
	p.Assign(share, 0, lanes.Times(1, share), lanes.Times(-1, excess))
	p.Store(o.alive, 0, 1, 0, lanes.Times(1, o.alive), lanes.Times(-1, share))
	o.endings = append(o.endings, e)
	return append(gain, lanes.Times(s.worth[kind], share))
}
