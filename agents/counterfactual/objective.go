package counterfactual

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/world"
	"github.com/ctlbench/ctlbench/exact"
)

var (
	discount = float32(K("discount", 0.999))
	// future is the discounted number of steps in an episode without end.
	future = 1 / (1 - discount)
)

// objective is the part of a rollout that values a plan. Rewards count from their usual rate, which keeps the sums small;
// an ending then counts as its own reward less that rate for all the future.
type objective struct {
	// value is the sum so far, weight the discount, and alive the chance that the episode still runs.
	value, weight, alive lanes.Register
	endings              []ending

	curiosity lanes.Program
	landmarks [][]float32
	surveyed  int // the step at which they were chosen

	costs costs
}

// ending follows one kind of termination. The rule is taken to be fixed but not well known, so its chance
// is that of the farthest that a plan goes: lingering near the border adds nothing.
type ending struct {
	chance lanes.Register
	worth  float32
}

func (o *objective) begin(m *lanes.Machine) {
	m.Set(o.value, 0)
	m.Set(o.weight, 1)
	m.Set(o.alive, 1)
	for _, e := range o.endings {
		m.Set(e.chance, 0)
	}
}

// ended reports whether the plan in lane 0 has surely terminated, and whether that is good.
func (o *objective) ended(m *lanes.Machine) (ended, won bool) {
	for _, e := range o.endings {
		if m.At(e.chance)[0] > 0.9 {
			return true, e.worth > 0
		}
	}
	return false, false
}

func (p *policy) compileObjective(step *world.Step) {
	o, program, rewards := &p.rollout.objective, &p.rollout.step, p.model.Rewards()
	o.value, o.weight, o.alive, o.endings = program.New(), program.New(), program.New(), o.endings[:0]
	rewarded := p.cost == nil && p.goal == nil
	// unit is a difference in one step's reward that matters.
	unit := rewards.Spread
	if unit == 0 {
		unit = 1
	}
	if !rewarded {
		unit = 0.3
	}
	if p.cost != nil {
		p.measureCost()
	}
	var gain []lanes.Product
	canWin, canFail, failing := false, false, float32(0)
	for kind, seen := range rewards.Seen {
		worth := rewards.Final[kind] - float32(future*rewards.Rate)
		if !seen {
			continue
		}
		if !rewarded && worth > 0 && p.costIsTask {
			worth = future
		} else if !rewarded {
			worth = -future
		}
		canWin, canFail = canWin || worth > 0, canFail || worth < 0
		if worth < 0 {
			failing += rewards.Lately[kind]
		}
		margin, blur := step.Margin(kind)
		gain = append(gain, o.compileEnding(program, margin, blur, worth))
		if !rewarded && worth < 0 { // a cost may pull towards the border, and nothing else keeps a distance
			near := program.Clamp(0, 2, 1, lanes.Times(1/(blur*float32(K("barrierWidth", 1.5))), margin))
			gain = append(gain, lanes.Mul(-float32(K("barrier", 10)), near, near))
		}
	}
	if rewarded && rewards.Spread > 0 {
		above := program.Sum(-rewards.Rate, lanes.Times(1, step.Reward(rewards)))
		gain = append(gain, lanes.Mul(1, above, o.alive))
	}
	if rewarded && canFail {
		caution := max(failing, float32(K("cautionMin", 0.1))) * float32(p.Caution*K("caution", 1.5)) * unit / float32(len(p.model.Controlled))
		for _, i := range p.model.Controlled {
			gain = append(gain, lanes.Mul(-caution, step.Next[i], step.Next[i]))
		}
	}
	// A plan at the limits of the actions has nothing left to correct the model's errors with, so effort costs in proportion to those.
	if _, errorShare := p.model.Pace(); (rewards.OfState || !rewarded) && !canWin && !p.planner.Discrete {
		effort := float32(K("effort", 0.5) * min(20*errorShare, 1) / float64(p.planner.Controls))
		for _, u := range p.rollout.action {
			gain = append(gain, lanes.Mul(-unit*effort, u, u))
		}
	}
	if p.goal != nil {
		gain = append(gain, p.compileGoal(step)...)
	}
	program.Assign(o.value, 0, lanes.Times(1, o.value), lanes.Mul(1, o.weight, program.Sum(0, gain...)))
	program.Assign(o.weight, 0, lanes.Times(discount, o.weight))

	steps := float64(p.model.Steps())
	bonus := K("bonus", 0.1) * exact.Exp(-steps/K("bonusFor", 100))
	searching := rewarded && !rewards.OfState && !canWin && !(canFail && rewards.Rate > 0) // nothing is known to be worth going for
	if searching {
		bonus = K("search", 1) * (1 + steps/K("searchGrow", 300))
	} else if canFail {
		bonus = 0
	}
	if !p.explores || bonus < 0.01 {
		bonus = 0
	}
	p.setHorizon(searching || canWin && !rewards.OfState, canFail)
	_, errorShare := p.model.Pace()
	p.planner.Restful = errorShare < 0.02
	p.planner.Refine = p.Refinement && !searching
	p.compileCuriosity(float32(bonus*p.Curiosity) * unit)
}

