package table

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/google/go-cmp/cmp"
)

func written(t *testing.T, format Format) string {
	t.Helper()
	sample := Table{Name: "t", Title: "100% & more", Notes: []string{"a_b"}, Columns: []Column{
		{Key: "arm", Title: "arm"}, {Key: "hidden", Kind: Numbers}, {Key: "median", Title: "median", Kind: Quantiles}}}
	sample.Add(Text("<b>50%_$x|"), Number(-1.5), Estimate(stats.Estimate{Value: 37, Low: 34, High: math.Inf(1), Limit: 125}))
	sample.Add(Text("=1+1\x1b\n"), Number(math.NaN()), Text("not measured"))
	var out strings.Builder
	if err := Write(&out, format, sample); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	for format, want := range map[Format][]string{
		Plain:    {"100% & more\narm         median\n<b>50%_$x|  37 [34, >125]\n=1+1        not measured\n  a_b\n"},
		Markdown: {`| &lt;b>50%\_\$x\| | 37 [34, >125] |`, "|---|---|\n", `a\_b`},
		LaTeX:    {`\caption{100\% \& more}`, `\label{tab:100-more}`, `\textless{}b\textgreater{}50\%\_\$x\textbar{} & 37 {[}34, \textgreater{}125] \\`, `a\_b`},
		CSV:      {"table,arm,hidden,median,median_low,median_high,median_limit\nt,<b>50%_$x|,-1.5,37,34,,125\nt,\"'=1+1\x1b\n\",,,,,\n"},
	} {
		for _, part := range want {
			if got := written(t, format); !strings.Contains(got, part) {
				t.Errorf("%s lacks %q:\n%s", format, part, got)
			}
		}
	}
}

func TestJSONHasNumbers(t *testing.T) {
	var tables []struct{ Rows []map[string]any }
	if err := json.Unmarshal([]byte(written(t, JSON)), &tables); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"arm": "<b>50%_$x|", "hidden": -1.5, "median": 37.0, "median_low": 34.0, "median_high": nil, "median_limit": 125.0}
	if diff := cmp.Diff(want, tables[0].Rows[0]); diff != "" {
		t.Error(diff)
	}
}

func TestCellTexts(t *testing.T) {
	for want, cell := range map[string]Cell{
		"40.8 [36.9, 44.7]": Estimate(stats.Estimate{Value: 40.81, Low: 36.9, High: 44.72}),
		"7":                 Estimate(stats.Mean([]float64{7})),
		">125":              Estimate(stats.KaplanMeier([]stats.Time{{At: 125}, {At: 125}}).Median()),
		"0.4% [0.02, 2]":    Percent(stats.Estimate{Value: 0.004, Low: 0.0002, High: 0.02}),
		"100% [69, 100]":    Percent(stats.Share(10, 10)),
		"-":                 Estimate(stats.Unknown(3)),
		"<0.001":            P(1e-9),
		"12346":             Number(12345.6),
	} {
		if cell.Text != want {
			t.Errorf("got %q, want %q", cell.Text, want)
		}
	}
}
