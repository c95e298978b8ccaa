// Package weights reads and writes trained weights, as safetensors.
package weights

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/files"
	"github.com/nlpodyssey/safetensors"
)

// MaxBytes is the largest weights file that is read.
const MaxBytes = 1 << 30

// Dir returns where a result folder keeps an entry's trained weights.
func Dir(dir string, entry *record.Entry) string {
	return filepath.Join(dir, "models", files.Name(entry.Arm, entry.Env))
}

// Path returns where a result folder keeps a run's trained weights.
func Path(dir string, entry *record.Entry, seed uint64) string {
	return filepath.Join(Dir(dir, entry), fmt.Sprintf("seed-%d.safetensors", seed))
}

// Saved reports whether a result folder has a run's trained weights.
func Saved(dir string, entry *record.Entry, seed uint64) bool {
	_, err := os.Stat(Path(dir, entry, seed))
	return err == nil
}

// tensor is an array as a safetensors.View. The library's own view takes no scalars.
type tensor struct{ array agents.Array }

func (tensor) DType() safetensors.DType { return safetensors.F32 }
func (t tensor) Shape() []uint64        { return convert[uint64](t.array.Shape) }
func (t tensor) DataLen() uint64        { return 4 * uint64(len(t.array.Data)) }

func (t tensor) Data() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, t.array.Data) // it fails only on other types
	return data
}

// Write saves weights as a safetensors file, with the settings and spaces of the entry that trained them, if that is not nil.
func Write(path string, weights map[string]agents.Array, entry *record.Entry) error {
	metadata, err := metadataOf(entry)
	if err != nil {
		return err
	}
	views := map[string]tensor{}
	for name, array := range weights {
		if !(record.Array{Shape: array.Shape, Data: array.Data}).Whole() {
			return fmt.Errorf("the weights %s have the shape %v, and %d values", name, array.Shape, len(array.Data))
		}
		views[name] = tensor{array}
	}
	return files.Write(path, func(w io.Writer) error { return safetensors.SerializeToWriter(views, metadata, w) })
}

// Read reads a safetensors file of float32 arrays, and returns them with the file's SHA-256.
func Read(path string) (weights map[string]agents.Array, sum string, err error) {
	data, err := readFile(path)
	if err != nil {
		return nil, "", err
	}
	tensors, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, "", fmt.Errorf("%s is not a safetensors file: %w", path, err)
	}
	weights = map[string]agents.Array{}
	for _, named := range tensors.Tensors() {
		view := named.TensorView
		if view.DType() != safetensors.F32 {
			return nil, "", fmt.Errorf("%s: %s is %v, and weights must be F32", path, named.Name, view.DType())
		}
		array := agents.Array{Shape: convert[int](view.Shape()), Data: make([]float32, len(view.Data())/4)}
		if !(record.Array{Shape: array.Shape, Data: array.Data}).Whole() {
			return nil, "", fmt.Errorf("%s: %s has the shape %v, and %d values", path, named.Name, view.Shape(), len(array.Data))
		}
		if _, err := binary.Decode(view.Data(), binary.LittleEndian, array.Data); err != nil {
			return nil, "", err
		}
		weights[named.Name] = array
	}
	hash := sha256.Sum256(data)
	return weights, hex.EncodeToString(hash[:]), nil
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > MaxBytes || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a file of at most %d bytes", path, MaxBytes)
	}
	return os.ReadFile(path)
}

func convert[To, From int | uint64](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}
