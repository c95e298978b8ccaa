// Package tuned makes a preset of a best.toml that ctlbench tune wrote, so that nobody copies its values by hand.
package tuned

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/settings"
	"github.com/pelletier/go-toml/v2"
)

// Preset returns an agent under the name NAME:tuned, with the file's settings on the tasks that the file has.
func Preset[S any](d agents.Definition[S], best []byte) agents.Definition[S] {
	name, forTask := d.Name, d.ForTask
	d.Name, d.DefaultPreset, d.Presets = name+":tuned", "", nil
	d.Doc = name + " tuned for first success on tasks of the suite, and unchanged on any other"
	d.ForTask = func(s *S, spec gym.Spec) {
		if forTask != nil {
			forTask(s, spec)
		}
		Apply(s, best, spec.ID)
	}
	return d
}

// Apply changes the settings that the file has for a task, and reports whether it has the task.
// The file is part of the binary, so a mistake in it panics.
func Apply[S any](s *S, best []byte, task string) bool {
	var study struct {
		Arm []struct {
			Envs []string
			Set  map[string]any
		}
	}
	if err := toml.Unmarshal(best, &study); err != nil {
		panic(err)
	}
	for _, arm := range study.Arm {
		if !slices.Contains(arm.Envs, task) {
			continue
		}
		list := settings.Of(*s)
		for key, value := range arm.Set {
			var err error
			if list, err = list.With(key, value); err != nil {
				panic(err)
			}
		}
		*s = settings.Into[S](list)
		return true
	}
	return false
}
