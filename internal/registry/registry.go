// Package registry is the table of names behind the task and agent registries.
package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ctlbench/ctlbench/internal/choice"
)

// Registry finds a factory by its name, or has one made from SCHEME:ARGUMENT.
type Registry[F any] struct {
	kind    string
	mu      sync.Mutex
	named   map[string]F
	listed  []string
	schemes map[string]func(argument string) (F, error)
}

// New returns an empty registry; kind is what its errors call an entry.
func New[F any](kind string) *Registry[F] {
	return &Registry[F]{kind: kind, named: map[string]F{}, schemes: map[string]func(string) (F, error){}}
}

// Add registers a factory under a name and any aliases. It panics on a name that is taken.
func (r *Registry[F]) Add(factory F, name string, aliases ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range append(aliases, name) {
		if _, taken := r.named[key]; taken {
			panic(fmt.Sprintf("the %s %q is registered twice", r.kind, key))
		}
		r.named[key] = factory
	}
	r.listed = append(r.listed, name)
}

// AddScheme registers the maker of every name that starts with the scheme and a colon.
func (r *Registry[F]) AddScheme(scheme string, open func(argument string) (F, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schemes[scheme] = open
}

// Registered returns the factory added under name. Unlike Open it never calls a scheme.
func (r *Registry[F]) Registered(name string) (F, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	factory, found := r.named[name]
	if found {
		return factory, nil
	}
	valid := slices.Sorted(maps.Keys(r.named))
	for _, scheme := range slices.Sorted(maps.Keys(r.schemes)) {
		valid = append(valid, scheme+":...")
	}
	return factory, choice.Unknown(r.kind, name, valid)
}

// Open returns the factory for name, from its scheme if it has one.
func (r *Registry[F]) Open(name string) (F, error) {
	scheme, argument, hasColon := strings.Cut(name, ":")
	r.mu.Lock()
	open := r.schemes[scheme]
	r.mu.Unlock()
	if hasColon && open != nil {
		return open(argument)
	}
	return r.Registered(name)
}

// All returns the added factories, sorted by name.
func (r *Registry[F]) All() (factories []F) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(slices.Values(r.listed)) {
		factories = append(factories, r.named[name])
	}
	return factories
}
