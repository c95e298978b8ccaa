package explore

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

type noveltySettings struct {
	Resolution int `doc:"levels that each number of an observation is rounded to, to tell states apart; explore does not use it on images" min:"2" max:"65536"`
	Round      int `doc:"exploratory actions in a round, shared among the known states; each state gets at least one, and at most as many as the resolution" min:"1" max:"1e9"`
	Candidates int `doc:"random actions drawn for each exploratory one; the one least like those already tried in the state is taken" min:"1" max:"1024"`
}

func init() {
	register(agents.Definition[noveltySettings]{
		Name: "explore:novelty", Version: 1,
		Doc:      "counts distinct observations, and returns to the rare ones; uses no model",
		Defaults: noveltySettings{Resolution: 32, Round: 2000, Candidates: 1},
		New: func(spec gym.Spec, s noveltySettings, seed uint64) (agents.Agent, error) {
			return newNovelty(spec, s, seed), nil
		},
	})
}

// maxTried is the number of exploratory actions that a node remembers.
const maxTried = 64

// novelty is count-based exploration. It travels through its graph in rounds, so that every node gets equally many exploratory actions.
type novelty struct {
	noveltySettings
	graph
	spec        gym.Spec
	random      *exact.Rand
	routeFinder routeFinder
	candidate   []float32 // scratch space
	// quota is the number of exploratory actions that each node is to have had by the end of this round.
	quota int
	// The results of the latest call of choose.
	taken     *edge
	roundOver bool
}

func newNovelty(spec gym.Spec, s noveltySettings, seed uint64) *novelty {
	n := &novelty{noveltySettings: s, at: map[position]*node{}, spec: spec, random: exact.NewRand(seed), quota: 1,
		candidate: make([]float32, spec.Action.Size())}
	if !seesImages(spec) {
		n.maxFailures = s.Resolution // a slow task takes several steps to cross one level
	}
	return n
}

// locate returns a hash (FNV-1a) of the rounded observation.
func (n *novelty) locate(obs []float32) position {
	hash, levels := uint64(14695981039346656037), float32(n.Resolution)
	for i, v := range obs {
		if !seesImages(n.spec) {
			v = (toUnit(&n.spec.Observation, i, v) + 1) / 2
		}
		hash = (hash ^ uint64(min(int(v*levels), n.Resolution-1))) * 1099511628211
	}
	return position{int64(hash)}
}

func (n *novelty) belowQuota(p *node) bool { return p.tries < n.quota }

// choose writes the action for a node, which may be nil. It returns the edge that the action
// takes, or nil for an exploratory one, and whether every node within reach has had its quota.
func (n *novelty) choose(action []float32, here *node, random *exact.Rand, r *routeFinder) (taken *edge, roundOver bool) {
	if here == nil {
		n.spec.Action.Sample(action, random)
		return nil, false
	}
	if !n.belowQuota(here) {
		if taken = r.toward(here, n.belowQuota); taken != nil {
			copy(action, taken.action)
			return taken, false
		}
	}
	farthest, candidate := float32(-1), n.candidate
	for range n.Candidates {
		n.spec.Action.Sample(candidate, random)
		if gap := n.gap(candidate, here.tried); gap > farthest {
			farthest = gap
			copy(action, candidate)
		}
	}
	return nil, !n.belowQuota(here)
}

// gap returns the squared distance from an action to the nearest of the others.
func (n *novelty) gap(action []float32, others [][]float32) float32 {
	nearest := float32(math.MaxFloat32)
	for _, other := range others {
		var sum float32
		for i := range action {
			d := toUnit(&n.spec.Action, i, action[i]) - toUnit(&n.spec.Action, i, other[i])
			sum += float32(d * d)
		}
		nearest = min(nearest, sum)
	}
	return nearest
}

// actAt is Act for a known node.
func (n *novelty) actAt(action []float32, here *node) {
	n.taken, n.roundOver = n.choose(action, here, n.random, &n.routeFinder)
}

// learn takes in the step that actAt chose.
func (n *novelty) learn(from *node, action []float32, to *node) {
	if n.taken != nil {
		n.checkEdge(from, n.taken, to)
	} else {
		if from.tries < maxTried {
			from.tried = append(from.tried, slices.Clone(action))
		} else {
			copy(from.tried[from.tries%maxTried], action)
		}
		from.tries++
	}
	from.connect(to, action)
	if n.roundOver {
		n.quota += min(max(1, n.Round/len(n.nodes)), n.Resolution)
	}
}

// visit returns the node of an observation. A new node gets an untried edge for each limit of each number of the action.
func (n *novelty) visit(obs []float32) *node {
	p, added := n.enter(n.locate(obs))
	if actions := &n.spec.Action; added {
		for i := range actions.Size() {
			p.edges = append(p.edges, &edge{action: push(actions, i, -1)}, &edge{action: push(actions, i, 1)})
		}
	}
	return p
}

func (n *novelty) Act(action, obs []float32) error {
	n.actAt(action, n.visit(obs))
	return nil
}

func (n *novelty) Observe(step agents.Transition) error {
	n.learn(n.visit(step.Obs), step.Action, n.visit(step.Next))
	return nil
}

func (n *novelty) Freeze(seed uint64) (agents.Agent, error) {
	random, r := exact.NewRand(seed), new(routeFinder)
	return frozen(func(action, obs []float32) error {
		n.choose(action, n.at[n.locate(obs)], random, r)
		return nil
	}), nil
}
