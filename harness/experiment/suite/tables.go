package suite

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// allTasks stands for the task in a row that is across all of them.
const allTasks = "all"

func tables(study *present.Study) []table.Table {
	r := newRanking(study)
	return []table.Table{r.table(), r.taskTable(), r.recordsTable()}
}

// scoreCell shows a normalised score with two decimals.
func scoreCell(e stats.Estimate) table.Cell {
	show := func(value float64) string { return strings.Replace(fmt.Sprintf("%.2f", value), "-0.00", "0.00", 1) }
	switch cell := table.Estimate(e); {
	case !e.Known():
		return cell
	case !e.HasInterval():
		return cell.As(show(e.Value))
	default:
		return cell.As(fmt.Sprintf("%s [%s, %s]", show(e.Value), show(e.Low), show(e.High)))
	}
}

// table is the ranking itself.
func (r *ranking) table() table.Table {
	t := present.NewTable("ranking", "Ranking across tasks: the IQM of normalised scores (95% intervals), and the median steps to first success",
		table.Column{Key: "rank", Title: "rank", Kind: table.Numbers},
		table.Column{Key: "success_score", Title: "success score", Kind: table.Estimates},
		table.Column{Key: "return_score", Title: "return score", Kind: table.Estimates},
		table.Column{Key: "success_score_mean", Kind: table.Numbers}, table.Column{Key: "success_score_at_most", Kind: table.Numbers}, table.Column{Key: "success_score_own_tasks", Kind: table.Estimates},
		table.Column{Key: "tasks_played", Kind: table.Numbers}, table.Column{Key: "given"}, table.Column{Key: "source"})
	const taskColumn, failedColumn = 1, 3
	t.Columns[taskColumn].Title, t.Columns[failedColumn].Title = "", ""
	for _, name := range r.shortNames() {
		t.Columns = append(t.Columns, table.Column{Title: name, Kind: table.Numbers})
	}
	t.Notes = append(r.placeNotes(), r.successScale(), r.returnScale())
	for _, e := range r.entrants {
		failed, source := e.rows().Failed(), "this folder"
		if e.published {
			source = "published"
		}
		row := []table.Cell{table.Text(e.label), table.Text(allTasks), table.Int(e.seeds()), table.Int(failed), r.rank(e), scoreCell(e.success.iqm), scoreCell(e.returns.iqm),
			table.Number(e.success.mean), table.Number(e.atMost), table.Estimate(e.ownTasks), table.Int(len(e.arms)), table.Text(e.given()), table.Text(source)}
		for _, task := range r.tasks {
			row = append(row, e.medianSteps(task))
		}
		if t.Add(row...); failed > 0 {
			t.Columns[failedColumn].Title = "failed"
			t.Note("A failed run never succeeds. " + returnAfter.FailedNote())
		}
		if e.seeds() == 1 {
			t.Note(present.OneSeed)
		}
	}
	t.Notes = slices.Concat(t.Notes, r.caveats(), r.givenNotes())
	return t
}

// rank is one more than the number of entrants that score better.
func (r *ranking) rank(e *entrant) table.Cell {
	if !e.success.iqm.Known() {
		return table.Text(table.Missing)
	}
	return table.Int(1 + slices.IndexFunc(r.entrants, func(other *entrant) bool { return byMerit(other, e) == 0 }))
}

func (e *entrant) medianSteps(t *task) table.Cell {
	switch a := e.arms[t.name]; {
	case e.refusals[t.name] != "":
		return table.Text("cannot")
	case a == nil:
		return table.Text("not run")
	case a.Failed() == len(a.Rows):
		return table.Text("failed")
	default:
		return table.Brief(a.Sample(stepsToFirstSuccess).Curve().Median())
	}
}

var version, word = regexp.MustCompile(`-v\d+$`), regexp.MustCompile(`\p{Lu}\p{Ll}+`)

