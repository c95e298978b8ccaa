package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
)

// series returns runs of one episode, whose length is the seed plus extra.
func series(arm string, extra int32, seeds ...uint64) record.Series {
	s := record.Series{Arm: arm, Env: "task", Spec: gym.Spec{Success: gym.Survive()}}
	for _, seed := range seeds {
		steps := int32(seed) + extra
		s.Runs = append(s.Runs, record.Run{Seed: seed, Status: record.Complete, Budget: 1,
			Episodes: record.Episodes{{Return: float64(steps) + 0.5, Steps: steps, End: gym.Truncated}}})
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func folderOf(t *testing.T, all ...record.Series) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a [folder]")
	folder := must(Create(dir, record.Study{}))
	if err := errors.Join(folder.Add(all...), folder.Close()); err != nil {
		t.Fatal(err)
	}
	must(Export(dir))
	return dir
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestRowsAreSortedAndLabelsStayText(t *testing.T) {
	dir := folderOf(t, series(`b,"c"`, 1, 10, 9), series("=1+1", 1, 0))
	want := "arm,env,seed,episode,steps,return,end\n'=1+1,task,0,1,1,1.5,truncated\n" +
		`"b,""c""",task,9,1,10,10.5,truncated` + "\n" + `"b,""c""",task,10,1,11,11.5,truncated` + "\n"
	if got := string(must(os.ReadFile(filepath.Join(dir, "episodes.csv")))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDamageCostsAtMostOneRun(t *testing.T) {
	dir := folderOf(t, series("a", 1, 0, 1, 2))
	log := glob(dir, "records/*/*"+logExtension)[0]
	intact, want := must(os.ReadFile(log)), series("a", 1, 0, 1, 2)
	for at := 0; at < len(intact)-1; at += 7 {
		if intact[at] == '\n' {
			continue // that joins two lines
		}
		altered := bytes.Clone(intact)
		altered[at] ^= 4
		write(t, log, altered)
		results := must(Load(dir))
		if len(results.Warnings) == 0 || len(results.Series[0].Runs) < 2 {
			t.Fatalf("byte %d: %d runs and the warnings %q", at, len(results.Series[0].Runs), results.Warnings)
		}
		for _, run := range results.Series[0].Runs {
			if !run.Agrees(want.Seed(run.Seed)) {
				t.Fatalf("byte %d: seed %d was misread", at, run.Seed)
			}
		}
	}
	write(t, log, intact[:len(intact)-5])
	if got := must(Load(dir)).Series[0].Seeds().String(); got != "0-1" {
		t.Errorf("a cut log has the seeds %s", got)
	}
}

func TestOtherPeoplesFilesAreNeverOverwritten(t *testing.T) {
	for name, refused := range map[string]bool{"runs.csv": true, "manifest.json": true, "report.html": true, "summary.csv": true, "notes.txt": false} {
		path := filepath.Join(t.TempDir(), name)
		write(t, path, []byte("{}"))
		folder, err := Create(filepath.Dir(path), record.Study{})
		if err == nil {
			must(Export(folder.Dir))
			folder.Close()
		}
		if (err != nil) != refused || string(must(os.ReadFile(path))) != "{}" {
			t.Errorf("%s: got %v, or the file changed", name, err)
		}
	}
}

func TestAFolderWithoutItsRecordsTakesNoRuns(t *testing.T) {
	dir := folderOf(t, series("a", 1, 0))
	if err := os.RemoveAll(filepath.Join(dir, recordsDir)); err != nil {
		t.Fatal(err)
	}
	_, createErr := Create(dir, record.Study{})
	if _, exportErr := Export(dir); !errors.Is(createErr, ErrNoRecords) || !errors.Is(exportErr, ErrNoRecords) {
		t.Errorf("got %v and %v", createErr, exportErr)
	}
}

func TestManifestFaults(t *testing.T) {
	dir := folderOf(t, series("a", 1, 0))
	path := filepath.Join(dir, ManifestFile)
	for content, want := range map[string]string{`{"ctlbench_format": 99, "study": 7}`: "use a newer ctlbench", `{"ctlbench_form`: "delete it"} {
		write(t, path, []byte(content))
		if _, err := Export(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", content, err)
		}
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if must(Export(dir)); len(must(ReadManifest(dir)).Entries) != 1 {
		t.Error("the manifest was not rebuilt")
	}
}

func TestADamagedManifestWithoutRecordsIsNotCalledForeign(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ManifestFile), []byte(`{"ctlbench_format": 1, <<<<<<< HEAD`))
	if _, err := ReadManifest(dir); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestMergeRefusesConflictsAndWritesNothing(t *testing.T) {
	newer := series("a", 1, 5)
	newer.Agent.Version = 2
	for want, other := range map[string]record.Series{"two different results for seed 1": series("a", 2, 1), "agent version": newer} {
		out := t.TempDir()
		_, err := Merge(out, []string{folderOf(t, series("a", 1, 0, 1)), folderOf(t, other)})
		if err == nil || !strings.Contains(err.Error(), want) || hasLogs(out) {
			t.Errorf("got %v, want %s and no runs", err, want)
		}
	}
}

func TestARetryOutranksItsFailureInEitherOrder(t *testing.T) {
	failed := series("a", 1, 0)
	failed.Runs[0].Status = record.Failed
	good, bad := folderOf(t, series("a", 1, 0)), folderOf(t, failed)
	for _, sources := range [][]string{{good, bad}, {bad, good}} {
		out := t.TempDir()
		if must(Merge(out, sources)); must(Load(out)).Series[0].Runs[0].Status != record.Complete {
			t.Errorf("the failure stands after merging %v", sources)
		}
	}
}

func TestALogOfANewerFormatIsRefused(t *testing.T) {
	dir, header := folderOf(t, series("a", 1, 0)), []byte(`{"format":99,"entry":"of another shape"}`)
	write(t, glob(dir, "records/*/*"+logExtension)[0], fmt.Appendf(nil, "%s %s\n", checksum(header), header))
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), "use a newer ctlbench") {
		t.Errorf("got %v", err)
	}
}

func TestAnOldFolderKeepsItsFormatUntilRunsAreAdded(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	arms := len(must(Export(dir)).Series)
	if format := must(ReadManifest(dir)).Format; format != 1 {
		t.Errorf("writing the tables gave it format %d", format)
	}
	must(Merge(dir, []string{folderOf(t, series("a", 1, 0))}))
	if now, format := len(must(Export(dir)).Series), must(ReadManifest(dir)).Format; now != arms+1 || format != Format {
		t.Errorf("after a merge it has %d arms and format %d, want %d and %d", now, format, arms+1, Format)
	}
}
