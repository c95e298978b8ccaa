package record

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
)

// Array is a tensor, with the last dimension adjacent in Data.
type Array struct {
	Shape []int  `json:"shape"`
	Data  Floats `json:"data"`
}

// TrackStride is the number of steps between the rows of a TrackArray.
const TrackStride = 5

// TrackArray names the array [n][2] of target and position in the first trial of a
// transfer cell. Row i is at step i * TrackStride.
func TrackArray(amplitude, period float64) string {
	return fmt.Sprintf("track/%g/%g", amplitude, period)
}

// The arrays of one episode of a frozen agents.Imaginer, played after a transfer study's training.
const (
	ActualArray = "imagine/actual" // [steps+1][obs]: the observations, from the start state
	FutureArray = "imagine/future" // [plans][rows][obs]: what some plans predicted
	AtArray     = "imagine/at"     // [plans][rows]: the row of ActualArray that each prediction is for
	CostArray   = "imagine/cost"   // [y][x]: the first plan's cost over the search plane
	ReachArray  = "imagine/reach"  // [1]: that plane runs from -reach to reach
	PathArray   = "imagine/path"   // [n][2]: that plan's search over the plane, as x and y
)

// Floats is stored as base64 of little-endian float32, which unlike JSON keeps NaN.
type Floats []float32

// MarshalText packs the numbers.
func (f Floats) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float32(f))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText reads what MarshalText wrote.
func (f *Floats) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*f = make(Floats, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, []float32(*f))
	return err
}
