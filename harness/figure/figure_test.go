package figure

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

// drawn returns the figures by kind.
func drawn(series ...record.Series) (kinds []string, byKind map[string]*Figure) {
	return drawnFrom(synthetic.Results(series...))
}

func allOf(results *record.Results) []*Figure { return All(results, summary.New(results)) }

func drawnFrom(results *record.Results) (kinds []string, byKind map[string]*Figure) {
	byKind = map[string]*Figure{}
	for _, f := range allOf(results) {
		kinds, byKind[f.Data.Name] = append(kinds, f.Data.Name), f
	}
	return kinds, byKind
}

// column returns one column of a figure's CSV.
func column(t *testing.T, f *Figure, key string) (values []string) {
	t.Helper()
	var data bytes.Buffer
	if err := table.Write(&data, table.CSV, f.Data); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&data).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		values = append(values, row[slices.Index(rows[0], key)])
	}
	return values
}

// texts checks that the SVG is well formed, and returns what it says.
func texts(t *testing.T, f *Figure) (all []string) {
	t.Helper()
	var svg bytes.Buffer
	if err := f.WriteSVG(&svg); err != nil || strings.Contains(svg.String(), "NaN,") || strings.Contains(svg.String(), "Inf,") {
		t.Fatalf("%s: %v\n%s", f.Name, err, &svg)
	}
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatalf("%s: %v", f.Name, err)
		}
		if text, is := token.(xml.CharData); is {
			all = append(all, string(text))
		}
	}
}

func follower(label string) record.Series {
	s := synthetic.WithTransfer(synthetic.Series(label, 2, 10, 20), func(float64) (int, float64) { return 700, 0.25 })
	maps.Copy(s.Runs[0].Arrays, map[string]record.Array{
		record.ActualArray: {Shape: []int{3, 1}, Data: record.Floats{0, 1, 2}},
		record.FutureArray: {Shape: []int{1, 2, 1}, Data: record.Floats{1.5, float32(math.NaN())}},
		record.AtArray:     {Shape: []int{1, 2}, Data: record.Floats{1, 2}},
		record.CostArray:   {Shape: []int{2, 2}, Data: record.Floats{1, 2, 3, float32(math.Inf(1))}},
		record.ReachArray:  {Shape: []int{1}, Data: record.Floats{1}},
		record.PathArray:   {Shape: []int{2, 2}, Data: record.Floats{0, 0, 3, -1}},
	})
	s.Evaluate = &record.Evaluate{Every: 10}
	s.Runs[0].Evaluations = []record.Evaluation{{After: 10, Episodes: s.Runs[0].Episodes}}
	return s
}

func sweep(values ...string) []record.Series {
	base := map[string]string{"size": "8"}
	all := []record.Series{synthetic.Varied(synthetic.Series("a", 3, 10, 20), base, "", "")}
	for _, value := range values {
		all = append(all, synthetic.Varied(synthetic.Series("a", 3, 15, 20), base, "size", value))
	}
	return all
}

