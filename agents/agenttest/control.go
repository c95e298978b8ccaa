package agenttest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/probe"
)

// The size of the dataset, and of a trial.
const transitions, trialSteps = 200, 5

// fitting is a first, undisturbed run of a small control study.
type fitting struct {
	recording
	task gym.Factory
	data []agents.Trajectory
	// calls is the number of calls to Fit, and done what the last of them said.
	calls int
	done  bool
	// answers are the agent's predictions, encodings, actions and plans after those.
	answers []float32
}

// checkControl returns nil for an agent that is no Fitter, unless control is its study.
func checkControl(factory agents.Factory, task gym.Factory) error {
	f := &fitting{factory: factory, task: task}
	err := probe.Run(f.play)
	if err == nil && f.data != nil {
		err = errors.Join(probe.Blame(f.repeat, unseeded, faults), probe.Run(f.loadWeights))
	}
	if err != nil {
		return fmt.Errorf("in a control study: %w", err)
	}
	return nil
}

func (f *fitting) play(t *probe.Trial) error {
	env, err := f.newEnv(t, f.task, f.task.Defaults)
	if err != nil {
		return err
	}
	sampler, is := gym.As[gym.Sampler](env)
	required := f.factory.Study == controlStudy
	if !is && required {
		return fmt.Errorf("%s learns from a dataset, and %s samples none: name a task such as Planar-v0", f.factory.Name, f.spec.ID)
	} else if !is {
		return nil
	}
	agent, err := f.newAgent(t, seed)
	if err != nil {
		return err
	}
	if f.data, err = f.sample(sampler, agent); err != nil {
		return err
	}
	data := cloneData(f.data)
	for start := time.Now(); !f.done && time.Since(start) < playTime; f.calls++ {
		var fits bool
		if fits, f.done, err = f.fit(agent, data, false); err != nil {
			return err
		} else if !fits && !required {
			f.data = nil
			return nil
		}
	}
	if f.answers, err = f.ask(t, agent, false); err != nil {
		return err
	}
	if f.answers == nil {
		return fmt.Errorf("there is nothing to score on %s: an agent needs Freeze for a task with goals, or Predict", f.spec.ID)
	}
	f.weights, err = weightsOf(agent)
	return err
}

func (f *fitting) sample(task gym.Sampler, agent agents.Agent) (data []agents.Trajectory, err error) {
	length := 1
	if fitter, is := agent.(agents.TrajectoryFitter); is {
		length = min(max(fitter.TrajectoryLength(), 1), transitions)
	}
	for range transitions / length {
		t := agents.Trajectory{Obs: blankRows(length+1, f.spec.Observation.Size()), Actions: blankRows(length, f.spec.Action.Size())}
		err = task.SampleStart(t.Obs[0])
		for i := 0; err == nil && i < length; i++ {
			err = task.SampleStep(t.Obs[i+1], t.Actions[i])
		}
		if err != nil {
			return nil, err
		}
		data = append(data, t)
	}
	return data, nil
}

func blankRows(count, size int) [][]float32 {
	return slices.Collect(slices.Chunk(probe.Blank(count*size), size))
}

func cloneRows(rows [][]float32) [][]float32 {
	return slices.Collect(slices.Chunk(slices.Concat(rows...), len(rows[0])))
}

func cloneData(data []agents.Trajectory) (clone []agents.Trajectory) {
	for _, t := range data {
		clone = append(clone, agents.Trajectory{Obs: cloneRows(t.Obs), Actions: cloneRows(t.Actions)})
	}
	return clone
}

func sameSteps(a, b agents.Trajectory) bool {
	return slices.EqualFunc(a.Obs, b.Obs, slices.Equal) && slices.EqualFunc(a.Actions, b.Actions, slices.Equal)
}

// fit gives the agent one turn with its copy of the data: through Fit if it fits, and otherwise through Observe.
func (f *fitting) fit(agent agents.Agent, data []agents.Trajectory, spoil bool) (fits, done bool, err error) {
	if fitter, is := agent.(agents.Fitter); is {
		switch done, err = fitter.Fit(data); {
		case probe.Optional(err) != nil:
			return true, false, fmt.Errorf("in Fit: %w", err)
		case !slices.EqualFunc(data, f.data, sameSteps):
			return true, false, errors.New("the dataset was changed by Fit")
		case err == nil:
			return true, done, nil
		}
	}
	if f.factory.Study != controlStudy {
		return false, true, nil
	}
	for _, t := range data {
		for i, action := range t.Actions {
			step := agents.Transition{Obs: t.Obs[i], Action: action, Next: t.Obs[i+1]}
			if i == len(t.Actions)-1 {
				step.End = gym.Truncated
			}
			if err := observe(agent, step, spoil); err != nil {
				return false, false, err
			}
		}
	}
	return false, true, nil
}

