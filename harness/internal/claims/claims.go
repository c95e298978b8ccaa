// Package claims sets the claims of the paper and the diary, and PC3's figures, beside what was measured.
//
// The claims are data, in claims.toml. Measure takes from one study what any of them
// needs, and Judge gives the verdicts from the measurements of any number of studies.
package claims

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed claims.toml
var source []byte

// list is the content of claims.toml, which documents the keys.
type list struct {
	Source   string
	Task     string
	Success  string
	StandIns map[string]string `toml:"stand_ins"`
	Sources  map[string]Origin
	Claims   []claim `toml:"claim"`
}

// Origin is where a claim is made.
type Origin struct {
	// Name is short, and Work cites it.
	Name, Work string
}

type claim struct {
	Text, Claimed string
	subject
	Each    []string
	Against *subject
	Metric  string
	Figure  *float64
	Range   *[2]float64

	From, Study, Goal, Question string
	Tasks                       []string
}

// subject is an agent, with the settings that differ from its preset's and its task's, or else an arm of a built-in study.
type subject struct {
	Agent, Arm string
	Set        map[string]string
}

var paper = sync.OnceValue(func() *list {
	l, err := parse(source)
	if err != nil {
		panic(fmt.Sprint("claims.toml: ", err))
	}
	return l
})

func parse(text []byte) (*list, error) {
	var l list
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&l); err != nil {
		return nil, err
	}
	for _, c := range l.Claims {
		if _, cited := l.Sources[c.From]; cited != c.hasTasks() || (c.Arm == "") != (c.Study == "") {
			return nil, fmt.Errorf("%q needs a known source with its tasks, and a study with its arm", c.Text)
		}
		if label, _ := c.quantity(); label == "" || c.Figure == nil && c.Range == nil {
			return nil, fmt.Errorf("%q needs a known metric, and a figure or a range", c.Text)
		}
	}
	return &l, nil
}

// How far a measurement may lie from a claimed figure.
const (
	countFactor = 1.5
	shareMargin = 0.1
)

// bounds returns the values for which the claim holds.
func (c *claim) bounds() (low, high float64) {
	switch {
	case c.Range != nil:
		return c.Range[0], c.Range[1]
	case c.isShare():
		return math.Max(*c.Figure-shareMargin, 0), *c.Figure + shareMargin
	}
	return *c.Figure / countFactor, *c.Figure * countFactor
}

// quantity returns the label of the claim's metric, which is empty if there is no such metric.
func (c *claim) quantity() (label string, share bool) {
	measure, _ := measureNamed(c.Metric)
	return measure.Label, measure.Share
}

func (c *claim) isShare() bool {
	_, share := c.quantity()
	return share && c.Against == nil
}

// isDifference reports whether the claim is on the difference of two shares.
func (c *claim) isDifference() bool {
	_, share := c.quantity()
	return share && c.Against != nil
}

// sizes returns the agent, then the smaller preset that may stand in for it.
func (l *list) sizes(agent string) []string {
	if standIn, has := l.StandIns[agent]; has {
		return []string{agent, standIn}
	}
	return []string{agent}
}

// standsIn reports whether the agent is a smaller preset of another.
func (l *list) standsIn(agent string) bool {
	return slices.Contains(slices.Collect(maps.Values(l.StandIns)), agent)
}

// covers reports whether the changed settings are those that the claim is about.
func (c *claim) covers(changed map[string]string) bool {
	if c.Each == nil {
		return maps.Equal(changed, c.Set)
	}
	return len(changed) == 1 && slices.ContainsFunc(c.Each, func(key string) bool { return changed[key] != "" })
}

// wants reports whether one of the paper's claims uses the measurement.
func (l *list) wants(c *claim, m *Measurement) bool {
	return slices.Contains(l.sizes(c.Agent), m.Agent) && c.covers(m.Changed) ||
		c.Against != nil && slices.Contains(l.sizes(c.Against.Agent), m.Agent) && maps.Equal(m.Changed, c.Against.Set)
}

// Describe names an agent with its changed settings.
func Describe(agent string, changed map[string]string) string {
	parts := []string{agent}
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		parts = append(parts, key+"="+changed[key])
	}
	return strings.Join(parts, " ")
}
