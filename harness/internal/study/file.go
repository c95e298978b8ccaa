package study

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/internal/choice"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest study file.
const MaxFileBytes = 1 << 20

// Profiles are the sizes in which the built-in studies come.
var Profiles = []string{"quick", "full", "paper"}

//go:embed builtin
var builtin embed.FS

// Builtin returns the names of a profile's studies.
func Builtin(profile string) (names []string) {
	paths, _ := fs.Glob(builtin, path.Join("builtin", profile, "*.toml")) // it fails only on a malformed pattern
	for _, file := range paths {
		names = append(names, strings.TrimSuffix(path.Base(file), ".toml"))
	}
	return names
}

// BuiltinText returns the file of a built-in study. The study of the paper profile needs no profile named.
func BuiltinText(name, profile string) (text []byte, itsProfile string, err error) {
	for _, profile := range []string{profile, "paper"} {
		if text, err := builtin.ReadFile("builtin/" + profile + "/" + name + ".toml"); err == nil {
			return text, profile, nil
		}
	}
	return nil, "", choice.Unknown("study", name, append(Builtin(profile), "or a TOML file"))
}

// Open reads a study: a built-in one at a profile's size, or a TOML file. No name gives the empty study.
func Open(name, profile string) (*Study, error) {
	if name == "" {
		return &Study{}, nil
	}
	text, profile, unknown := BuiltinText(name, profile)
	if unknown == nil {
		s, err := Parse(name, bytes.NewReader(text))
		if err == nil {
			s.profile = profile
		}
		return s, err
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, unknown
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(name, file)
}

// Parse reads a study file. Its path serves for messages, the default name, and relative weights.
func Parse(file string, r io.Reader) (*Study, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes for a study", file, MaxFileBytes)
	}
	s, err := decode(text)
	if err != nil {
		return nil, explain(file, err)
	}
	s.Name = cmp.Or(s.Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	s.source, s.text = index(file, text), text
	for i := range s.Arms {
		arm := &s.Arms[i]
		if arm.number = i + 1; arm.Weights != "" && !filepath.IsAbs(arm.Weights) {
			arm.Weights = filepath.Join(filepath.Dir(file), arm.Weights)
		}
	}
	return s, nil
}

// decode reads the study's own keys, and each experiment's table into that experiment's struct.
func decode(text []byte) (*Study, error) {
	file := reflect.New(fileType())
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(file.Interface()); err != nil {
		return nil, err
	}
	s := &Study{protocols: map[string]experiment.Protocol{}}
	for field, value := range file.Elem().Fields() {
		if protocol, is := reflect.TypeAssert[experiment.Protocol](value); !is {
			reflect.ValueOf(s).Elem().FieldByName(field.Name).Set(value)
		} else if !value.IsNil() {
			s.protocols[field.Tag.Get("toml")] = protocol
		}
	}
	return s, nil
}

// fileType returns a struct with the keys of Study, and a table for each experiment.
func fileType() reflect.Type {
	var fields []reflect.StructField
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Study]()) {
		if field.Tag.Get("toml") != "" {
			fields = append(fields, reflect.StructField{Name: field.Name, Type: field.Type, Tag: field.Tag})
		}
	}
	for i, d := range experiment.All() {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Experiment", i), Type: reflect.TypeOf(d.NewProtocol()), Tag: reflect.StructTag(fmt.Sprintf("toml:%q", d.Section))})
	}
	return reflect.StructOf(fields)
}

func explain(file string, err error) error {
	if missing, is := errors.AsType[*toml.StrictMissingError](err); is {
		first := &missing.Errors[0]
		line, _ := first.Position()
		key, section := first.Key(), fileType()
		for field := range fileType().Fields() {
			if kind := field.Type.Kind(); len(first.Key()) > 1 && strings.EqualFold(field.Tag.Get("toml"), first.Key()[0]) && (kind == reflect.Pointer || kind == reflect.Slice) {
				if key, section = key[1:], field.Type.Elem(); section.Kind() == reflect.Slice {
					section = section.Elem()
				}
			}
		}
		var valid []string
		for _, field := range reflect.VisibleFields(section) {
			if name := field.Tag.Get("toml"); name != "" && name != "-" {
				valid = append(valid, name)
			}
		}
		return fmt.Errorf("%s:%d: %w", file, line, choice.Unknown("key", key[0], valid))
	}
	if wrong, is := errors.AsType[*toml.DecodeError](err); is {
		line, _ := wrong.Position()
		return fmt.Errorf("%s:%d: %w\n%s", file, line, err, wrong.String())
	}
	return fmt.Errorf("%s: %w", file, err)
}

// source finds the line of a key, for faults that show only when names are looked up.
type source struct {
	file  string
	lines map[place]int
}

// place is a key, by its last part, in an arm (from 1) or outside any (0). An arm's header has no key.
type place struct {
	arm int
	key string
}

func index(file string, text []byte) source {
	s := source{file: file, lines: map[place]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	line, counted := 1, uint32(0)
	note := func(arm int, key string, at *unstable.Node) {
		line, counted = line+bytes.Count(text[counted:at.Raw.Offset], []byte("\n")), at.Raw.Offset
		s.lines[place{arm, key}] = line
	}
	var noteKeys func(arm int, node *unstable.Node)
	noteKeys = func(arm int, node *unstable.Node) {
		if node.Kind == unstable.KeyValue {
			for key := node.Key(); key.Next(); {
				note(arm, strings.ToLower(string(key.Node().Data)), key.Node())
			}
			noteKeys(arm, node.Value())
			return
		}
		for children := node.Children(); children.Next(); {
			noteKeys(arm, children.Node())
		}
	}
	for arms, arm := 0, 0; parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			noteKeys(arm, node)
		} else if key := node.Key(); key.Next() && !strings.EqualFold(string(key.Node().Data), "arm") {
			arm = 0
		} else if arm = arms; node.Kind == unstable.ArrayTable {
			arms, arm = arms+1, arms+1
			note(arm, "", key.Node())
		}
	}
	return s
}

// where returns the file and line of a key in an arm, or in the study that it inherits from.
func (s source) where(arm int, key string) string {
	key = strings.ToLower(strings.TrimPrefix(key, envPrefix))
	if line := cmp.Or(s.lines[place{arm, key}], s.lines[place{0, key}], s.lines[place{arm, ""}]); line > 0 {
		return fmt.Sprintf("%s:%d", s.file, line)
	}
	return ""
}

func (s source) at(arm int, key string, err error) error { return from(s.where(arm, key), err) }

func from(origin string, err error) error {
	if origin == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", origin, err)
}
