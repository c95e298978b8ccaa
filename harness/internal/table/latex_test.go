package table

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/internal/stats"
)

func latexOf(t *testing.T, tables ...Table) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, LaTeX, tables...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// awkwardLabels has every ASCII character, every one with a spelling, some without, and the widest letters.
func awkwardLabels() []string {
	var ascii, spelled []rune
	for r := ' '; r <= '~'; r++ {
		ascii = append(ascii, r)
	}
	for r := range texOf {
		spelled = append(spelled, r)
	}
	slices.Sort(spelled)
	return []string{"ace", "[x", "*y", `λ=0.9 "best" it's`, "generative:compact learning_rate=0.001 hidden=64", "é ñ Č ą þ ά Жук 日本語 🙂 e\u0301", `\end{table} \input{x} ^^M`,
		string(ascii), string(spelled), strings.Repeat("W", 300), strings.Repeat("m%", 100), strings.Repeat("Ω ", 100)}
}

// wideTable is like one of compare's, with more or fewer columns of estimates.
func wideTable(random *rand.Rand, labels []string, rows, estimates int) Table {
	label := func() string { return labels[random.IntN(len(labels))] }
	t := Table{Title: "Return of " + label() + " (means)", Columns: []Column{{Title: "A"}, {Title: "B"}, {Title: "n", Kind: Numbers}}}
	for i := range estimates {
		t.Columns = append(t.Columns, Column{Title: fmt.Sprint("restricted mean ", i), Kind: Estimates})
	}
	t.Columns = append(t.Columns, Column{Key: "verdict", Title: "higher"})
	for range rows {
		row := []Cell{Text(label()), Text(label()), Int(20)}
		for range estimates {
			v := random.NormFloat64() * []float64{1e-4, 1, 300, 1e6}[random.IntN(4)]
			row = append(row, Estimate(stats.Estimate{Value: v, Low: v - 1, High: v + 1, N: 20}))
		}
		t.Add(append(row, Text("no difference seen"))...)
		t.Note("A note on " + label())
	}
	return t
}

func TestLaTeXFitsAnArticle(t *testing.T) {
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("pdflatex is not installed")
	}
	random, labels := rand.New(rand.NewPCG(1, 2)), awkwardLabels()
	var tables []Table
	for _, size := range [][2]int{{0, 1}, {1, 0}, {3, 1}, {12, 2}, {12, 4}, {5, 11}} {
		tables = append(tables, wideTable(random, labels, size[0], size[1]), wideTable(random, labels[:5], 10*size[0], size[1]))
	}
	for _, options := range []string{"10pt", "12pt,twocolumn"} {
		dir := t.TempDir()
		document := `\documentclass[` + options + `]{article}\usepackage{booktabs}\begin{document}` + latexOf(t, tables...) + `\end{document}`
		if err := os.WriteFile(filepath.Join(dir, "a.tex"), []byte(document), 0o666); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", "a.tex")
		command.Dir = dir
		log, err := command.Output()
		if faults := regexp.MustCompile(`(?m)^(!|Overfull|.*Float too large).*\n.*`).FindAll(log, 5); err != nil || faults != nil {
			t.Errorf("%s: %v\n%s", options, err, faults)
		}
	}
}

func TestLaTeXLosesNoCellAndRepeatsNoLabel(t *testing.T) {
	wide := wideTable(rand.New(rand.NewPCG(1, 2)), []string{"a", "b"}, 100, 11)
	tex := latexOf(t, wide, wide)
	if verdicts := strings.Count(tex, "no difference seen"); verdicts != 200 || !strings.Contains(tex, "In every row, n: 20.") {
		t.Errorf("%d verdicts of 200 are left, or n is gone:\n%s", verdicts, tex)
	}
	if intervals := strings.Count(tex, "]") - strings.Count(tex, "[tp]") - strings.Count(tex, "[2pt]"); intervals != 2*100*11 {
		t.Errorf("%d intervals are left", intervals)
	}
	labels := regexp.MustCompile(`\\label\{.*\}`).FindAllString(tex, -1)
	if slices.Sort(labels); len(slices.Compact(labels)) != strings.Count(tex, `\begin{table`) {
		t.Errorf("the labels are %q", labels)
	}
}
