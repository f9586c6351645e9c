package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/internal/base/option"
)

func TestOptionSyntaxes(t *testing.T) {
	for ref, expected := range map[option.Ref][2]string{
		{Name: "gamma"}:                      {"--gamma", "gamma="},
		{Name: "gamma", Value: "0.9"}:        {"--gamma 0.9", "gamma=0.9"},
		{Name: "actions_by", Value: "name"}:  {"--actions-by name", `actions_by="name"`},
		{Name: "from"}:                       {"--from", "start="},
		{Name: "from", Value: "start"}:       {"--from start", "start=True"},
		{Name: "print_error", Value: "0.05"}: {"--print-error 0.05", "the command's --print-error 0.05"},
	} {
		assert.Equal(t, expected, [2]string{formatFlag(ref), formatKeyword(ref)})
	}
}
