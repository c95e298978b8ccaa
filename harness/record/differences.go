package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/ctlbench/ctlbench/settings"
)

// Differences lists the settings that would keep two entries' runs from being pooled, each as "WHAT: OLD, now NEW".
func (e *Entry) Differences(now *Entry) []string {
	var found differences
	found.components("agent", e.Agent, now.Agent)
	found.components("task", e.Task, now.Task)
	found.add("success rule", e.Spec.Success, now.Spec.Success)
	found.add("step limit", e.Spec.StepLimit, now.Spec.StepLimit)
	found.add("experiment", e.Experiment, now.Experiment)
	found.add("protocol", compact(e.Protocol), compact(now.Protocol))
	found.add("loads weights", e.Weights != "", now.Weights != "")
	found.add("evaluation", e.Evaluate, now.Evaluate)
	found.add("transfer", e.Transfer, now.Transfer)
	found.add("control", e.Control, now.Control)
	if found.add("explores", e.Exploration != nil, now.Exploration != nil); e.Exploration != nil && now.Exploration != nil {
		found.components("model", e.Exploration.Model, now.Exploration.Model)
		found.add("steps between scorings", e.Exploration.ScoreEvery, now.Exploration.ScoreEvery)
		found.add("trials", e.Exploration.Trials, now.Exploration.Trials)
	}
	return found
}

type differences []string

func (d *differences) add(what string, old, now any) {
	describe := func(value any) string {
		if v := reflect.Indirect(reflect.ValueOf(value)); v.IsValid() && !v.IsZero() || v.Kind() == reflect.Bool {
			return shortened(fmt.Sprintf("%+v", v))
		}
		return "none"
	}
	if !reflect.DeepEqual(old, now) {
		*d = append(*d, fmt.Sprintf("%s: %s, now %s", what, describe(old), describe(now)))
	}
}

func (d *differences) components(role string, old, now Component) {
	if d.add(role, old.Name, now.Name); old.Name != now.Name {
		return
	}
	d.add(role+" version", old.Version, now.Version)
	if reflect.DeepEqual(old.Settings, now.Settings) {
		return
	}
	keys := slices.Concat(slices.Collect(maps.Keys(old.Settings)), slices.Collect(maps.Keys(now.Settings)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		_, wasKnown := old.Settings[key]
		_, isKnown := now.Settings[key]
		// A key that a release adds, left at its preset's value, changes no run. Nor does one that it drops without raising the version.
		if isKnown && (wasKnown || slices.Contains(now.Changed, key)) || now.Settings == nil && slices.Contains(old.Changed, key) {
			d.add(role+" setting "+key, old.setting(key), now.setting(key))
		}
	}
}

func (c Component) setting(key string) string {
	if value, found := c.Settings[key]; found {
		return settings.Format(value)
	}
	return ""
}

// shortened keeps a value as long as a map's walls from drowning its message.
func shortened(text string) string {
	if cut := fmt.Sprintf("%.80s", text); cut != text {
		return cut + "..."
	}
	return text
}

// compact undoes the indentation that a manifest adds.
func compact(protocol json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Compact(&text, protocol) // an absent protocol is not JSON, and stays empty
	return text.String()
}

// ChangedSettings returns the settings that are not the preset's, as they would be typed.
func (c Component) ChangedSettings() map[string]string {
	changed := map[string]string{}
	for _, key := range c.Changed {
		changed[key] = c.setting(key)
	}
	return changed
}
