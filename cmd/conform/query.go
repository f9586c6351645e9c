package main

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/app/service"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

type queryRequest struct {
	service.Request
	Syntax    string         `json:"syntax"`
	FromState jsontext.Value `json:"from"` // a string or a number, which sets Request.From
}

func newQueryCommand(r *response) *cobra.Command {
	return &cobra.Command{
		Use:   "query",
		Short: "Answer or check any op: one JSON request on stdin, one JSON response on stdout",
		Example: `  echo '{"model": "model.csv", "gamma": 0.9}' | conform query
  echo '{"model": "model.json", "op": "backup", "inputs": {"values": [0, 1]}, "answer": "v.npy"}' | conform query`,
		Args: requireArgumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.syntax = formatFlag
			request, err := readQueryRequest(os.Stdin)
			if err = cmp.Or(err, r.setSyntax(request.Syntax)); err != nil {
				return &service.Error{Kind: service.InvalidRequest, Err: err}
			}
			job, err := request.Load()
			r.Notes = job.Notes
			r.displayNames = request.DisplayNames
			if err != nil {
				return err
			}
			result, err := job.Run(cmd.Context(), r.syntax)
			if solution, isSolution := result.(*report.Solution); err == nil && isSolution && request.ArrayFile != "" {
				err = writeArrayFile(request.ArrayFile, solution)
			}
			if err != nil {
				return err
			}
			r.Verdict = result.GetVerdict()
			r.Text = result.FormatSummary(report.Style{Syntax: r.syntax})
			r.writeResult = result.WriteJSON
			return getExitCode(r.Verdict)
		},
	}
}

// writeArrayFile writes the arrays of solution to path, which must not exist.
func writeArrayFile(path string, solution *report.Solution) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(solution.WriteArrays(file), file.Close()); err != nil {
		_ = os.Remove(path) // err is the cause to report
	}
	return err
}

// readQueryRequest rejects an unknown key, and an empty string, which would silently select a default.
func readQueryRequest(reader io.Reader) (queryRequest, error) {
	request := queryRequest{Syntax: "flags"}
	data, err := io.ReadAll(reader)
	data = jsonnum.QuoteNonFinite(data)
	var members map[string]jsontext.Value
	err = cmp.Or(err, json.Unmarshal(data, &request, json.RejectUnknownMembers(true)), json.Unmarshal(data, &members))
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok && typeErr.Err == nil && typeErr.GoType == reflect.TypeFor[float64]() {
		key := typeErr.JSONPointer.LastToken()
		err = fmt.Errorf("the key %q is %.40s, expected a number", key, members[key])
	}
	if kind := request.FromState.Kind(); kind == '0' {
		request.From = string(request.FromState)
	} else if len(request.FromState) > 0 && json.Unmarshal(request.FromState, &request.From) != nil {
		err = fmt.Errorf(`the key "from" is %.40s, expected a string or a number`, request.FromState)
	}
	for key, value := range members {
		if string(value) == `""` {
			err = fmt.Errorf("the key %q is empty, expected a non-empty string", key)
		}
	}
	return request, err
}
