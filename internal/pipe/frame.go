// Package pipe starts a child process and speaks the protocol of docs/protocol.md with it.
package pipe

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// Greeting is the line with which a child starts the protocol.
const Greeting = greetingStart + "1\n"

const greetingStart = "ctlbench-pipe "

// Kind is the first byte of a message.
type Kind byte

// The requests.
const (
	Hash     Kind = 'h'
	ForkPlan Kind = 'z'
	New      Kind = 'n'
	Snapshot Kind = 's'
	Restore  Kind = 'r'

	Act           Kind = 'a'
	Observe       Kind = 'o'
	Freeze        Kind = 'f'
	FrozenAct     Kind = 'A'
	FrozenObserve Kind = 'O'
	SetGoal       Kind = 'G'
	SetCost       Kind = 'C'
	Weights       Kind = 'w'
	LoadWeights   Kind = 'W'

	TrajectoryLength Kind = 'l'
	Trajectory       Kind = 'j'
	Fit              Kind = 'i'
	Predict          Kind = 'p'

	Seed      Kind = 'd'
	Reset     Kind = 'e'
	Step      Kind = 't'
	Render    Kind = 'v'
	Succeeded Kind = 'u'

	SampleStart Kind = 'b'
	SampleStep  Kind = 'm'
	Choose      Kind = 'c'
	DrawGoal    Kind = 'g'
	InGoal      Kind = 'y'
)

// optional lists the requests that a child may lack.
var optional = []Kind{ForkPlan, Snapshot, Restore, Freeze, SetGoal, SetCost, Weights, LoadWeights, Render, TrajectoryLength, Trajectory, Predict}

// The replies. No UTF-8 text starts with one of these bytes, so a stray print is never taken for a reply.
const (
	Done        Kind = 0x80
	Failed      Kind = 0x81
	Unsupported Kind = 0x82
	Changed     Kind = 0x83
)

// MaxPayload is the size limit of any message, and MaxText that of a description or an error.
const (
	MaxPayload = 1 << 30
	MaxText    = 1 << 20
)

const headerSize = 5

// Size bounds the payload of a reply.
type Size struct{ Min, Max int }

// Exactly is the size of a reply whose length is known.
func Exactly(bytes int) Size { return Size{bytes, bytes} }

// AppendMessage appends a header and the payload.
func AppendMessage(to []byte, kind Kind, payload []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(to, byte(kind)), uint32(len(payload))), payload...)
}

// AppendFloats appends each vector.
func AppendFloats(to []byte, vectors ...[]float32) []byte {
	for _, vector := range vectors {
		to = slices.Grow(to, 4*len(vector))
		for _, value := range vector {
			to = binary.LittleEndian.AppendUint32(to, math.Float32bits(value))
		}
	}
	return to
}

// ReadFloats fills each vector from the payload, which must be long enough.
func ReadFloats(payload []byte, vectors ...[]float32) {
	for _, vector := range vectors {
		for i := range vector {
			vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(payload[4*i:]))
		}
		payload = payload[4*len(vector):]
	}
}

// OutcomeSize is the length of a step's end and reward.
const OutcomeSize = 9

// AppendOutcome appends a step's end and reward.
func AppendOutcome(to []byte, end byte, reward float64) []byte {
	return binary.LittleEndian.AppendUint64(append(to, end), math.Float64bits(reward))
}

// ReadOutcome splits a payload that starts with a step's end and reward.
func ReadOutcome(payload []byte) (end byte, reward float64, rest []byte) {
	return payload[0], math.Float64frombits(binary.LittleEndian.Uint64(payload[1:])), payload[OutcomeSize:]
}

// errCut is the error of a stream that ended or could not be read.
var errCut = errors.New("closed its standard output")

// decoder reads what a child writes to its standard output.
type decoder struct {
	from    *bufio.Reader
	payload []byte
}

func newDecoder(from io.Reader) *decoder { return &decoder{from: bufio.NewReaderSize(from, 1<<16)} }

// greeting reads up to the greeting, and passes on what came before it, such as a library's banner.
func (d *decoder) greeting(before io.Writer) error {
	for {
		line, err := d.from.ReadSlice('\n')
		if bytes.HasPrefix(line, []byte(greetingStart)) && err == nil {
			if string(line) != Greeting {
				return fmt.Errorf("greeted with %.40q, and this ctlbench speaks %q", line, Greeting)
			}
			return nil
		}
		_, _ = before.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return errCut
		}
	}
}

// reply returns the payload of the next reply, which is valid until the one after it.
func (d *decoder) reply(size Size) ([]byte, error) {
	first, err := d.from.Peek(1)
	if err != nil {
		return nil, errCut
	}
	kind := Kind(first[0])
	if kind < Done || kind > Changed {
		stray, _ := d.from.Peek(d.from.Buffered())
		return nil, fmt.Errorf("wrote %.200q to its standard output, which carries the protocol (print to standard error)", stray)
	}
	header, err := d.from.Peek(headerSize)
	if err != nil {
		return nil, errCut
	}
	if kind != Done {
		size = Size{0, MaxText}
	}
	switch length := int64(binary.LittleEndian.Uint32(header[1:])); {
	case length >= int64(size.Min) && length <= int64(size.Max):
		_, _ = d.from.Discard(headerSize)
		err = d.readPayload(int(length))
	case size.Min == size.Max:
		err = fmt.Errorf("sent a reply of %d bytes in place of %d", length, size.Max)
	default:
		err = fmt.Errorf("sent a reply of %d bytes, outside the limits of %d to %d", length, size.Min, size.Max)
	}
	switch {
	case err != nil:
		return nil, err
	case kind == Failed:
		return nil, fmt.Errorf("failed: %s", printable(d.payload))
	case kind == Changed:
		return nil, fmt.Errorf("%w: %s", ErrChanged, printable(d.payload))
	case kind == Unsupported:
		return nil, fmt.Errorf("%w: %s", errors.ErrUnsupported, printable(d.payload))
	}
	return d.payload, nil
}

// readPayload takes memory as the bytes arrive, not as the header promises them.
func (d *decoder) readPayload(length int) error {
	for d.payload = d.payload[:0]; len(d.payload) < length; {
		have := len(d.payload)
		more := min(length-have, max(have, 1<<16))
		d.payload = slices.Grow(d.payload, more)[:have+more]
		if _, err := io.ReadFull(d.from, d.payload[have:]); err != nil {
			return errCut
		}
	}
	return nil
}

func printable(text []byte) string { return strings.TrimSpace(strings.ToValidUTF8(string(text), "?")) }
