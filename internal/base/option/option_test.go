package option

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func formatFlag(ref Ref) string { return "--" + ref.Name + " " + ref.Value }

func TestRenderWrappedError(t *testing.T) {
	order := Ref{Name: "order", Value: "SAS"}
	err := errors.Join(fmt.Errorf("order.json: %w", Errorf("%w; set %v", io.EOF, order)), errors.New("100% order"))

	assert.EqualError(t, err, "order.json: EOF; set order=SAS\n100% order")
	assert.Equal(t, "order.json: EOF; set --order SAS\n100% order", Render(err, formatFlag))
	assert.Equal(t, []Ref{order}, ListRefs(err))
	assert.ErrorIs(t, err, io.EOF)
}

func TestRenderNil(t *testing.T) {
	assert.Empty(t, Render(nil, formatFlag))
	assert.Empty(t, ListRefs(nil))
}

func TestRefWithoutValue(t *testing.T) {
	assert.EqualError(t, Errorf("set %v", Ref{Name: "gamma"}), "set gamma")
}
