package internal_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// criterionRegistries are the files that may name any criterion.
var criterionRegistries = []string{
	"mdp/criterion.go",
	"mdp/op.go",
	"mdp/answer.go",
	"internal/criterion/criterion.go",
	"internal/suite/generate/planner.go",
	"modelfile/property.go",         // the model checkers' syntax of a criterion
	"modelfile/answer_criterion.go", // the synonyms of an output
	"properties/generators.go",      // the public generator of a criterion
}

// ownFilePattern matches the path of a file that belongs to one criterion, or to the regularization of one.
var ownFilePattern = regexp.MustCompile(`[/_](discounted|total|average|gain|regulariz|soft)`)

// listIdentifiers returns the identifiers in source, without the words of its comments and strings.
func listIdentifiers(source []byte) (identifiers []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.IDENT {
			identifiers = append(identifiers, text)
		}
	}
	return identifiers
}

// Shared code must test a property of mdp.Criterion, so that a new criterion does not have to change it.
func TestCriterionNamesAreConfined(t *testing.T) {
	constantPattern := regexp.MustCompile(`^(Criterion(Discounted|Total|Average)|Field(Gain|Bias))$`)
	files, checkedCount := os.DirFS(".."), 0
	require.NoError(t, fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		isSource := strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.HasPrefix(path, "internal/testsupport/")
		if err != nil || !isSource || slices.Contains(criterionRegistries, path) || ownFilePattern.MatchString(path) {
			return err
		}
		source, err := fs.ReadFile(files, path)
		checkedCount++
		for _, identifier := range listIdentifiers(source) {
			assert.False(t, constantPattern.MatchString(identifier), "%s names %s; use a property, such as Criterion.HasObjective or Accepts.SupportsAny", path, identifier)
		}
		return err
	}))
	assert.Greater(t, checkedCount, 300)
}
