// Package exec registers the agents named exec:COMMAND and sb3:ALGORITHM, each instance of which is a
// child process. See docs/python.md and docs/protocol.md.
package exec

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/pipe"
	"github.com/ctlbench/ctlbench/settings"
)

func init() {
	agents.RegisterScheme(pipe.Scheme, func(command string) (agents.Factory, error) { return factory(pipe.Open(command, "agent")) })
	agents.RegisterScheme("sb3", func(algorithm string) (agents.Factory, error) {
		return factory(pipe.OpenBuiltIn("sb3", algorithm, "agent"))
	})
}

func factory(program *pipe.Program, err error) (agents.Factory, error) {
	if err != nil {
		return agents.Factory{}, err
	}
	return agents.Factory{
		Name: program.Name, Doc: program.Doc, Version: program.Version, External: true, Digest: program.Digest, Study: program.Study,
		Given:    cmp.Or(agents.Given(program.Given), agents.RewardOnly),
		Defaults: func(gym.Spec) settings.List { return program.Defaults },
		New: func(spec gym.Spec, list settings.List, seed uint64) (agents.Agent, error) {
			child, err := program.New(map[string]any{"spec": spec, "settings": list.Values(), "seed": seed}, nil)
			if err != nil {
				return nil, err
			}
			return &learner{Child: child, spec: spec, child: child, act: pipe.Act, observe: pipe.Observe, actions: spec.Action}, nil
		},
	}, nil
}

// policy is the learner or the frozen policy within a child.
type policy struct {
	child        *pipe.Child
	act, observe pipe.Kind
	actions      gym.Space
	payload      []byte
}

func (p *policy) Act(action, obs []float32) error {
	p.payload = pipe.AppendFloats(p.payload[:0], obs)
	reply, err := p.child.Call(p.act, p.payload, pipe.Exactly(4*len(action)))
	if err == nil {
		pipe.ReadFloats(reply, action)
		p.actions.Clip(action)
	}
	return err
}

func (p *policy) Observe(t agents.Transition) error {
	p.payload = pipe.AppendFloats(pipe.AppendOutcome(p.payload[:0], byte(t.End), t.Reward), t.Obs, t.Action, t.Next)
	if t.End == gym.Running {
		p.child.Send(p.observe, p.payload)
		return nil
	}
	_, err := p.child.Call(p.observe, p.payload, pipe.Exactly(0))
	return err
}

// learner has Snapshot, Restore and Close from its child.
type learner struct {
	*pipe.Child
	policy
	spec   gym.Spec
	frozen *frozen
	// hasData is set once the child has been sent the dataset.
	hasData bool
}

func (l *learner) Freeze(seed uint64) (agents.Agent, error) {
	if _, err := l.Call(pipe.Freeze, binary.LittleEndian.AppendUint64(nil, seed), pipe.Exactly(0)); err != nil {
		return nil, err
	}
	if l.frozen != nil {
		l.frozen.replaced = true
	}
	l.frozen = &frozen{spec: &l.spec, child: l.Child, act: pipe.FrozenAct, observe: pipe.FrozenObserve, actions: l.actions}
	return l.frozen, nil
}

// frozen lives in its learner's process, and ends with it.
type frozen struct {
	policy
	spec     *gym.Spec
	replaced bool
}

func (f *frozen) Act(action, obs []float32) error {
	if f.replaced {
		return errors.New("a child process keeps only its latest frozen policy")
	}
	return f.policy.Act(action, obs)
}

func (f *frozen) SetGoal(goal []float32) error {
	f.payload = pipe.AppendFloats(f.payload[:0], goal)
	_, err := f.child.Call(pipe.SetGoal, f.payload, pipe.Exactly(0))
	return err
}

// SetCost sends the cost compiled as well, so that no child needs a parser or sees a malformed one.
func (f *frozen) SetCost(expression string) error {
	function, err := cost.Parse(expression, *f.spec)
	if err != nil {
		return err
	}
	payload, err := json.Marshal(map[string]any{"cost": expression, "program": function.Program()})
	if err == nil {
		_, err = f.child.Call(pipe.SetCost, payload, pipe.Exactly(0))
	}
	return err
}
