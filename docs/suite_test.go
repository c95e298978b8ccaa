package docs_test

import (
	"cmp"
	"strings"
	"testing"
)

func TestTheSuitesTablesAreThoseOfResults(t *testing.T) {
	tables := found(t, "suite.md", `(?m)^\| Agent \| (?:Given|CartPole) .*\n.*\n((?:\|.*\n)+)`)
	if len(tables) != 3 {
		t.Fatalf("suite.md has %d tables of agents", len(tables))
	}
	each := func(table string, check func(arm string, cells []string)) {
		for line := range strings.Lines(table) {
			cells := strings.Split(strings.Trim(line, "|\n"), "|")
			check("arm="+strings.Trim(cells[0], "` "), cells[1:])
		}
	}
	each(tables[0], func(arm string, cells []string) {
		r := published(t, "suite", "table=ranking", arm, "given="+strings.TrimSpace(cells[0]), "n="+strings.TrimSpace(cells[1]))
		for i, key := range []string{"success_score", "return_score"} {
			if cell := cells[i+2]; r[key] != "" || strings.TrimSpace(cell) != "" {
				agree(t, cell, estimate(r, key, cell)...)
			}
		}
	})
	if shown, want := strings.Count(tables[0], "\n"), strings.Count(read(t, "../results/suite/summary.csv"), "\nranking,"); shown != want {
		t.Errorf("%d of %d arms are shown", shown, want)
	}

	byTask := func(table string, check func(cell string, r row)) {
		each(table, func(arm string, cells []string) {
			for i, env := range []string{"CartPole-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Acrobot-v1", "CartPoleSwingUp-v0"} {
				if cell, r := strings.TrimSpace(cells[i]), published(t, "suite", "table=tasks", arm, "env="+env); cell != "cannot" || r["n"] != "0" {
					check(cell, r)
				}
			}
		})
	}
	byTask(tables[1], func(cell string, r row) {
		const steps = "steps_to_first_success"
		sources := []string{cmp.Or(r[steps], r[steps+"_limit"])}
		if r["succeeded"] != "0" && r["succeeded"] != r["n"] {
			sources = append(sources, r["succeeded"])
		}
		if agree(t, cell, sources...); strings.HasPrefix(cell, ">") != (r[steps] == "") {
			t.Errorf("%s on %s: %s misstates whether there is a median", r["arm"], r["env"], cell)
		}
	})
	byTask(tables[2], func(cell string, r row) {
		shown, negative := strings.CutPrefix(cell, "-")
		source, isNegative := strings.CutPrefix(r["return_after"], "-")
		if agree(t, shown, source); negative != isNegative {
			t.Errorf("%s should be %s", cell, r["return_after"])
		}
	})
}
