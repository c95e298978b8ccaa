package importer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/ctlbench/ctlbench/harness/record"
)

// evaluations is what Stable-Baselines3's EvalCallback saves.
type evaluations struct {
	path     string
	schedule record.Evaluate
	// rows holds the episodes of one evaluation after another.
	rows   []row
	judged bool
}

func readEvaluations(path string) (*evaluations, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole .npz file: %w", path, err)
	}
	defer archive.Close()
	var steps, returns, lengths, successes []float64
	for _, array := range []struct {
		name string
		into *[]float64
	}{{"timesteps", &steps}, {"results", &returns}, {"ep_lengths", &lengths}, {"successes", &successes}} {
		*array.into, err = readArray(&archive.Reader, array.name)
		if err != nil && (array.into != &successes || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("%s is not as EvalCallback saves it: %s: %w", path, array.name, err)
		}
	}
	if len(steps) == 0 || len(returns) == 0 || len(returns)%len(steps) != 0 || len(lengths) != len(returns) {
		return nil, fmt.Errorf("%s needs one row of results and of ep_lengths for each of its timesteps", path)
	}
	for i, step := range steps {
		if !isCount(steps[0], 1<<53) || step != float64(i+1)*steps[0] {
			return nil, fmt.Errorf("%s: evaluation %d is at step %.0f, but they must come at equal intervals from the start of training", path, i+1, step)
		}
	}
	e := &evaluations{path: path, schedule: record.Evaluate{EverySteps: int(steps[0]), Episodes: len(returns) / len(steps)}, judged: len(successes) == len(returns)}
	for i, value := range returns {
		if math.IsNaN(value) || math.IsInf(value, 0) || !isCount(lengths[i], math.MaxInt32) {
			return nil, fmt.Errorf("%s: evaluation %d has a return of %v in %v steps", path, i/e.schedule.Episodes+1, value, lengths[i])
		}
		e.rows = append(e.rows, row{Return: value, Steps: int32(lengths[i]), Judged: e.judged && successes[i] != 0})
	}
	return e, nil
}

func isCount(x, most float64) bool { return x >= 1 && x <= most && x == math.Trunc(x) }

func readArray(archive *zip.Reader, name string) (values []float64, err error) {
	defer func() {
		// The library panics on some damaged headers.
		if recover() != nil {
			err = errors.New("its header is damaged")
		}
	}()
	if info, err := fs.Stat(archive, name+".npy"); err == nil && info.Size() > 8*MaxEpisodes {
		return nil, fmt.Errorf("it is past the limit of %d episodes", MaxEpisodes)
	}
	data, err := fs.ReadFile(archive, name+".npy")
	if err != nil {
		return nil, err
	}
	body := bytes.NewReader(data)
	array, err := npy.NewReader(body)
	if err != nil {
		return nil, err
	}
	switch kind := array.Header.Descr.Type; {
	case array.Header.Descr.Fortran:
		return nil, errors.New("it is in Fortran order")
	case strings.Contains(kind, "f8"):
		return readAs[float64](array, body.Len()/8)
	case strings.Contains(kind, "f4"):
		return readAs[float32](array, body.Len()/4)
	case strings.Contains(kind, "i8"):
		return readAs[int64](array, body.Len()/8)
	case strings.Contains(kind, "i4"):
		return readAs[int32](array, body.Len()/4)
	case strings.Contains(kind, "b1"):
		array.Header.Descr.Type = strings.Replace(kind, "b1", "u1", 1)
		return readAs[uint8](array, body.Len())
	default:
		return nil, fmt.Errorf("its type is %s, and not a table of numbers", kind)
	}
}

// readAs checks the shape against the numbers that are there, since the library fills a short array with zeros.
func readAs[T float64 | float32 | int64 | int32 | uint8](array *npy.Reader, present int) (values []float64, err error) {
	size := 1.0
	for _, n := range array.Header.Descr.Shape {
		size *= float64(n)
	}
	if size != float64(present) {
		return nil, io.ErrUnexpectedEOF
	}
	var numbers []T
	err = array.Read(&numbers)
	for _, number := range numbers {
		values = append(values, float64(number))
	}
	return values, err
}

// addEvaluations gives each file of evaluations to the run whose log lies nearest to it. Without logs, each is a run.
func addEvaluations(runs []*part, all []*evaluations, env string) ([]*part, error) {
	if len(runs) == 0 {
		for _, e := range all {
			if env == "" {
				return nil, fmt.Errorf("%s: the task is not named: give it with --env", e.path)
			}
			p := &part{env: env, counter: lengthColumn, path: e.path, evaluations: e}
			p.has[successColumn], runs = e.judged, append(runs, p)
		}
		return runs, nil
	}
	for _, e := range all {
		var nearest []*part
		for folder, below := folderOf(e.path), ""; nearest == nil && folder != below; folder, below = filepath.Dir(folder), folder {
			for _, p := range runs {
				if path, err := filepath.Rel(folder, folderOf(p.path)); err == nil && filepath.IsLocal(path) {
					nearest = append(nearest, p)
				}
			}
		}
		if len(nearest) != 1 || nearest[0].evaluations != nil {
			return nil, fmt.Errorf("nothing says which run %s belongs to: keep each run's log and evaluations in a folder of their own", e.path)
		}
		nearest[0].evaluations = e
	}
	return runs, nil
}

// of returns the evaluations of a run, each after the training episodes that had ended by its step.
func (e *evaluations) of(training record.Episodes, t *task) (all []record.Evaluation, err error) {
	after, steps := 0, 0
	for rows := range slices.Chunk(e.rows, e.schedule.Episodes) {
		for ; after < len(training) && steps+int(training[after].Steps) <= (len(all)+1)*e.schedule.EverySteps; after++ {
			steps += int(training[after].Steps)
		}
		evaluation := record.Evaluation{After: after, Episodes: make(record.Episodes, len(rows))}
		for i, r := range rows {
			if evaluation.Episodes[i], err = t.episode(r); err != nil {
				return nil, fmt.Errorf("%s: evaluation %d: %w", e.path, len(all)+1, err)
			}
		}
		all = append(all, evaluation)
	}
	return all, nil
}