// shortNames returns headings for the tasks that fit a terminal: MountainCarContinuous-v0 becomes …Continuous.
func (r *ranking) shortNames() (short []string) {
	const most = 11
	var whole []string
	for _, t := range r.tasks {
		name := version.ReplaceAllString(t.name, "")
		if words := word.FindAllStringIndex(name, -1); len(name) > most {
			if i := slices.IndexFunc(words, func(at []int) bool { return len(name)-at[0] < most }); i >= 0 {
				name = "…" + name[words[i][0]:]
			}
		}
		short, whole = append(short, name), append(whole, t.name)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(short)))) < len(short) {
		return whole
	}
	return short
}

func (r *ranking) successScale() string {
	return fmt.Sprintf("The success score is 1 for a first success within the steps of one full episode and 0 for none by step %.0f, on a logarithmic scale.", r.horizon)
}

func (r *ranking) returnScale() string {
	end := func(given agents.Given, named, otherwise string) string {
		if slices.ContainsFunc(r.entrants, func(e *entrant) bool { return e.given() == string(given) }) {
			return named
		}
		return otherwise
	}
	return fmt.Sprintf("The return score is taken after %d steps. It is 0 for %s and 1 for %s.", r.returnStep,
		end(agents.Nothing, "random actions", "the worst arm on a task"), end(agents.TrueModel, "planning on the true model", "the best arm on a task"))
}

// placeNotes says where the folder's own arms stand among published ones, and why they refuse a task.
func (r *ranking) placeNotes() (notes []string) {
	if !slices.ContainsFunc(r.entrants, func(e *entrant) bool { return e.published }) {
		return nil
	}
	for _, e := range r.entrants {
		if !e.published && e.success.iqm.Known() {
			notes = append(notes, fmt.Sprintf("%q has rank %s of %d.", e.label, r.rank(e).Text, len(r.entrants)))
		}
		if !e.published {
			notes = append(notes, r.refusalNotes(e)...)
		}
	}
	return notes
}

func (r *ranking) refusalNotes(e *entrant) (notes []string) {
	for _, t := range r.tasks {
		if reason := e.refusals[t.name]; reason != "" {
			notes = append(notes, fmt.Sprintf("%q cannot play %s: %s", e.label, t.name, gist(reason)))
		}
	}
	return notes
}

// gist returns the last line of an error, which in a Python traceback is the one that names the cause.
func gist(reason string) string {
	reason = strings.TrimSpace(reason)
	return fmt.Sprintf("%.300s", strings.TrimSpace(reason[strings.LastIndex(reason, "\n")+1:]))
}

// caveats names the entrants whose scores say less than the others'.
func (r *ranking) caveats() (notes []string) {
	var partial, cut, flat []string
	for _, t := range r.tasks {
		if !t.scaled() {
			flat = append(flat, t.name)
		}
	}
	if flat != nil {
		notes = append(notes, "The return score leaves out the tasks on which no arm beats the one that scores 0: "+strings.Join(flat, ", ")+".")
	}
	for _, e := range r.entrants {
		if len(e.refusals) > 0 {
			partial = append(partial, fmt.Sprintf("%s %.2f", e.label, e.ownTasks.Value))
		}
		if e.budget() < r.horizon && e.success.iqm.Known() {
			cut = append(cut, fmt.Sprintf("%s %.2f (ended at step %.0f)", e.label, e.atMost, e.budget()))
		}
		for _, t := range r.tasks {
			if a := e.arms[t.name]; a != nil && !r.hasReturn(a) {
				notes = append(notes, fmt.Sprintf("%q has no return score, since not all its returns are from step %d.", e.label, r.returnStep))
				break
			}
		}
	}
	if partial != nil {
		notes = append(notes, "A task that an agent cannot play scores 0. The success scores on just the tasks played are: "+strings.Join(partial, ", ")+".")
	}
	if cut != nil {
		notes = append(notes, "A run that a smaller budget ended without a success scores 0. With the full budget, the success scores could be at most: "+strings.Join(cut, ", ")+".")
	}
	return notes
}

