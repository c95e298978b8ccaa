package gymtest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/probe"
)

// samples is how many trajectories, states or cells the check of one interface looks at.
const samples = 50

// checkFeatures checks the interfaces of the control and exploration studies, each on an instance of its own.
func (r *recording) checkFeatures() error {
	return errors.Join(
		checkFeature(r, "gym.Sampler", r.checkSampler),
		checkFeature(r, "gym.Challenger", r.checkChallenger),
		checkFeature(r, "gym.Stateful", r.checkStateful),
		checkFeature(r, "gym.Simulator", r.checkSimulator),
		checkFeature(r, "gym.Dynamics", r.checkDynamics),
		checkFeature(r, "gym.Mapped", checkMapped),
		checkFeature(r, "gym.Explorable", r.checkExplorable))
}

func checkFeature[F any](r *recording, name string, check func(gym.Env, F) error) error {
	if _, has := gym.As[F](r.first); !has {
		return nil
	}
	err := probe.Run(func(t *probe.Trial) error {
		env, err := r.newEnv(t, seed)
		if err != nil {
			return err
		}
		feature, _ := gym.As[F](env)
		return check(env, feature)
	})
	if err != nil {
		return fmt.Errorf("as a %s: %w", name, err)
	}
	return nil
}

// ask calls all that only reads a task.
func (r *recording) ask(env gym.Env) {
	if task, is := gym.As[gym.Challenger](env); is {
		task.DrawGoal(r.blank())
		task.InGoal()
	}
	if task, is := gym.As[gym.Simulator](env); is {
		state := slices.Clone(task.State())
		task.Simulate(slices.Clone(state), state, r.sample(exact.NewRand(seed)))
		task.GoalDistance(state)
	}
	if task, is := gym.As[gym.Dynamics](env); is {
		task.Advance(task.TrueState(nil), r.blank(), r.sample(exact.NewRand(seed)))
	}
	if task, is := gym.As[gym.Explorable](env); is {
		task.Map()
		task.Reachable()
		task.Cell()
	}
	if task, is := gym.As[gym.Crosser](env); is {
		task.Crossed()
	}
}

func (r *recording) blank() []float32 { return probe.Blank(r.spec.Observation.Size()) }

// observed returns what write puts in a blank observation.
func (r *recording) observed(method string, write func(obs []float32) error) ([]float32, error) {
	obs := r.blank()
	if err := write(obs); err != nil {
		return nil, fmt.Errorf("in %s: %w", method, err)
	}
	if !r.spec.Observation.Contains(obs) {
		return nil, fmt.Errorf("the observation %s of %s is out of range, NaN or not written", probe.Show(obs), method)
	}
	return obs, nil
}

// walk plays random steps, and calls look after each of them and after each reset.
func (r *recording) walk(env gym.Env, look func() error) error {
	random := exact.NewRand(seed)
	var action []float32
	for step := range samples {
		e, err := r.do(env, action, false)
		if err == nil {
			err = look()
		}
		if err != nil {
			return err
		}
		if action = r.sample(random); e.end != gym.Running || step%10 == 9 {
			action = nil
		}
	}
	return nil
}

func (r *recording) checkSampler(env gym.Env, task gym.Sampler) error {
	// One trajectory outlasts an episode, if those are short.
	first, err := r.sampleData(task, min(r.spec.StepLimit+1, probe.Steps(r.spec.Observation.Size())/4))
	if err != nil {
		return err
	}
	env.Seed(seed)
	again, err := r.sampleData(task, len(first)-1)
	if err == nil && !slices.EqualFunc(first, again, slices.Equal) {
		err = errors.New("the same seed gave another trajectory")
	}
	for i := 0; err == nil && i < samples; i++ {
		_, err = r.sampleData(task, 1)
	}
	return err
}

// sampleData returns the start of a trajectory, and then each step's action and observation in one row.
func (r *recording) sampleData(task gym.Sampler, steps int) ([][]float32, error) {
	obs, err := r.observed("SampleStart", task.SampleStart)
	rows := [][]float32{obs}
	for ; err == nil && steps > 0; steps-- {
		action := probe.Blank(r.spec.Action.Size())
		obs, err = r.observed("SampleStep", func(obs []float32) error { return task.SampleStep(obs, action) })
		if err == nil && !probe.Finite(action) {
			err = fmt.Errorf("the sampled action %s is not finite or not written", probe.Show(action))
		}
		rows = append(rows, slices.Concat(action, obs))
	}
	return rows, err
}

func (r *recording) checkChallenger(env gym.Env, task gym.Challenger) error {
	names := task.Challenges()
	if len(names) == 0 || slices.Contains(names, "") || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return fmt.Errorf("the challenges %q need names, at least one and no two alike", names)
	}
	for i, name := range names {
		task.Choose(i)
		var goals [2][]float32
		for run := range goals {
			env.Seed(seed)
			err := r.walk(env, func() error {
				goal, err := r.observed("DrawGoal", func(goal []float32) error { task.DrawGoal(goal); return nil })
				goals[run] = append(goals[run], goal...)
				return err
			})
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if !slices.Equal(goals[0], goals[1]) {
			return fmt.Errorf("%s: the same seed gave other goals", name)
		}
	}
	return nil
}

func inSpace(task gym.Stateful, what string, state []float64) error {
	if space := task.StateSpace(); !space.Contains(narrow(state)) {
		return fmt.Errorf("%s %v is outside the state space %v", what, state, space)
	}
	return nil
}

