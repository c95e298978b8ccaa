package weights

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/record"
)

// FuzzRead wants an error that names the file, or arrays that fill their shapes and survive being saved.
func FuzzRead(f *testing.F) {
	file := func(header string, data int) []byte {
		return append(fmt.Appendf(nil, "%c\x00\x00\x00\x00\x00\x00\x00%s", len(header), header), make([]byte, data)...)
	}
	f.Add(file(`{"w":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}}`, 24))
	f.Add(file(`{"w":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}}`, 20))
	f.Add(file(`{"w":{"dtype":"F64","shape":[1],"data_offsets":[0,8]}}`, 8))
	f.Add(file(`{"w":{"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]}}`, 4))
	f.Add(file(`{"w":{"dtype":"F32","shape":[0,18446744073709551615],"data_offsets":[0,0]}}`, 0))
	f.Add(file(`{"w":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}`, 4))
	f.Add(file(`{"w":null,"__metadata__":7}`, 0))
	f.Add(file(`{"__metadata__":{"ctlbench":"{\"agent\":{\"name\":\"a\"}}"}}`, 0))
	f.Add([]byte("version https://git-lfs.github.com/spec/v1\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "model")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		weights, _, err := Read(path)
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Errorf("%v does not name the file", err)
			}
			return
		}
		for name, array := range weights {
			if !(record.Array{Shape: array.Shape, Data: array.Data}).Whole() {
				t.Errorf("%s has the shape %v and %d values", name, array.Shape, len(array.Data))
			}
		}
		if err := Write(path, weights, SavedBy(path)); err != nil {
			t.Fatal(err)
		}
		if again, _, err := Read(path); err != nil || fmt.Sprint(again) != fmt.Sprint(weights) {
			t.Errorf("%v was saved and came back as %v (%v)", weights, again, err)
		}
	})
}
