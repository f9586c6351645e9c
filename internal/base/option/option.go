// Package option lets a message refer to an option without naming a flag or a keyword.
// Each front end renders the reference in its own syntax.
package option

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A Ref refers to an option by its snake_case name, and optionally to one of its values.
type Ref struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// A Syntax formats a reference for one front end, as in `--order SAS` or `order="SAS"`.
type Syntax func(Ref) string

// String formats r for a caller of the Go library, as in `order=SAS`.
func (r Ref) String() string { return strings.TrimSuffix(r.Name+"="+r.Value, "=") }

// A Message is a format string with its arguments, some of which are references. It is also an error.
type Message struct {
	format string
	args   []any
}

// Errorf is [fmt.Errorf] with deferred formatting. Format a [Ref] with %v.
func Errorf(format string, args ...any) error { return &Message{format, args} }

func (m *Message) Error() string { return Render(m, Ref.String) }

// Unwrap returns the arguments that are errors.
func (m *Message) Unwrap() []error { return filterByType[error](m.args) }

// Render returns the text of err, with each reference in syntax. It returns "" for a nil err.
func Render(err error, syntax Syntax) string {
	if err == nil {
		return ""
	}
	if m, ok := err.(*Message); ok { //nolint:errorlint // wrappers are rendered below
		return fmt.Errorf(m.format, xslices.Map(m.args, func(arg any) any {
			switch arg := arg.(type) {
			case Ref:
				return syntax(arg)
			case error:
				return errors.New(Render(arg, syntax))
			}
			return arg
		})...).Error()
	}
	text := err.Error()
	for _, cause := range listCauses(err) {
		text = strings.Replace(text, cause.Error(), Render(cause, syntax), 1)
	}
	return text
}

// ListRefs returns the references in err and in the errors that it wraps.
func ListRefs(err error) (refs []Ref) {
	Render(err, func(ref Ref) string {
		refs = append(refs, ref)
		return ""
	})
	return refs
}

func listCauses(err error) []error {
	if multiError, ok := err.(interface{ Unwrap() []error }); ok {
		return multiError.Unwrap()
	}
	return filterByType[error]([]any{errors.Unwrap(err)})
}

func filterByType[T any](values []any) (matches []T) {
	for _, value := range values {
		if match, ok := value.(T); ok {
			matches = append(matches, match)
		}
	}
	return matches
}