func TestFiguresFollowFromTheRecords(t *testing.T) {
	failed := synthetic.Series("a", 2, 1, 0)
	failed.Runs[0].Status, failed.Runs[1].Status = record.Failed, record.Failed
	failed.Runs[0].Budget, failed.Runs[1].Budget = 5, 5
	damaged := follower("a")
	damaged.Runs[0].Arrays = map[string]record.Array{record.FutureArray: {Shape: []int{9, 9, 9}, Data: record.Floats{1}}}
	for want, series := range map[string][]record.Series{
		"":                       {synthetic.Series("a", 0, 1, 1)},
		"first-success":          {failed},
		"first-success training": {synthetic.Series("a", 1, 5, 1)},
		"sensitivity arms":       sweep(strings.Split("a b c d e f g h i j k l m", " ")...),
		"transfer trajectories first-success training evaluation":                                {damaged},
		"transfer-arms transfer trajectories imagination first-success training evaluation arms": {follower("a"), follower("b")},
	} {
		kinds, byKind := drawn(series...)
		if got := strings.Join(slices.Compact(kinds), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		for _, f := range byKind {
			if !slices.Contains(texts(t, f), f.Title) || len(f.Data.Rows) == 0 || f.Caption == "" {
				t.Errorf("%s lacks its title, data or caption", f.Name)
			}
		}
	}
}

func TestFailedAndStoppedRunsInCurves(t *testing.T) {
	s := synthetic.Series("a", 2, -5, 4)
	s.Runs[1].Status, s.Runs[1].Episodes = record.Failed, s.Runs[1].Episodes[:2]
	_, f := drawn(s)
	if got := column(t, f["training"], "mean_return")[:4]; !slices.Equal(got, []string{"500", "500", "250", "250"}) {
		t.Errorf("a failed run leaves the mean: %v", got)
	}
	if got := column(t, f["first-success"], "share_succeeded"); got[len(got)-1] != "0.5" {
		t.Errorf("a failed run succeeds: %v", got)
	}
	s.Runs[1].Status = record.Stopped
	_, f = drawn(s)
	if got := column(t, f["training"], "n")[:4]; !slices.Equal(got, []string{"2", "2", "1", "1"}) || !strings.Contains(f["training"].Caption, "stopped") {
		t.Errorf("with a stopped run, n is %v and the caption %q", got, f["training"].Caption)
	}
}

func TestCellsHeldLessThanAPeriodAreBlank(t *testing.T) {
	_, f := drawn(follower("a"))
	if got := column(t, f["transfer"], "tracking_error")[:5]; !slices.Equal(got, []string{"0.25", "0.25", "0.25", "", ""}) {
		t.Errorf("tracking errors: %q", got)
	}
	if got := len(slices.DeleteFunc(texts(t, f["transfer"]), func(text string) bool { return text != "0.25" })); got != 15+2 {
		t.Errorf("%d labels say 0.25, want 15 cells and 2 ticks", got)
	}
}

func TestSweptValuesAreInOrderOfSize(t *testing.T) {
	_, f := drawn(sweep("100", "16", "2")...)
	if got := column(t, f["sensitivity"], "value"); !slices.Equal(got, []string{"2", "8", "16", "100"}) {
		t.Errorf("values: %v", got)
	}
}

func TestArmsAreRankedUnlessNumbered(t *testing.T) {
	for prefix, want := range map[string]string{"": "1", "arm": "arm6"} {
		var all []record.Series
		for i := 1; i <= 6; i++ {
			all = append(all, synthetic.WithTransfer(synthetic.Series(fmt.Sprint(prefix, i), 1, 5, 9), func(float64) (int, float64) { return 10 * i, 1 }))
		}
		if _, f := drawn(all...); column(t, f["transfer-arms"], "arm")[0] != want {
			t.Errorf("the rows are %q", column(t, f["transfer-arms"], "arm"))
		}
	}
}

func TestUsersTextStaysTextInEveryFormat(t *testing.T) {
	_, byKind := drawn(follower("<text >50%_$x\x00"), follower("=1+1 日本"), follower(strings.Repeat("long ", 500)))
	if !slices.Contains(texts(t, byKind["training"]), "<text >50%_$x  (n = 2)") || !slices.Contains(column(t, byKind["arms"], "arm"), "'=1+1 日本") {
		t.Error("a label was altered, or left a formula")
	}
	for _, f := range byKind {
		texts(t, f)
		var picture, document bytes.Buffer
		if err := f.WritePDF(&document); err != nil || !bytes.HasPrefix(document.Bytes(), []byte("%PDF")) {
			t.Errorf("%s as PDF: %v", f.Name, err)
		}
		if err := f.WritePNG(&picture); err != nil {
			t.Fatal(err)
		}
		width, _ := f.Size()
		if decoded, err := png.Decode(&picture); err != nil || decoded.Bounds().Dx() != int(width*150/72) {
			t.Errorf("%s as PNG: %v", f.Name, err)
		}
	}
}