// compileEnding appends the chance of a termination, and returns what the step's share of it is worth.
func (o *objective) compileEnding(p *lanes.Program, margin lanes.Register, blur, worth float32) lanes.Product {
	var chance []lanes.Product
	if worth > 0 { // a gentle slope leads to a good ending from afar
		width, slope := float32(K("winWidth", 0.05)), float32(K("winSlope", 0.15))
		near, far := p.Clamp(0, 1, 0.5, lanes.Times(0.5/width, margin)), p.Clamp(0, 1, 1, lanes.Times(1.0/3, margin))
		deep, sure := p.Clamp(0, 1, 0, lanes.Times(1/float32(K("deepWidth", 0.3)), margin)), float32(K("sure", 0.02))
		chance = append(chance, lanes.Times(1-slope-sure, near), lanes.Times(sure, deep), lanes.Mul(slope, far, far))
	} else {
		near := p.Clamp(0, 1, 0.5, lanes.Times(0.5/blur, margin))
		chance = append(chance, lanes.Mul(1, near, near))
	}
	e := ending{p.New(), worth}
	rise := p.Raise(e.chance, 0, chance...)
	// The first ending to come is the one that counts.
	share := p.Store(rise, 0, 1, 0, lanes.Times(1, rise))
	spared := p.Clamp(0, 1, 0, lanes.Times(1, share), lanes.Times(-1, o.alive))
	p.Assign(share, 0, lanes.Times(1, share), lanes.Times(-1, spared))
	p.Store(o.alive, 0, 1, 0, lanes.Times(1, o.alive), lanes.Times(-1, share))
	o.endings = append(o.endings, e)
	return lanes.Times(worth, share)
}

// curiosityEvery is the number of imagined steps that share one bonus.
const curiosityEvery = 4

// compileCuriosity writes the program that pays for the squared distance from a state to the nearest remembered one.
func (p *policy) compileCuriosity(bonus float32) {
	r, o := &p.rollout, &p.rollout.objective
	program := &o.curiosity
	if program.Clear(&r.machine); bonus == 0 {
		return
	}
	if p.unsettled || p.step >= o.surveyed+4 || len(o.landmarks) == 0 || len(o.landmarks[0]) != len(p.model.Controlled) {
		o.landmarks, o.surveyed = p.model.Landmarks(int(K("landmarks", 24))), p.step
	}
	// |z - l|² = |z|² - (2 l·z - |l|²), and the nearest landmark has the largest bracket.
	nearest := program.Assign(program.New(), -1e6)
	for n, landmark := range o.landmarks {
		var products []lanes.Product
		var length float32
		for k, i := range p.model.Controlled {
			products, length = append(products, lanes.Times(2*landmark[k], r.state[i])), length+float32(landmark[k]*landmark[k])
		}
		if n == 0 {
			program.Assign(nearest, -length, products...)
		} else {
			program.Release(program.Raise(nearest, -length, products...))
		}
	}
	squares := []lanes.Product{lanes.Times(-1, nearest)}
	for _, i := range p.model.Controlled {
		squares = append(squares, lanes.Mul(1, r.state[i], r.state[i]))
	}
	distance := program.Clamp(0, float32(K("novelCap", 2)), 0, squares...)
	program.Assign(distance, 0, lanes.Mul(curiosityEvery*bonus, distance, o.alive))
	program.Assign(o.value, 0, lanes.Times(1, o.value), lanes.Mul(1, distance, o.weight))
}

// score adds what the step's program leaves out to the values, after imagined step t. It returns its work.
func (p *policy) score(t int) (work int) {
	o := &p.rollout.objective
	// The same moments are scored as the plan moves on, so its value does not flicker.
	if (p.step+t)%curiosityEvery == 0 {
		o.curiosity.Run()
		work += o.curiosity.Work()
	}
	if p.cost != nil {
		work += p.chargeCost(t, false)
	}
	return work
}
