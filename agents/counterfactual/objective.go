package counterfactual

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
)

const (
	// future is the discounted number of steps in an episode without end.
	future   = 1000
	discount = 1 - 1.0/future
)

// objective is the part of a rollout that values a plan. Rewards count from their usual rate, which keeps the sums small;
// an ending then counts as its own reward less that rate for all the future.
type objective struct {
	// value is the sum so far, weight the discount, and alive the chance that the episode still runs.
	value, weight, alive lanes.Register
	endings              []ending
	curiosity            curiosity
	costs                costs
}

func (o *objective) begin(m *lanes.Machine) {
	m.Set(o.value, 0)
	m.Set(o.weight, 1)
	m.Set(o.alive, 1)
	for _, e := range o.endings {
		m.Set(e.chance, 0)
	}
}

// situation is what the policy knows of its task. It decides what the objective holds, and how to search.
type situation struct {
	world.Rewards
	// rewarded says that no cost or goal replaces the reward.
	rewarded bool
	// unit is a difference in one step's value that matters.
	unit float32
	// clearance is the distance to keep from a bad ending under a cost or a goal, in blurs of its border.
	clearance float32
	// worth is that of each kind of ending, or 0 if none was seen.
	worth           [2]float32
	canWin, canFail bool
	// failing is the share of recent episodes that ended badly.
	failing float32
	// See world.Model.Pace.
	timescale, errorShare float64
}

func (p *policy) assess() situation {
	s := situation{Rewards: p.model.Rewards(), rewarded: p.cost == nil && p.goal == nil, unit: 1, clearance: 1.5}
	if p.goal != nil { // it may turn in ways that no plan foresaw
		s.clearance = 3.5
	}
	s.timescale, s.errorShare = p.model.Pace()
	if !s.rewarded {
		s.unit = 0.3 // of the range of a cost, which is scaled to 1
	} else if s.Spread > 0 {
		s.unit = s.Spread
	}
	for kind, seen := range s.Seen {
		switch worth := s.Final[kind] - float32(future*s.Rate); {
		case !seen:
		case s.rewarded:
			s.worth[kind] = worth
		case p.costIsTask && worth > 0:
			s.worth[kind] = future
		default:
			s.worth[kind] = -future
		}
		if s.canWin = s.canWin || s.worth[kind] > 0; s.worth[kind] < 0 {
			s.canFail, s.failing = true, s.failing+s.Lately[kind]
		}
	}
	return s
}

// guided reports whether each step's value depends on the state.
func (s *situation) guided() bool { return !s.rewarded || s.OfState }

// searching reports that nothing is known to be worth going for: no state, no ending, and not mere survival.
func (s *situation) searching() bool { return !s.guided() && !s.canWin && !(s.canFail && s.Rate > 0) }

// distant reports that all there is to gain lies at the end of a long way.
func (s *situation) distant() bool { return s.searching() || s.canWin && !s.guided() }

// effort returns what a step costs with every action at its limit.
func (s *situation) effort() float32 { return s.unit * float32(min(10*s.errorShare, 0.5)) }

func (p *policy) compileObjective(step *world.Step, s *situation) {
	o, program := &p.rollout.objective, &p.rollout.step
	o.value, o.weight, o.alive, o.endings = program.New(), program.New(), program.New(), o.endings[:0]
	var gain []lanes.Product
	for kind, seen := range s.Seen {
		if seen {
			gain = append(gain, o.compileEnding(program, step, kind, s)...)
		}
	}
	switch {
	case p.cost != nil:
		p.measureCost()
	case p.goal != nil:
		gain = append(gain, p.compileGoal(step)...)
	case s.Spread > 0:
		gain = append(gain, lanes.Mul(1, program.Sum(-s.Rate, lanes.Times(1, step.Reward(s.Rewards))), o.alive))
	}
	// A few failures say little about where the danger lies, but the centre is the likeliest place to be safe.
	if s.rewarded && s.canFail {
		caution := 1.5 * max(s.failing, 0.1) * float32(p.Caution) * s.unit / float32(len(p.model.Controlled))
		for _, i := range p.model.Controlled {
			gain = append(gain, lanes.Mul(-caution, step.Next[i], step.Next[i]))
		}
	}
	// A plan at the limits of the actions has nothing left to correct the model's errors with, so effort costs in proportion to those.
	if s.guided() && !s.canWin && !p.planner.Discrete {
		effort := s.effort() / float32(p.planner.Controls)
		for _, u := range p.rollout.action {
			gain = append(gain, lanes.Mul(-effort, u, u))
		}
	}
	program.Assign(o.value, 0, lanes.Times(1, o.value), lanes.Mul(1, o.weight, program.Sum(0, gain...)))
	program.Assign(o.weight, 0, lanes.Times(discount, o.weight))
}

// score adds what the step's program leaves out to the values, after imagined step t. It returns its work.
func (p *policy) score(t int) (work int) {
	// The same moments are scored as the plan moves on, so its value does not flicker.
	if bonus := &p.rollout.curiosity.program; (p.step+t)%curiosityEvery == 0 {
		bonus.Run()
		work += bonus.Work()
	}
	if p.cost != nil {
		work += p.chargeCost(t, false)
	}
	return work
}