// states returns some that random steps visit.
func (r *recording) states(env gym.Env, task gym.Stateful) (states [][]float64, err error) {
	space := task.StateSpace()
	if err := space.Validate(); err != nil || space.Kind != gym.BoxKind {
		return nil, errors.Join(fmt.Errorf("the state space must be a valid box, and is a %q", space.Kind), err)
	}
	err = r.walk(env, func() error {
		states = append(states, slices.Clone(task.State()))
		return inSpace(task, "the state", task.State())
	})
	return states, err
}

// stepFrom returns the state that a real step leads to.
func (r *recording) stepFrom(env gym.Env, task gym.Stateful, state []float64, action []float32) ([]float64, error) {
	lent := slices.Clone(state)
	if _, err := r.observed("SetState", func(obs []float32) error { return task.SetState(obs, lent) }); err != nil {
		return nil, err
	}
	if clear(lent); !slices.Equal(task.State(), state) {
		return nil, fmt.Errorf("after SetState(%v) the state is %v", state, task.State())
	}
	if _, err := r.do(env, action, false); err != nil {
		return nil, fmt.Errorf("a step after SetState: %w", err)
	}
	return slices.Clone(task.State()), nil
}

func (r *recording) checkStateful(env gym.Env, task gym.Stateful) error {
	states, err := r.states(env, task)
	for random := exact.NewRand(seed); err == nil && len(states) > 0; states = states[1:] {
		_, err = r.stepFrom(env, task, states[0], r.sample(random))
	}
	return err
}

func (r *recording) checkSimulator(env gym.Env, task gym.Simulator) error {
	if r.checkStateful(env, task) != nil {
		return nil // that check has named the fault
	}
	states, err := r.states(env, task)
	if err != nil {
		return err
	}
	var mismatch error
	noisy, random := false, exact.NewRand(seed)
	for _, state := range states {
		action, lent, next := r.sample(random), slices.Clone(state), slices.Repeat([]float64{math.NaN()}, len(state))
		if task.Simulate(next, lent, action); !slices.Equal(lent, state) {
			return errors.New("the borrowed state was changed by Simulate")
		}
		once, errOnce := r.stepFrom(env, task, state, action)
		twice, errTwice := r.stepFrom(env, task, state, action)
		if err := errors.Join(errOnce, errTwice, inSpace(task, "the simulated state", next)); err != nil {
			return err
		}
		if noisy = noisy || !slices.Equal(once, twice); !slices.Equal(narrow(once), narrow(next)) {
			mismatch = fmt.Errorf("from %v the action %v leads to %v, and Simulate says %v", state, action, once, next)
		}
		distance := task.GoalDistance(twice)
		if goals, has := gym.As[gym.Challenger](env); !(distance >= 0) || has && goals.InGoal() != (distance <= 1) {
			return fmt.Errorf("GoalDistance is %v at %v: it must be from 0 to 1 exactly where InGoal holds, and above 1 elsewhere", distance, twice)
		}
	}
	if noisy {
		return nil
	}
	return mismatch
}

func checkMapped(_ gym.Env, task gym.Mapped) error {
	m := task.Map()
	if space := gym.Image(1, m.Rows, m.Columns); space.Validate() != nil || !space.Contains(m.Ground) {
		return fmt.Errorf("a map of %d rows and %d columns needs a ground from 0 to 1 in each cell, not %s", m.Rows, m.Columns, probe.Show(m.Ground))
	}
	return nil
}

func (r *recording) checkExplorable(env gym.Env, task gym.Explorable) error {
	if !slices.Contains(r.settings.Keys(), gym.StepLimitKey) {
		return fmt.Errorf("the task needs the setting %s", gym.StepLimitKey)
	}
	m, cells := task.Map(), task.Reachable()
	if len(cells) == 0 || !slices.IsSorted(cells) || len(slices.Compact(slices.Clone(cells))) < len(cells) ||
		cells[0] < 0 || cells[len(cells)-1] >= m.Rows*m.Columns {
		return errors.New("the reachable cells must be cells of the map, at least one, in rising order")
	}
	err := r.walk(env, func() error {
		if cell := task.Cell(); cell != -1 && !slices.Contains(cells, cell) {
			return fmt.Errorf("a step visited cell %d, which is not listed as reachable", cell)
		}
		return nil
	})
	for i := 0; err == nil && i < samples; i++ {
		err = r.checkProbe(env, task, cells[i*(len(cells)-1)/(samples-1)], m.ActionRows)
	}
	return err
}

func (r *recording) checkProbe(env gym.Env, task gym.Explorable, cell int, byAction bool) error {
	var actions [][]float32
	if _, err := r.observed("Probe", func(obs []float32) (err error) { actions, err = task.Probe(obs, cell); return err }); err != nil {
		return err
	}
	if len(actions) == 0 || slices.ContainsFunc(actions, func(action []float32) bool { return !r.spec.Action.Contains(action) }) {
		return fmt.Errorf("the probe of cell %d must give actions of the task, at least one", cell)
	}
	visited := task.Cell()
	if _, err := r.do(env, actions[0], false); err != nil {
		return fmt.Errorf("a step after Probe: %w", err)
	}
	if byAction {
		visited = task.Cell()
	}
	if visited != cell {
		return fmt.Errorf("the probe of cell %d visited cell %d", cell, visited)
	}
	return nil
}

// narrow returns a state in the precision of a space's bounds.
func narrow(state []float64) []float32 {
	narrowed := make([]float32, len(state))
	for i, v := range state {
		narrowed[i] = float32(v)
	}
	return narrowed
}
