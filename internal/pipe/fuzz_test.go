package pipe

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

// FuzzChildOutput reads any bytes as a child's standard output.
func FuzzChildOutput(f *testing.F) {
	description := `{"role":"agent","settings":[{"key":"a","type":"floats","default":[1,2.5],"min":0},{"key":"b","type":"string","default":"x","choices":["x"]}]}`
	hello := AppendMessage([]byte("banner\n"+Greeting), Done, []byte(description))
	for _, rest := range []string{"", "\x80\x04\x00\x00\x00abcd", "\x81\x02\x00\x00\x00\xff!", "\x82\x00\x00\x00\x00", "\x80\x00\x00\x00\x40", "text\n"} {
		f.Add(append(bytes.Clone(hello), rest...), uint32(4), uint32(MaxPayload))
	}
	f.Fuzz(func(t *testing.T, stream []byte, least, most uint32) {
		d, before := newDecoder(bytes.NewReader(stream)), &output{}
		description, err := d.description(before)
		if list, err := description.defaults(); err == nil {
			for _, field := range list {
				if _, err := list.With(field.Key, field.Value); err != nil {
					t.Errorf("the default of %s was accepted, and is not valid: %v", field.Key, err)
				}
			}
		}
		for size := (Size{int(least % MaxPayload), int(min(most, MaxPayload))}); err == nil; {
			var payload []byte
			if payload, err = d.reply(size); err == nil && (len(payload) < size.Min || len(payload) > size.Max || !bytes.Contains(stream, payload)) {
				t.Fatalf("accepted %q for the size %v", payload, size)
			}
		}
		if message := err.Error() + before.String(); !utf8.ValidString(message) {
			t.Errorf("the error %q is not text", message)
		}
		if cap(d.payload) > 4*len(stream)+1<<18 {
			t.Errorf("took %d bytes for a stream of %d", cap(d.payload), len(stream))
		}
	})
}
