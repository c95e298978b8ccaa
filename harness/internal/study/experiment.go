package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/harness/experiment" // the built-in experiments
	"github.com/ctlbench/ctlbench/harness/internal/code"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/pelletier/go-toml/v2"
)

// suitedTo returns the study itself, unless it is the empty one and an agent names the study
// that it is made for. Then it returns that one's protocol and tasks.
func (s *Study) suitedTo(names, envs []string) (*Study, error) {
	for _, name := range names {
		if agent, _ := agents.Registered(name); s.Name == "" && agent.Study != "" && (agent.Given != agents.TrueModel || !slices.ContainsFunc(envs, hasDynamics)) {
			home, err := Open(agent.Study, "full")
			if err != nil {
				return nil, fmt.Errorf("the study of %s: %w", name, err)
			}
			return &Study{Envs: home.Envs, protocols: home.protocols}, nil
		}
	}
	return s, nil
}

// hasDynamics reports whether an agent that is given the true model can play a task's plain episodes.
func hasDynamics(name string) bool {
	task, err := gym.Registered(name)
	if err != nil {
		return false
	}
	described, err := experiment.Describe(task, task.Defaults)
	return err == nil && described.Dynamics
}

// DefaultTask returns the task that an agent plays first where none is named.
func DefaultTask(agent string) (string, error) {
	s, err := new(Study).suitedTo([]string{agent}, nil)
	if err != nil {
		return "", err
	}
	s.inherit(s.Shared, defaults)
	return s.envs()[0], nil
}

// tables returns what the flags write into the tables of a study file.
func (f *Flags) tables() (map[string]string, error) {
	switch {
	case f.Evaluate != nil && f.EvaluateSteps != nil:
		return nil, errors.New("give --evaluate-every or --evaluate-every-steps, not both")
	case f.Evaluate != nil:
		return map[string]string{"evaluate": fmt.Sprintf("every = %d\nevery_steps = 0", *f.Evaluate)}, experiment.Within("--evaluate-every", *f.Evaluate, 1, record.MaxEpisodes)
	case f.EvaluateSteps != nil:
		return map[string]string{"evaluate": fmt.Sprintf("every = 0\nevery_steps = %d", *f.EvaluateSteps)}, experiment.Within("--evaluate-every-steps", *f.EvaluateSteps, 1, math.MaxInt32)
	}
	return nil, nil
}

// experiment returns the study's kind and its protocol, with the flags and the defaults in it.
func (s *Study) experiment(flags *Flags) (*experiment.Definition, experiment.Protocol, error) {
	flagged, err := flags.tables()
	if err != nil {
		return nil, nil, err
	}
	chosen := slices.DeleteFunc(experiment.All(), func(d *experiment.Definition) bool { return s.protocols[d.Section] == nil && flagged[d.Section] == "" })
	if len(chosen) > 1 {
		return nil, nil, fmt.Errorf("a study has [%s] or [%s], not both", chosen[0].Section, chosen[1].Section)
	}
	d, err := experiment.Named(experiment.Default)
	if err != nil {
		return nil, nil, err
	} else if len(chosen) == 1 {
		d = chosen[0]
	}
	protocol := d.NewProtocol()
	if written := s.protocols[d.Section]; written != nil {
		reflect.ValueOf(protocol).Elem().Set(reflect.ValueOf(written).Elem())
	}
	if text := flagged[d.Section]; text != "" {
		if err := toml.Unmarshal([]byte(text), protocol); err != nil {
			return nil, nil, err
		}
	}
	return d, protocol, protocol.Complete()
}

// helper looks up a further agent of a job's runs. The flags reach it as if its role were an arm.
func (r *resolver) helper(job *Job, role, name string, set map[string]any) (record.Component, error) {
	agent, err := agents.Registered(name)
	if err != nil {
		return record.Component{}, r.source.at(0, role, err)
	}
	if _, known := r.helperSet[role]; !known {
		r.helperSet[role] = r.source.changes(0, set)
		r.addLabel(role)
	}
	flagged := slices.DeleteFunc(slices.Clone(r.flagSet), func(c *change) bool { return c.arm != role })
	preset := agent.Defaults(job.Spec)
	list, err := apply(preset, slices.Concat(r.helperSet[role], flagged), role)
	if err != nil {
		return record.Component{}, err
	}
	job.Parts = append(job.Parts, partOf(false, "", agent.Maker, agent.New))
	return component(agent.Name, agent.Version, false, preset, list), nil
}

// partOf says where the code of an agent's or a task's factory is.
func partOf(external bool, digest string, maker uintptr, makes any) code.Part {
	if external {
		return code.Part{Digest: digest}
	}
	return code.Part{Maker: cmp.Or(maker, reflect.ValueOf(makes).Pointer())}
}
