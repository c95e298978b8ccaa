package study

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/code"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Plan is a resolved study: everything in it has been looked up and tried.
type Plan struct {
	Study record.Study
	Jobs  []*Job
	// Refused are the jobs whose agent cannot play their task, in an experiment that allows that. They are not among Jobs.
	Refused []*Job
	// Teraflops is the most arithmetic that the study expects of any run, or 0.
	Teraflops float64
	// Requests are those of the whole study, also in the plan of one shard.
	Requests []record.Request
}

// Job is the runs that a plan wants of one entry. No seed is in two requests.
type Job struct {
	*experiment.Setup
	Requests []record.Request
	// Parts are the agents and the task whose code makes its runs.
	Parts []code.Part
	// Teraflops is the arithmetic expected of each run, or 0.
	Teraflops float64
	// Checked says that this command has made its spot check of the saved runs already.
	Checked bool
}

// try makes every agent on its tasks, and fills in the requests. An arm must be able to play at least one task.
func (p *Plan) try() error {
	var playable []*Job
	refusals := map[*Job]error{}
	for _, job := range p.Jobs {
		job.Pictured = &job.Requests[0].Seeds[0]
		err := job.Try(*job.Pictured)
		switch _, refuses := errors.AsType[experiment.Refusal](err); {
		case err == nil:
			playable, p.Requests = append(playable, job), append(p.Requests, job.Requests...)
		case refuses && job.Definition.Refusable:
			p.Refused, refusals[job] = append(p.Refused, job), err
			p.Requests = append(p.Requests, record.Request{Arm: job.Arm, Env: job.Env, Refusal: err.Error()})
		default:
			return fmt.Errorf("%s: %w", job.Name(), err)
		}
	}
	for _, job := range p.Refused {
		if !slices.ContainsFunc(playable, func(other *Job) bool { return other.Arm == job.Arm }) {
			return fmt.Errorf("%s: %w", job.Name(), refusals[job])
		}
	}
	p.Jobs = playable
	return nil
}

// Runs returns the number of runs in the plan's jobs.
func (p *Plan) Runs() (count int) {
	for _, job := range p.Jobs {
		count += job.Runs()
	}
	return count
}

// Runs returns the number of runs that the job wants.
func (j *Job) Runs() (count int) {
	for _, request := range j.Requests {
		count += len(request.Seeds)
	}
	return count
}

// With returns the job with other requests.
func (j *Job) With(requests ...record.Request) *Job {
	job := *j
	job.Requests = requests
	return &job
}

// Shard returns part index, from 1, of count. Runs are dealt out in turn, so that each part gets its share of every arm.
func (p *Plan) Shard(index, count int) *Plan {
	shard, dealt := &Plan{Study: p.Study, Refused: p.Refused, Teraflops: p.Teraflops, Requests: p.Requests}, 0
	for _, job := range p.Jobs {
		part := job.With()
		for _, request := range job.Requests {
			request.Seeds = slices.DeleteFunc(slices.Clone(request.Seeds), func(uint64) bool {
				dealt++
				return (dealt-1)%count != index-1
			})
			if len(request.Seeds) > 0 {
				part.Requests = append(part.Requests, request)
			}
		}
		if len(part.Requests) > 0 {
			shard.Jobs = append(shard.Jobs, part)
		}
	}
	return shard
}

// want adds a request for the seeds that the job does not have yet, and returns how many those are.
func (j *Job) want(seeds record.Seeds, budget record.Budget) int {
	for _, earlier := range j.Requests {
		seeds = slices.DeleteFunc(slices.Clone(seeds), func(seed uint64) bool {
			_, taken := slices.BinarySearch(earlier.Seeds, seed)
			return taken
		})
	}
	if len(seeds) > 0 {
		j.Requests = append(j.Requests, record.Request{Arm: j.Arm, Env: j.Env, Seeds: seeds, Budget: budget})
	}
	return len(seeds)
}
