// Package pipetest is the child's side of the protocol, so that a test binary can be its own child.
package pipetest

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/pipe"
	"github.com/ctlbench/ctlbench/settings"
)

const childArgument = "as-child"

// Command returns the command that runs this binary as a child with the arguments.
func Command(arguments ...string) string {
	return shellquote.Join(append([]string{os.Args[0], childArgument}, arguments...)...)
}

// Main is for TestMain. In a child it calls serve with the arguments of Command, and exits.
func Main(serve func(arguments []string)) {
	if len(os.Args) > 1 && os.Args[1] == childArgument {
		serve(os.Args[2:])
		os.Exit(0)
	}
}

// Handler answers a request. A nil reply with no error sends nothing.
type Handler func(kind pipe.Kind, payload []byte) (reply []byte, err error)

// Serve greets, and answers requests until its input ends.
func Serve(description pipe.Description, handle Handler) {
	os.Stdout.Write(pipe.AppendMessage([]byte(pipe.Greeting), pipe.Done, must(json.Marshal(description))))
	in, header := bufio.NewReader(os.Stdin), make([]byte, 5)
	for {
		if _, err := io.ReadFull(in, header); err != nil {
			return
		}
		payload := make([]byte, binary.LittleEndian.Uint32(header[1:]))
		must(io.ReadFull(in, payload))
		switch reply, err := handle(pipe.Kind(header[0]), payload); {
		case errors.Is(err, errors.ErrUnsupported):
			os.Stdout.Write(pipe.AppendMessage(nil, pipe.Unsupported, nil))
		case err != nil:
			os.Stdout.Write(pipe.AppendMessage(nil, pipe.Failed, []byte(err.Error())))
			return
		case reply != nil:
			os.Stdout.Write(pipe.AppendMessage(nil, pipe.Done, reply))
		}
	}
}

type newRequest struct {
	Spec     gym.Spec
	Settings map[string]any
	Seed     uint64
}

func (r *newRequest) apply(list settings.List) settings.List {
	for key, value := range r.Settings {
		list = must(list.With(key, value))
	}
	return list
}

func declare(list settings.List) (declared []pipe.Setting) {
	for _, f := range list {
		name, isList := strings.CutPrefix(strings.TrimSuffix(fmt.Sprintf("%T", f.Value), "64"), "[]")
		if isList {
			name += "s"
		}
		declared = append(declared, pipe.Setting{Key: f.Key, Type: name, Default: f.Value, Doc: f.Doc, Min: f.Min, Max: f.Max, Above: f.Above, Choices: f.Choices})
	}
	return declared
}

// ServeAgent serves a Go agent, with its defaults for the task.
func ServeAgent(factory agents.Factory, task gym.Spec) {
	var request newRequest
	var agent, frozen agents.Agent
	description := pipe.Description{Role: "agent", Version: factory.Version, Given: string(factory.Given), Study: factory.Study, Settings: declare(factory.Defaults(task))}
	Serve(description, func(kind pipe.Kind, payload []byte) (_ []byte, err error) {
		policy, size := agent, request.Spec.Observation.Size()
		if kind == pipe.FrozenAct || kind == pipe.FrozenObserve {
			policy = frozen
		}
		t := agents.Transition{Obs: make([]float32, size), Next: make([]float32, size), Action: make([]float32, request.Spec.Action.Size())}
		switch kind {
		case pipe.New:
			if err = json.Unmarshal(payload, &request); err == nil {
				agent, err = factory.New(request.Spec, request.apply(factory.Defaults(task)), request.Seed)
			}
		case pipe.Act, pipe.FrozenAct:
			pipe.ReadFloats(payload, t.Obs)
			err = policy.Act(t.Action, t.Obs)
			return pipe.AppendFloats(nil, t.Action), err
		case pipe.Observe, pipe.FrozenObserve:
			end, reward, rest := pipe.ReadOutcome(payload)
			t.End, t.Reward = gym.End(end), reward
			pipe.ReadFloats(rest, t.Obs, t.Action, t.Next)
			if err = policy.Observe(t); t.End == gym.Running {
				return nil, err
			}
		case pipe.Freeze:
			frozen, err = agent.(agents.Freezer).Freeze(binary.LittleEndian.Uint64(payload))
		case pipe.SetGoal:
			pipe.ReadFloats(payload, t.Obs)
			err = frozen.(agents.GoalFollower).SetGoal(t.Obs)
		case pipe.SetCost:
			var cost struct{ Cost string }
			follower, is := frozen.(agents.CostFollower)
			if err = errors.ErrUnsupported; is {
				err = json.Unmarshal(payload, &cost)
			}
			if err == nil {
				err = follower.SetCost(cost.Cost)
			}
		default:
			return snapshots(agent, kind, payload)
		}
		return []byte{}, err
	})
}

// ServeTask serves a Go task.
func ServeTask(factory gym.Factory) {
	var env gym.Env
	var obs []float32
	Serve(pipe.Description{Role: "task", Version: factory.Version, Settings: declare(factory.Defaults)}, func(kind pipe.Kind, payload []byte) ([]byte, error) {
		switch kind {
		case pipe.New:
			var request newRequest
			if err := json.Unmarshal(payload, &request); err != nil {
				return nil, err
			}
			env = must(factory.New(request.apply(factory.Defaults)))
			spec := env.Spec()
			obs = make([]float32, spec.Observation.Size())
			return json.Marshal(spec)
		case pipe.Seed:
			env.Seed(binary.LittleEndian.Uint64(payload))
			return nil, nil
		case pipe.Reset:
			err := env.Reset(obs)
			return pipe.AppendFloats(nil, obs), err
		case pipe.Step:
			action := make([]float32, len(payload)/4)
			pipe.ReadFloats(payload, action)
			reward, end, err := env.Step(obs, action)
			return pipe.AppendFloats(pipe.AppendOutcome(nil, byte(end), reward), obs), err
		}
		return snapshots(env, kind, payload)
	})
}

func snapshots(served any, kind pipe.Kind, payload []byte) ([]byte, error) {
	switch snapshotter, can := served.(gym.Snapshotter); {
	case can && kind == pipe.Snapshot:
		snapshot, err := snapshotter.Snapshot()
		return append([]byte{}, snapshot...), err
	case can && kind == pipe.Restore:
		return []byte{}, snapshotter.Restore(payload)
	}
	return nil, errors.ErrUnsupported
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
