package serve

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	"github.com/ctlbench/ctlbench/internal/pipe"
)

// The module's own tests, in ../../python, cover each request. These need no Python.

func TestARefusalEndsNothing(t *testing.T) {
	var requests []byte
	var replies bytes.Buffer
	steps := []struct {
		kind    pipe.Kind
		payload string
		want    pipe.Kind
		size    int // of a reply that is done, if it is fixed
	}{
		{pipe.New, `{"task": "CartPole-v1", "copies": 2, "autoreset": true, "settings": {"step_limit": 1}}`, pipe.Done, 0},
		{pipe.Step, string(pipe.AppendFloats(nil, []float32{0, 1})), pipe.Failed, 0},
		{pipe.Reset, `{"seeds": [1, null]}`, pipe.Done, 2 * 16},
		{pipe.Step, string(pipe.AppendFloats(nil, []float32{0, 2})), pipe.Failed, 0},
		{pipe.Step, string(pipe.AppendFloats(nil, []float32{0, 1})), pipe.Done, 2 * (8 + 16 + 3)},
	}
	for _, step := range steps {
		requests = pipe.AppendMessage(requests, step.kind, []byte(step.payload))
	}
	if err := Run(bytes.NewReader(requests), &replies); err != nil {
		t.Fatal(err)
	}
	if greeting, _ := replies.ReadString('\n'); !strings.HasPrefix(greeting, "ctlbench-serve") {
		t.Fatalf("the greeting is %q", greeting)
	}
	var reply []byte
	for _, step := range steps {
		header := replies.Next(5)
		reply = replies.Next(int(binary.LittleEndian.Uint32(header[1:])))
		if pipe.Kind(header[0]) != step.want || step.size > 0 && len(reply) != step.size {
			t.Errorf("%c %q gives %x %q", step.kind, step.payload, header, reply)
		}
	}
	if !bytes.HasSuffix(reply, []byte{0, 0, 1, 1, 1, 1}) {
		t.Errorf("both copies should be truncated, with success: %v", reply)
	}
}

func BenchmarkVectorStep(b *testing.B) {
	const copies = 1024
	var t tasks
	_, err := t.open(nil, taskRequest{Task: "CartPole-v1", Copies: copies, Autoreset: true})
	if err != nil {
		b.Fatal(err)
	}
	reply, err := t.reset(nil, resetRequest{Seeds: make([]*uint64, copies)})
	random, actions := exact.NewRand(0), make([][]byte, 100)
	for i := range actions {
		for range copies {
			actions[i] = pipe.AppendFloats(actions[i], []float32{float32(random.IntN(2))})
		}
	}
	for i := 0; b.Loop() && err == nil; i++ {
		reply, err = t.step(reply[:0], actions[i%len(actions)])
	}
	if err != nil {
		b.Fatal(err)
	}
}
