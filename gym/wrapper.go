package gym

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/ctlbench/ctlbench/settings"
)

// Wrapper is a change that fits any task, such as noise on its observations, with its settings struct S.
// See package wrap.
type Wrapper[S any] struct {
	Defaults S
	// Wrap returns the changed task, which has the method Unwrap (see As). At the defaults it usually returns the task itself.
	Wrap func(Env, S) (Env, error)
}

// Around returns the task with the wrapper's settings after its own. A task that has one of
// those keys already is returned as it is, since the key is then the task's to interpret.
func (w Wrapper[S]) Around(task Factory) Factory {
	added := settings.Of(w.Defaults)
	keys := added.Keys()
	isAdded := func(field settings.Field) bool { return slices.Contains(keys, field.Key) }
	if slices.ContainsFunc(task.Defaults, isAdded) {
		return task
	}
	wrapped := task
	wrapped.Defaults = slices.Concat(task.Defaults, added)
	wrapped.New = func(list settings.List) (Env, error) {
		inner, err := task.New(slices.DeleteFunc(slices.Clone(list), isAdded))
		if err != nil {
			return nil, err
		}
		env, err := w.Wrap(inner, settings.Into[S](list))
		if closer, is := As[io.Closer](inner); err != nil && is {
			closer.Close()
		}
		return env, err
	}
	return wrapped
}

var wrappers struct {
	sync.Mutex
	list []func(Factory) Factory
}

// RegisterWrapper puts a wrapper around every task that Open, Registered and All return, outside those registered before it.
func RegisterWrapper[S any](w Wrapper[S]) {
	wrappers.Lock()
	defer wrappers.Unlock()
	wrappers.list = append(wrappers.list, w.Around)
}

// views holds a func(Factory) Factory for each prefix.
var views sync.Map

// RegisterView makes Open and Registered take a prefix, such as "pixels:", before the name of any task. The view gets
// that task without the registered wrappers, which go around the task that it returns.
func RegisterView(prefix string, view func(Factory) Factory) { views.Store(prefix, view) }

func withViews(name string, find func(string) (Factory, error)) (Factory, error) {
	prefix := name[:strings.Index(name, ":")+1]
	view, has := views.Load(prefix)
	if !has {
		return find(name)
	}
	task, err := find(name[len(prefix):])
	if err != nil {
		return task, err
	}
	return view.(func(Factory) Factory)(task), nil
}

func withWrappers(task Factory, err error) (Factory, error) {
	if err != nil {
		return task, err
	}
	wrappers.Lock()
	defer wrappers.Unlock()
	for _, around := range wrappers.list {
		task = around(task)
	}
	return task, nil
}
