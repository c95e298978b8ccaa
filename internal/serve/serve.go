// Package serve lends this binary's tasks and trained controllers to the Python module, which starts
// `ctlbench serve` as its child. Messages are framed as in docs/protocol.md, but every request has
// a reply, and one that fails ends nothing. The requests are private to the module and this package.
package serve

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/pipe"
	"github.com/ctlbench/ctlbench/settings"
)

// The requests that the pipe protocol has no name for.
const (
	listTasks      pipe.Kind = 'L'
	loadController pipe.Kind = 'C'
	changeSettings pipe.Kind = 'S'
	setCost        pipe.Kind = 'K'
	drawGoals      pipe.Kind = 'g'
)

// revision rises with any change to the requests, so that a module never misreads another release's binary.
const revision = 2

// handler appends the reply to a request.
type handler func(reply, payload []byte) ([]byte, error)

// Run answers requests until they end.
func Run(requests io.Reader, replies io.Writer) error {
	var t tasks
	defer t.close()
	var c loaded
	defer c.close()
	handlers := [256]handler{
		listTasks: list,
		pipe.New:  withJSON(t.open), pipe.Reset: withJSON(t.reset), pipe.Step: t.step, pipe.Render: t.render, drawGoals: t.goals,
		loadController: withJSON(c.load), changeSettings: withJSON(c.change), pipe.Freeze: withJSON(c.restart), pipe.FrozenAct: c.act, pipe.SetGoal: c.setGoal, setCost: c.setCost,
	}
	in := bufio.NewReaderSize(requests, 1<<16)
	message := fmt.Appendf(nil, "ctlbench-serve %d\n", revision)
	empty := pipe.AppendMessage(nil, pipe.Done, nil)
	header := slices.Clone(empty)
	var payload []byte
	for {
		if _, err := replies.Write(message); err != nil {
			return err
		}
		if _, err := io.ReadFull(in, header); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		handle, length := handlers[header[0]], binary.LittleEndian.Uint32(header[1:])
		if handle == nil || length > pipe.MaxPayload {
			return errors.New("serve takes its requests from the Python module: see docs/python-library.md")
		}
		payload = slices.Grow(payload[:0], int(length))[:length]
		_, err := io.ReadFull(in, payload)
		if err != nil {
			return err
		}
		// The reply is built behind its header, so that a large one is never copied.
		if message, err = handle(append(message[:0], empty...), payload); err != nil {
			message = pipe.AppendMessage(nil, pipe.Failed, []byte(err.Error()))
		}
		binary.LittleEndian.PutUint32(message[1:], uint32(len(message)-len(header)))
	}
}

func withJSON[Request any](handle func(reply []byte, request Request) ([]byte, error)) handler {
	return func(reply, payload []byte) ([]byte, error) {
		var request Request
		if err := json.Unmarshal(payload, &request); err != nil {
			return nil, err
		}
		return handle(reply, request)
	}
}

func appendJSON(to []byte, value any) ([]byte, error) {
	text, err := json.Marshal(value)
	return append(to, text...), err
}

func list(reply, _ []byte) ([]byte, error) {
	var names []string
	for _, task := range gym.All() {
		names = append(names, task.Name)
	}
	return appendJSON(reply, names)
}

func with(list settings.List, values map[string]any) (_ settings.List, err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if list, err = list.With(key, values[key]); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// readFloats fills a vector from a payload of just its size, whose numbers are not NaN.
func readFloats(vector []float32, payload []byte, what string) error {
	if len(payload) != 4*len(vector) {
		return fmt.Errorf("the %s has %d numbers in place of %d", what, len(payload)/4, len(vector))
	}
	pipe.ReadFloats(payload, vector)
	for _, value := range vector {
		if value != value {
			return fmt.Errorf("the %s has a NaN", what)
		}
	}
	return nil
}
