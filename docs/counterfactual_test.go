package docs_test

import (
	"slices"
	"strings"
	"testing"
)

const counterfactualPage = "methods/counterfactual.md"

// cellsOf returns the cells of the table that follows a heading row.
func cellsOf(t *testing.T, page, heading string) (table [][]string) {
	t.Helper()
	for line := range strings.Lines(found(t, page, `(?m)^\| `+heading+` .*\n.*\n((?:\|.*\n)+)`)[0]) {
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		for i, cell := range cells {
			cells[i] = strings.Trim(cell, "` ")
		}
		table = append(table, cells)
	}
	return table
}

func TestCounterfactualsTablesAreThoseOfResults(t *testing.T) {
	var envs []string
	for _, cells := range cellsOf(t, counterfactualPage, "Task") {
		env := "env=" + cells[0]
		envs = append(envs, env)
		agree(t, cells[1], estimate(published(t, "counterfactual", "table=first_success", "arm=counterfactual", env, "never=0"), "restricted_mean", cells[1])...)
		returns := estimate(published(t, "counterfactual", "table=returns", "arm=counterfactual", env), "final_return", cells[2])
		// agree reads no signs.
		if signs := strings.Count(strings.Join(returns, " "), "-"); signs != strings.Count(cells[2], "-") {
			t.Errorf("%s should be %v", cells[2], returns)
		}
		agree(t, strings.ReplaceAll(cells[2], "-", ""), strings.Fields(strings.ReplaceAll(strings.Join(returns, " "), "-", ""))...)
	}
	for _, cells := range cellsOf(t, counterfactualPage, "Without") {
		for i, env := range envs {
			r := published(t, "counterfactual-parts", "table=first_success", strings.TrimSpace("arm=counterfactual "+cells[1]), env)
			agree(t, cells[i+2], slices.DeleteFunc([]string{r["restricted_mean"], r["never"]}, func(s string) bool { return s == "0" })...)
		}
	}
	for _, cells := range cellsOf(t, counterfactualPage, "Agent") {
		r := published(t, "counterfactual-transfer", "table=transfer", "arm="+cells[0])
		agree(t, cells[1]+" "+cells[2], slices.Concat(estimate(r, "hold", cells[1]), estimate(r, "tracking_error", cells[2]))...)
	}
}

func TestTheREADMEsRankingIsThatOfResults(t *testing.T) {
	for _, cells := range cellsOf(t, "../README.md", `Agent \| Given \| Success`) {
		r := published(t, "suite", "table=ranking", "arm="+cells[0], "given="+cells[1])
		agree(t, cells[2]+" "+cells[3], slices.Concat(estimate(r, "success_score", cells[2]), estimate(r, "return_score", cells[3]))...)
	}
}
