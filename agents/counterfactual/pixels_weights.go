package counterfactual

import (
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/sight"
)

// Weights returns the lens and all that was learned through it. There are none before the first lens.
func (a *pixelAgent) Weights() (map[string]agents.Array, error) {
	if a.view.inner == nil {
		return map[string]agents.Array{}, nil
	}
	arrays := a.view.tracker.Weights()
	learned, err := a.view.inner.(agents.Model).Weights()
	maps.Copy(arrays, learned)
	return arrays, err
}

// LoadWeights replaces all that it has learned. Weights hold no film, so their lens is final.
func (a *pixelAgent) LoadWeights(weights map[string]agents.Array) error {
	v, err := a.load(weights)
	if err != nil {
		return err
	}
	due := firstFit
	if v.inner != nil {
		own, learned := v.tracker.Weights(), maps.Clone(weights)
		maps.DeleteFunc(learned, func(name string, _ agents.Array) bool { return own[name].Shape != nil })
		if err := v.inner.(agents.Model).LoadWeights(learned); err != nil {
			return err
		}
		due = 0
	}
	a.view, a.film, a.due = v, sight.Film{}, due
	return nil
}

// load returns a viewer with the lens that the arrays hold, or with none if there are no arrays.
func (a *pixelAgent) load(arrays map[string]agents.Array) (viewer, error) {
	if len(arrays) == 0 {
		return viewer{spec: a.view.spec, random: a.view.random}, nil
	}
	lens, err := sight.Load(a.view.spec, arrays)
	if err != nil {
		return viewer{}, err
	}
	return a.through(lens, a.view.random.Uint64())
}

// pixelSnapshot has lists in place of a map, whose bytes would have no fixed order.
type pixelSnapshot struct {
	Names []string
	Lens  []agents.Array
	Inner []byte
	Film  sight.Film
	Due   int
}

// Snapshot saves the lens, the film, the agent on states and the random stream.
func (a *pixelAgent) Snapshot() (_ []byte, err error) {
	s := pixelSnapshot{Film: a.film, Due: a.due}
	if a.view.inner != nil {
		arrays := a.view.tracker.Weights()
		for _, name := range slices.Sorted(maps.Keys(arrays)) {
			s.Names, s.Lens = append(s.Names, name), append(s.Lens, arrays[name])
		}
		if s.Inner, err = a.view.inner.(agents.Snapshotter).Snapshot(); err != nil {
			return nil, err
		}
	}
	return agents.Pack(&s, a.view.random)
}

// Restore undoes Snapshot.
func (a *pixelAgent) Restore(snapshot []byte) error {
	var s pixelSnapshot
	random := *a.view.random
	if err := agents.Unpack(snapshot, &s, &random); err != nil {
		return err
	}
	if err := s.Film.Check(a.view.spec); err != nil {
		return err
	}
	arrays := map[string]agents.Array{}
	for i := range min(len(s.Names), len(s.Lens)) {
		arrays[s.Names[i]] = s.Lens[i]
	}
	v, err := a.load(arrays)
	if err == nil && v.inner != nil {
		err = v.inner.(agents.Snapshotter).Restore(s.Inner)
	}
	if err == nil {
		a.view, a.film, a.due, *v.random = v, s.Film, s.Due, random
	}
	return err
}
