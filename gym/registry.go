package gym

import (
	"fmt"
	"reflect"

	"github.com/ctlbench/ctlbench/internal/registry"
	"github.com/ctlbench/ctlbench/settings"
)

// StepLimitKey is the setting by which a task lets a study lengthen its episodes.
const StepLimitKey = "step_limit"

// Definition is a task with its settings struct S (see package settings).
type Definition[S any] struct {
	ID, Doc string
	// Version rises whenever the same seed and actions would give another trajectory.
	Version  int
	Defaults S
	New      func(S) (Env, error)
}

// Factory makes instances of a task, whatever its settings struct.
type Factory struct {
	// Name is what a user types after --env.
	Name, Doc string
	Version   int
	// External marks a task whose code is outside this binary, and can change without it.
	External bool
	// Digest is a hash of an External task's code. Maker is the address of the function that makes any other, whose
	// package holds its code; without it, that is New. Runs of different code never share an arm.
	Digest   string
	Maker    uintptr
	Defaults settings.List
	New      func(settings.List) (Env, error)
}

// Factory returns the definition's factory, without registering it.
func (d Definition[S]) Factory() Factory {
	return Factory{Name: d.ID, Doc: d.Doc, Version: d.Version, Defaults: settings.Of(d.Defaults), Maker: reflect.ValueOf(d.New).Pointer(),
		New: func(list settings.List) (Env, error) { return d.New(settings.Into[S](list)) }}
}

var tasks = registry.New[Factory]("task")

// Register adds a task, usually from an init function. It panics if the ID is taken.
func Register[S any](d Definition[S]) { tasks.Add(d.Factory(), d.ID) }

// RegisterScheme makes Open pass every name of the form scheme:ARGUMENT to open.
func RegisterScheme(scheme string, open func(argument string) (Factory, error)) {
	tasks.AddScheme(scheme, open)
}

// Open returns the task that a user typed. A scheme such as exec: may start a process.
func Open(name string) (Factory, error) { return withWrappers(withViews(name, tasks.Open)) }

// Registered returns a task of this binary. It starts nothing, so it is safe for names read from a result folder.
func Registered(name string) (Factory, error) { return withWrappers(withViews(name, tasks.Registered)) }

// All returns the registered tasks, sorted by name.
func All() []Factory {
	all := tasks.All()
	for i := range all {
		all[i], _ = withWrappers(all[i], nil)
	}
	return all
}

// Make returns an instance of a task with its default settings.
func Make(name string) (Env, error) {
	factory, err := Open(name)
	if err != nil {
		return nil, err
	}
	return factory.New(factory.Defaults)
}

// Validate reports a spec that no study could run.
func (s *Spec) Validate() error {
	if s.ID == "" || s.StepLimit < 1 {
		return fmt.Errorf("a task needs an ID and a step limit of at least 1, not %q and %d", s.ID, s.StepLimit)
	}
	if err := s.Observation.Validate(); err != nil {
		return fmt.Errorf("the observations of %s: %w", s.ID, err)
	}
	if err := s.Action.Validate(); err != nil {
		return fmt.Errorf("the actions of %s: %w", s.ID, err)
	}
	if s.Goal != nil && len(s.Goal) != s.Observation.Size() {
		return fmt.Errorf("the goal of %s has %d values, and its observations %d", s.ID, len(s.Goal), s.Observation.Size())
	}
	return nil
}