func (r *ranking) givenNotes() []string {
	var told []string
	for _, e := range r.entrants {
		if given := e.given(); given != string(agents.RewardOnly) {
			told = append(told, fmt.Sprintf("%s is given %s", e.label, cmp.Or(given, "what it does not say")))
		}
	}
	if told == nil {
		return nil
	}
	return []string{"Agents are given the reward only, but " + strings.Join(told, ", and ") + "."}
}

// taskTable has each entrant's figures on each task.
func (r *ranking) taskTable() table.Table {
	t := present.NewTable("tasks", fmt.Sprintf("Each task: the median first success, and the mean return after %d steps (95%% intervals)", r.returnStep),
		table.Column{Key: stepsToFirstSuccess.Name, Title: "steps", Kind: table.Quantiles}, table.Column{Key: firstSuccess.Name, Title: "episodes", Kind: table.Quantiles},
		table.Column{Key: "succeeded", Title: "succeeded", Kind: table.Numbers}, table.Column{Key: returnAfter.Name, Title: "return", Kind: table.Estimates},
		table.Column{Key: "window"}, table.Column{Key: "seconds", Title: "CPU s", Kind: table.Estimates})
	for _, task := range r.tasks {
		for _, e := range r.entrants {
			a := e.arms[task.name]
			if a == nil {
				if e.refusals[task.name] != "" {
					none := table.Text(table.Missing)
					t.Add(table.Text(e.label), table.Text(task.name), table.Int(0), table.Int(0), table.Text("cannot play"), none, none, none, table.Text(""), none)
				}
				continue
			}
			steps, returns, seconds, labelled := a.Sample(stepsToFirstSuccess), a.Sample(returnAfter), stats.Unknown(len(a.Rows)), *a
			if labelled.Label = e.label; a.Runs != nil {
				seconds = present.Seconds(a)
			}
			present.AddRow(&t, &labelled, []*metric.Metric{firstSuccess, returnAfter}, present.Median(&t, steps), present.Median(&t, a.Sample(firstSuccess)),
				table.Int(stats.MeanOfReached(steps.Times, math.Inf(1)).N), table.Estimate(returns.Mean(task.floor)), table.Text(returns.Window.String()), table.Brief(seconds))
			if returns.Window.Steps != r.returnStep && returns.Window.Steps > 0 {
				t.Note(fmt.Sprintf("The return of %q is taken %v.", e.label, returns.Window))
			}
		}
	}
	for _, e := range r.entrants {
		if notes := r.refusalNotes(e); notes != nil {
			t.Note(notes[0])
		}
	}
	return t
}

func findings(study *present.Study) []present.Finding {
	r := newRanking(study)
	f := present.Finding{Measure: fmt.Sprintf("How soon an agent first succeeds on %s (IQM; 1 is at once, and 0 is not by step %.0f):", r.subject(), r.horizon)}
	for _, e := range r.entrants {
		if !e.success.iqm.Known() {
			continue
		}
		p := present.Place{Arm: e.label, Note: fmt.Sprintf("n = %d; given %s", e.seeds(), e.given())}
		if p.Value, p.Interval, _ = strings.Cut(scoreCell(e.success.iqm).Text, " "); len(e.refusals) > 0 {
			p.Note += fmt.Sprintf("; plays %d of the tasks", len(e.arms))
		}
		if e.budget() < r.horizon {
			p.Note += fmt.Sprintf("; ended at step %.0f", e.budget())
		}
		f.Ranking = append(f.Ranking, p)
	}
	if f.Ranking == nil {
		return nil
	}
	return []present.Finding{f}
}

// subject names the tasks as a whole.
func (r *ranking) subject() string {
	if len(r.tasks) == 1 {
		return r.tasks[0].name
	}
	return fmt.Sprint(len(r.tasks), " tasks")
}
