package settings

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ctlbench/ctlbench/internal/choice"
)

// Format writes a value as it would be typed after --set KEY=.
func Format(value any) string {
	v := reflect.ValueOf(value)
	switch {
	case v.Kind() == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = Format(v.Index(i).Interface())
		}
		return strings.Join(items, ",")
	case v.Kind() == reflect.Float64 && v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) < 1e15:
		return strconv.FormatFloat(v.Float(), 'f', 0, 64) // as the equal int prints
	}
	return fmt.Sprint(value)
}

// Valid describes the values that the field takes, such as "at least 1, at most 64"; it is empty if any will do.
func (f Field) Valid() string {
	parts := slices.Clone(f.Choices)
	for _, limit := range []struct {
		words string
		bound *float64
	}{{"above ", f.Above}, {"at least ", f.Min}, {"at most ", f.Max}} {
		if limit.bound != nil {
			parts = append(parts, limit.words+Format(*limit.bound))
		}
	}
	return strings.Join(parts, ", ")
}

func (f Field) parse(text string) (any, error) {
	switch f.Value.(type) {
	case bool:
		value, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("%q is neither true nor false", text)
		}
		return value, nil
	case int:
		return f.parseInt(text)
	case float64:
		return f.parseFloat(text)
	case []int:
		return parseList(text, f.parseInt)
	case []float64:
		return parseList(text, f.parseFloat)
	}
	if len(f.Choices) > 0 && !slices.Contains(f.Choices, text) {
		return nil, choice.Unknown("value", text, f.Choices)
	}
	return text, nil
}

func (f Field) parseFloat(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%q is not a finite number, written like 0.5 or 1e-3", text)
	}
	if f.Min != nil && number < *f.Min || f.Max != nil && number > *f.Max || f.Above != nil && number <= *f.Above {
		return 0, fmt.Errorf("%s is out of range: it must be %s", text, f.Valid())
	}
	return number, nil
}

func (f Field) parseInt(text string) (int, error) {
	number, err := f.parseFloat(text)
	if err == nil && (number != math.Trunc(number) || math.Abs(number) >= 1<<53) {
		return 0, fmt.Errorf("%q is not a whole number below 2^53", text)
	}
	return int(number), err
}

func parseList[T any](text string, parseItem func(string) (T, error)) ([]T, error) {
	values := []T{}
	if text = strings.Trim(text, "[] "); text == "" {
		return values, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		value, err := parseItem(item)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