// repeat fits a new agent as often as the first, and expects the same answers.
func (f *fitting) repeat(t *probe.Trial, d probe.Disturbance) error {
	agent, err := f.newAgent(t, seed)
	if err != nil {
		return err
	}
	if d&accompanied != 0 {
		other, err := f.newAgent(t, seed+1)
		if err != nil {
			return err
		}
		if _, _, err := f.fit(other, cloneData(f.data), false); err != nil {
			return err
		}
	}
	data := cloneData(f.data)
	for call := 1; call <= f.calls; call++ {
		last := call == f.calls
		_, done, err := f.fit(agent, data, d&spoiled != 0)
		if err == nil && done != (last && f.done) {
			err = fmt.Errorf("call %d of Fit said done=%t, and not so in the first run", call, done)
		}
		if err == nil && d&restored != 0 && (call == 1 || last) {
			agent, err = f.replace(t, agent)
		}
		if err == nil && d&evaluated != 0 && (call == 1 || last) {
			_, err = f.ask(t, agent, false)
		}
		if err != nil {
			return err
		}
	}
	answers, err := f.ask(t, agent, d&spoiled != 0)
	if err == nil && !slices.Equal(answers, f.answers) {
		err = errors.New("the predictions, encodings or actions are not those of the first run")
	}
	if err != nil {
		return err
	}
	return f.compareWeights(agent)
}

// ask returns all that a study asks of a trained agent, in one row.
func (f *fitting) ask(t *probe.Trial, agent agents.Agent, spoil bool) (answers []float32, err error) {
	if answers, err = predict(agent, f.data[0], spoil); err != nil {
		return nil, err
	}
	env, err := f.newEnv(t, f.task, f.task.Defaults)
	if err != nil {
		return nil, err
	}
	task, hasGoals := gym.As[gym.Challenger](env)
	if freezer, is := agent.(agents.Freezer); is && hasGoals {
		for i, name := range task.Challenges() {
			task.Choose(i)
			err := probe.Run(func(t *probe.Trial) error {
				policy, err := freezer.Freeze(seed + 2)
				if err != nil {
					return probe.Optional(err)
				}
				t.Hold(policy)
				moves, err := f.trial(env, task, policy, spoil)
				answers = append(answers, moves...)
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("the frozen policy on %s: %w", name, err)
			}
		}
	}
	if encoder, is := agent.(agents.Encoder); is && answers != nil {
		latent := encoder.Encode(slices.Clone(f.data[0].Obs[0]))
		answers = append(answers, latent...)
		probe.Spoil(latent) // it is the caller's
	}
	if !probe.Finite(answers) {
		return nil, errors.New("an encoding or a plan is not finite")
	}
	return answers, nil
}

// predict returns the agent's predictions of a trajectory, if it makes any.
func predict(agent agents.Agent, truth agents.Trajectory, spoil bool) ([]float32, error) {
	model, is := agent.(agents.Predictor)
	if !is {
		return nil, nil
	}
	lent := cloneData([]agents.Trajectory{truth})[0]
	futures := blankRows(len(truth.Obs), len(truth.Obs[0]))
	err := model.Predict(futures, lent.Obs[0], lent.Actions)
	predicted := slices.Concat(futures...)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("in Predict: %w", err)
	case !sameSteps(lent, truth):
		return nil, errors.New("a borrowed slice was changed by Predict")
	case !probe.Finite(predicted):
		return nil, errors.New("a prediction is not finite or not written")
	case spoil:
		probe.Spoil(slices.Concat(futures, lent.Obs, lent.Actions)...)
	}
	return predicted, nil
}

// trial returns the first actions of a policy toward a goal, and its plans.
func (f *fitting) trial(env gym.Env, task gym.Challenger, policy agents.Agent, spoil bool) (moves []float32, err error) {
	if insider, wants := policy.(agents.Insider); wants {
		simulator, is := gym.As[gym.Simulator](env)
		if !is || f.factory.Given != agents.TrueModel {
			return nil, errors.New("an agents.Insider needs Given: agents.TrueModel, and a task that is a gym.Simulator")
		}
		insider.UseTrueModel(simulator)
	}
	size := f.spec.Observation.Size()
	step, goal := agents.Transition{Next: make([]float32, size)}, make([]float32, size)
	if err := env.Reset(step.Next); err != nil {
		return nil, err
	}
	task.DrawGoal(goal)
	if follower, is := policy.(agents.GoalFollower); is {
		if err := probe.Optional(follower.SetGoal(goal)); err != nil {
			return nil, fmt.Errorf("in SetGoal: %w", err)
		}
	}
	if spoil {
		probe.Spoil(goal)
	}
	for n := 0; n < trialSteps && step.End == gym.Running; n++ {
		if step, err = f.step(env, policy, step.Next, spoil); err == nil {
			err = observe(policy, step, spoil)
		}
		if err != nil {
			return nil, err
		}
		moves = append(moves, step.Action...)
		if planner, is := policy.(agents.Planner); is {
			plan := planner.Plan()
			moves = append(moves, slices.Concat(plan...)...)
			probe.Spoil(plan...) // it is the caller's
		}
	}
	return moves, nil
}
