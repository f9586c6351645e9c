package modelfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/mdp"
)

// This file derives the roles of a criterion's own outputs. Its values are read in the role roleValues,
// and each auxiliary field in the role that is its key.

const (
	exactRolePrefix = "exact "
	roleAmbiguous   = "ambiguous" // a name such as V, under a criterion whose values have another name
)

// fieldSynonyms has the names, besides its key, under which libraries store an output of a criterion.
var fieldSynonyms = map[mdp.Field]string{
	mdp.FieldGain: "gains g gstar averagereward optimalgain",
	mdp.FieldBias: "h relativevalue relativevalues differentialvalue differentialvalues",
}

// listFieldRoles returns the roles of the fields of an answer in the order of reading: exact values are compared with the values.
func (r *answerReader) listFieldRoles() []string {
	roles := []string{roleValues, roleExactValues, rolePolicy, roleQ, roleAdvantage, roleOccupancy, roleAmbiguous}
	for _, field := range r.Model.Criterion().ListAuxiliaryFields() {
		roles = append(roles, string(field), exactRolePrefix+string(field))
	}
	return roles
}

// getAliases returns the role of each normalized name.
func (r *answerReader) getAliases() map[string]string {
	if r.aliases == nil {
		r.aliases = buildAnswerAliases(r.Model.Criterion())
	}
	return r.aliases
}

func buildAnswerAliases(criterion mdp.Criterion) map[string]string {
	if criterion.GetValueField() == mdp.FieldValues {
		return answerColumnAliases
	}
	aliases := maps.Clone(answerColumnAliases)
	for name, role := range aliases {
		if role == roleValues || name == "exactvalues" {
			aliases[name] = roleAmbiguous
		}
	}
	addField := func(field mdp.Field, role string) {
		name := normalizeColumnName(string(field))
		maps.Copy(aliases, newColumnAliases(map[string]string{role: name + " " + fieldSynonyms[field], exactRolePrefix + role: "exact" + name}))
	}
	addField(criterion.GetValueField(), roleValues)
	for _, field := range criterion.ListAuxiliaryFields() {
		addField(field, string(field))
	}
	return aliases
}

// newAmbiguousFieldError returns the error for a field with roleAmbiguous, or nil if the caller does not use the field.
func (r *answerReader) newAmbiguousFieldError() error {
	if r.allowsOtherFields {
		return nil
	}
	criterion := r.Model.Criterion()
	names := []string{fmt.Sprintf("%q", criterion.GetValueField())}
	for _, field := range criterion.ListAuxiliaryFields() {
		names = append(names, fmt.Sprintf("%q", field))
	}
	return fmt.Errorf("under the %s criterion, a name such as values is ambiguous; name the field %s", criterion, strings.Join(names, " or "))
}

// renameValues moves the field of the role roleValues, with its metadata, to the value field of the criterion.
func (r *answerReader) renameValues() {
	a, field := &r.answer, r.Model.Criterion().GetValueField()
	if field == mdp.FieldValues {
		return
	}
	*a.Vector(field), a.Values = a.Values, nil
	if printErrors := a.PrintErrors[roleValues]; printErrors != nil {
		a.PrintErrors[string(field)] = printErrors
		delete(a.PrintErrors, roleValues)
	}
	if slices.Contains(a.Float64Fields, roleValues) {
		a.Float64Fields = append(a.Float64Fields, string(field))
	}
}
