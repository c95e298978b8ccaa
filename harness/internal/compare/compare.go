// Package compare tests whether arms differ, from their folders' runs.csv. docs/compare.md gives the methods.
package compare

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/ranktest"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/internal/choice"
	"golang.org/x/sync/errgroup"
)

// Level is the chance of any false verdict in one comparison, over all its tables.
const Level = 0.05

// Options narrow a comparison.
type Options struct {
	// Baseline is the arm that every other is compared with. Without one, all pairs are.
	Baseline string
	// Metrics are columns of runs.csv. Without any, all that the runs measure are compared.
	Metrics []string
	// Horizon is the episode or step up to which a wait counts. Zero leaves it to metric.Match.
	Horizon int
}

// MetricNames returns the names of all metrics that can be compared.
func MetricNames() (names []string) {
	for _, m := range experiment.Metrics() {
		if m.Kind != metric.Fact {
			names = append(names, m.Name)
		}
	}
	return names
}

// Comparison is every finding of one command.
type Comparison struct {
	groups []group
	// Findings are in the order of study, metric and task.
	Findings []*Finding
	// tests counts the findings that could have given a verdict.
	tests int
	notes table.Table
}

// Finding is the comparison of two arms by one metric: on one task, or over all that they share.
type Finding struct {
	group   *group
	samples *samples
	pairs   []pair
	matched []*metric.Pair
	test    ranktest.Test
	// Uncorrected is p as it would be were this the only test.
	p, Uncorrected float64
}

// Metric names the finding's column of runs.csv.
func (f *Finding) Metric() string { return f.matched[0].Name }

// Differs reports whether there is a verdict.
func (f *Finding) Differs() bool { return f.p < Level }

// Better names the arm that the verdict is for. It is empty if there is none.
func (f *Finding) Better() string {
	switch {
	case !f.Differs():
		return ""
	case f.test.Z() < 0:
		return f.pairs[0].a.name
	}
	return f.pairs[0].b.name
}

// New compares the folders' arms on each task.
func New(folders []Folder, options Options) (c *Comparison, err error) {
	c = &Comparison{}
	if c.groups, err = groups(folders); err != nil {
		return nil, err
	}
	if err := options.check(c.groups); err != nil {
		return nil, err
	}
	for i := range c.groups {
		g := &c.groups[i]
		pairs, err := g.pairs(options.Baseline)
		if err != nil {
			return nil, err
		}
		for _, name := range MetricNames() {
			if len(options.Metrics) == 0 || slices.Contains(options.Metrics, name) {
				c.add(g, newSamples(g, name), pairs, options)
			}
		}
	}
	c.test()
	return c, nil
}

func (o *Options) check(all []group) error {
	for _, name := range o.Metrics {
		if !slices.Contains(MetricNames(), name) {
			return choice.Unknown("metric", name, MetricNames())
		}
	}
	var names []string
	for _, g := range all {
		for _, e := range g.entrants {
			names = append(names, e.name)
		}
	}
	if o.Baseline != "" && !slices.Contains(names, o.Baseline) {
		return choice.Unknown("baseline", o.Baseline, distinct(names))
	}
	if o.Horizon < 0 {
		return fmt.Errorf("the horizon must be at least 1, not %d", o.Horizon)
	}
	return nil
}

// add makes a finding for each pair that measures a metric alike and, for a return, one more for arms that share several tasks.
func (c *Comparison) add(g *group, s *samples, pairs []pair, options Options) {
	var overTasks []*Finding
	byArms := map[[2]string]*Finding{}
	for _, p := range pairs {
		a, b := s.of[p.a], s.of[p.b]
		if a == nil || b == nil {
			continue
		}
		matched := metric.Match(a, b, float64(options.Horizon))
		if matched == nil {
			c.noteLeftOut(a, b, len(options.Metrics) > 0)
			continue
		}
		if a.Kind == metric.Wait && (matched.Horizon < float64(options.Horizon) || matched.Horizon == min(a.Known, b.Known)) {
			c.notes.Note(fmt.Sprintf("%s counts only as far as the runs of both arms go.", a.Title))
		}
		f := &Finding{group: g, samples: s, pairs: []pair{p}, matched: []*metric.Pair{matched}, test: ranktest.New(matched.A, matched.B)}
		if c.Findings = append(c.Findings, f); a.Kind != metric.Return {
			continue
		}
		names := [2]string{p.a.name, p.b.name}
		if byArms[names] == nil {
			byArms[names] = &Finding{group: g, samples: s}
		}
		all := byArms[names]
		if all.pairs, all.matched, all.test = append(all.pairs, p), append(all.matched, matched), append(all.test, f.test...); len(all.pairs) == 2 {
			overTasks = append(overTasks, all)
		}
	}
	c.Findings = append(c.Findings, overTasks...)
}

// noteLeftOut says why a pair is not compared, if both record the metric or the user asked for it.
func (c *Comparison) noteLeftOut(a, b *metric.Sample, asked bool) {
	reason := cmp.Or(a.Unusable, b.Unusable, metric.NoWindow)
	if recorded := func(s *metric.Sample) bool { return s.Unusable == "" || s.Unusable == metric.NoWindow }; asked || recorded(a) && recorded(b) {
		c.notes.Note(fmt.Sprintf("%s leaves out the pairs where %s.", a.Name, reason))
	}
}

// test corrects all p-values together. One that could not be small enough, whichever arm had which values, takes no part (Tarone's rule).
func (c *Comparison) test() {
	family := slices.DeleteFunc(slices.Clone(c.Findings), func(f *Finding) bool { return 2*min(f.test.SmallestP(), f.test.Reversed().SmallestP()) >= Level })
	c.tests = len(family)
	tests := float64(max(c.tests, 1))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range c.Findings {
		workers.Go(func() error {
			f.Uncorrected = f.test.TwoSidedP(Level / tests)
			f.p = min(f.Uncorrected*tests, 1)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	raw := make([]float64, len(family))
	for i, f := range family {
		raw[i] = f.Uncorrected
	}
	for i, p := range stats.Holm(raw) {
		family[i].p = p
	}
}
