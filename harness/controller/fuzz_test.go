package controller_test

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness"
	"github.com/ctlbench/ctlbench/harness/controller"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
)

// FuzzSavedSettings gives a model's weights other settings and spaces, and wants an error or a controller that acts.
func FuzzSavedSettings(f *testing.F) {
	dir := f.TempDir()
	if harness.Execute(append(strings.Fields("run --agent lqr --seeds 0 --episodes 2 --save-models --no-report --out"), dir), io.Discard, io.Discard) != 0 {
		f.FailNow()
	}
	path := must(weights.Find(dir, "", "", nil))
	arrays, _, err := weights.Read(path)
	saved := string(must(json.Marshal(must(weights.SavedBy(path), err))))
	for _, change := range [][2]string{
		{"", ""}, {`"n":2`, `"n":2000000000000`}, {`"lqr"`, `"dqn"`}, {`"lqr"`, `"exec:false"`},
		{`"state_cost":1`, `"state_cost":null`}, {`"goal":[0,0,0,0]`, `"goal":[0]`}, {`"kind":"box"`, `"kind":"image","shape":[99999,99999,99999]`},
	} {
		f.Add(strings.Replace(saved, change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var entry record.Entry
		path := filepath.Join(t.TempDir(), "model")
		if json.Unmarshal([]byte(text), &entry) != nil || weights.Write(path, arrays, &entry) != nil {
			t.Skip()
		}
		c, err := controller.Load(path)
		if err == nil {
			defer c.Close()
			_, err = c.Act(make([]float32, 4))
		}
		if err != nil && text == saved {
			t.Error(err)
		}
	})
}
