package controller

import (
	"fmt"
	"maps"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
)

// Source names a saved model.
type Source struct {
	// Path is a safetensors file, or a result folder in which Arm, Env and Seed choose one.
	Path, Arm, Env string
	Seed           *uint64
	// Agent is needed for one that is a command, since none is ever taken from a file. A file
	// that does not say what saved it, and has left its result folder, needs both Agent and Env.
	Agent string
	// Settings change those that the model was trained with.
	Settings map[string]any
}

// model is saved weights with what they were trained as.
type model struct {
	factory     agents.Factory
	spec        gym.Spec
	trainedWith map[string]any
	weights     map[string]agents.Array
}

// Load returns the controller of a safetensors file, or of the only model in a result folder.
func Load(path string) (*Controller, error) { return Open(Source{Path: path}) }

// Open returns the controller of a saved model, ready for an episode.
func Open(source Source) (*Controller, error) {
	m, err := read(source)
	if err != nil {
		return nil, err
	}
	c := &Controller{model: m, settings: m.factory.Defaults(m.spec)}
	values := map[string]any{}
	for _, key := range c.settings.Keys() { // a later release may have dropped some
		if value, recorded := m.trainedWith[key]; recorded {
			values[key] = value
		}
	}
	maps.Copy(values, source.Settings)
	if err := c.Change(values); err != nil {
		return nil, err
	}
	return c, nil
}

func read(source Source) (m model, err error) {
	path, err := weights.Find(source.Path, source.Arm, source.Env, source.Seed)
	if err != nil {
		return m, err
	}
	if m.weights, _, err = weights.Read(path); err != nil {
		return m, err
	}
	entry := weights.SavedBy(path)
	switch {
	case entry == nil && (source.Agent == "" || source.Env == ""):
		return m, fmt.Errorf("%s does not say what saved it, and is not in its result folder: name its agent= and env=", path)
	case source.Agent != "":
		m.factory, err = agents.Open(source.Agent)
	case entry.Agent.External:
		err = fmt.Errorf("the run used %q, and a saved command is never started: give it again with agent=", entry.Agent.Name)
	default:
		if m.factory, err = agents.Registered(entry.Agent.Name); err != nil {
			err = fmt.Errorf("%s needs a program that imports its agent's package: %w", path, err)
		}
	}
	if err != nil {
		return m, err
	}
	if entry != nil {
		if m.spec, m.trainedWith = entry.Spec, entry.Agent.Settings; source.Env == "" || source.Env == entry.Env {
			if err := m.spec.Validate(); err != nil {
				return m, fmt.Errorf("%s: %w", path, err)
			}
			return m, nil
		}
	}
	env, err := gym.Make(source.Env)
	if err != nil {
		return m, err
	}
	m.spec = env.Spec()
	return m, release(env)
}
