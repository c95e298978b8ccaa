package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"

	"github.com/ctlbench/ctlbench"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/sheet"
	"github.com/ctlbench/ctlbench/harness/record"
)

// PublishedSuite returns the arms and the requests of results/suite, which the binary carries. Callers share them, and change nothing.
var PublishedSuite = sync.OnceValues(func() ([]*metric.Arm, []record.Request) {
	const dir = "results/suite/"
	var manifest Manifest
	text, manifestErr := ctlbench.Suite.ReadFile(dir + ManifestFile)
	runs, runsErr := ctlbench.Suite.ReadFile(dir + RunsFile)
	decodeErr := json.Unmarshal(text, &manifest)
	arms, err := readRuns(dir+RunsFile, &manifest, func(columns []sheet.Column, each func(*sheet.Sheet)) error {
		return sheet.ReadFrom(dir+RunsFile, bytes.NewReader(runs), columns, each)
	})
	if err := errors.Join(manifestErr, runsErr, decodeErr, err); err != nil {
		panic("this binary was built from damaged results: " + err.Error())
	}
	return arms, manifest.Requests
})
