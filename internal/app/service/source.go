package service

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"os"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
)

// A Source is the path of a file, or the inline content of a JSON file.
type Source struct {
	Path    string
	content []byte
}

// UnmarshalJSON reads a string as a path, null as no source, and any other value as inline content.
func (s *Source) UnmarshalJSON(data []byte) error {
	if kind := jsontext.Value(data).Kind(); kind == '"' || kind == 'n' {
		return json.Unmarshal(data, &s.Path)
	}
	s.content = slices.Clone(data)
	return nil
}

func (s Source) isZero() bool { return s.Path == "" && s.content == nil }

// readSource calls readFile with the path of source. Inline content is written to a temporary file, since package modelfile reads paths.
func (r *Request) readSource(source Source, displayName string, readFile func(path string) error) error {
	if source.content == nil {
		return readFile(source.Path)
	}
	file, err := os.CreateTemp("", "mdpconform-*.json")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if r.DisplayNames == nil {
		r.DisplayNames = map[string]string{}
	}
	r.DisplayNames[file.Name()] = displayName
	_, err = file.Write(source.content)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return readFile(file.Name())
}

func (job *Job) readModel() error {
	r := job.request
	return r.readSource(r.Model, "the model", func(path string) (err error) {
		job.File, err = modelfile.Read(path, modelfile.Options{
			Gamma: r.Gamma, Criterion: r.Criterion, Order: r.Order, ActionsBy: r.ActionsBy, Format: r.Format,
			Objective: r.Objective, Property: r.Property, Labels: r.Labels, Rewards: r.Rewards,
			Temperature: r.Temperature, Regularizer: r.Regularizer,
		})
		if err == nil {
			job.Notes = job.File.Notes
		}
		return err
	})
}

func (job *Job) readAnswer() error {
	r := job.request
	if r.Answer.isZero() {
		return nil
	}
	return r.readSource(r.Answer, "the answer", func(path string) (err error) {
		job.answer, err = job.File.ReadAnswer(path, modelfile.AnswerOptions{
			Content: r.Content, ValuesPath: r.ValuesPath, PolicyPath: r.PolicyPath, IsFiniteHorizon: job.Query.Op == mdp.OpFiniteHorizon,
		})
		if err == nil {
			job.Notes = slices.Concat(job.Notes, job.answer.Notes)
		}
		return err
	})
}
