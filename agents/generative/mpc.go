package generative

import (
	"errors"
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// policy is model-predictive control with a receding horizon: it plans a future, takes its first actions, and plans
// again. It never changes the model. The agent plays its training episodes with one, and Freeze hands out others.
type policy struct {
	*model
	objective    *objective
	costFunction costFunction // the objective, with any uncertainty term
	searcher     searcher
	reference    *reference
	random       *exact.Rand
	greedy       bool
	expression   *expression // nil unless SetCost has replaced the goal
	steps        int         // of this episode

	present      []float32 // scaled
	latent, plan []float32
	visited      searchPath
	used         int // rows of the plan that have been acted on; 0 before an episode's first step
}

var errDiverged = errors.New("the generative model predicts values that are not finite: lower learning_rate or scale")

func newPolicy(m *model, seed uint64) *policy {
	p := &policy{model: m, random: exact.NewRand(seed),
		reference: newReference(m), present: make([]float32, m.states),
		latent: make([]float32, m.settings.Latent), plan: make([]float32, m.windowSize())}
	p.objective = newObjective(m, p.reference)
	p.costFunction = p.objective
	if m.distilled != nil {
		p.costFunction = newDisagreement(p.objective, m)
	}
	p.searcher = newSearcher(p.costFunction, m.settings, p.random)
	return p
}

// Act takes the next action of the plan, after making a new plan if it is time.
func (p *policy) Act(action, obs []float32) error {
	p.toState(p.present, obs)
	if p.expression != nil && p.expression.steersToGoal() {
		p.expression.moveGoal()
	}
	p.reference.advance()
	if p.needsPlan() {
		p.replan()
	}
	code := p.code(p.plan, p.used)
	p.used++
	if !(l1Norm(code) <= math.MaxFloat32) {
		return errDiverged
	}
	if p.greedy {
		p.actions.likeliest(action, code)
	} else {
		p.actions.draw(action, code, p.random)
	}
	return nil
}

func (p *policy) needsPlan() bool {
	if p.used == 0 || p.used >= min(p.settings.ReplanEvery, p.horizon) {
		return true
	}
	squaredError := 0.0
	for i, predicted := range p.state(p.plan, p.used-1) {
		gap := float64(predicted - p.present[i])
		squaredError += float64(gap * gap)
	}
	return p.settings.ReplanError > 0 && squaredError/float64(p.states) > p.settings.ReplanError
}

func (p *policy) replan() {
	if p.used == 0 || p.settings.Start == "cold" {
		bound := p.settings.bound()
		for i := range p.latent {
			p.latent[i] = float32(min(max(p.random.Normal(), -bound), bound))
		}
	}
	p.objective.moveTo(p.present)
	p.visited = p.visited[:0]
	p.visited.add(p.latent)
	p.searcher.search(p.latent, &p.visited)
	copy(p.plan, p.objective.decode(p.latent))
	p.used = 0
}

// Observe drops the plan when the episode ends.
func (p *policy) Observe(t agents.Transition) error {
	if p.steps++; t.End != gym.Running {
		p.used, p.steps = 0, 0
	}
	return nil
}

// SetGoal changes the cost of later plans, and nothing in the model.
func (p *policy) SetGoal(goal []float32) error {
	if len(goal) != p.states {
		return fmt.Errorf("the goal has %d values, and an observation %d", len(goal), p.states)
	}
	if p.toState(p.reference.Goal, goal); p.expression != nil {
		p.expression, p.objective.terms = nil, newTerms(p.model, p.reference)
	}
	return nil
}
