package main

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
)

//go:embed peer.py
var pythonSource string

// A pythonClient is the client of a Python process that runs peer.py.
type pythonClient struct {
	encoder        *json.Encoder
	decoder        *json.Decoder
	modelDirectory string // holds the model files that the process reads
}

type pythonRequest struct {
	Op           string `json:"op"`
	ModelPath    string `json:"model_path"`
	SampleStates []int  `json:"sample_states"`

	Temperature float64         `json:"temperature"`
	Regularizer mdp.Regularizer `json:"regularizer"`
}

type pythonResponse struct {
	Versions       string    `json:"versions"`
	Method         string    `json:"method"`
	ElapsedSeconds float64   `json:"seconds"`
	SampleValues   []float64 `json:"sample_values"` // V* at pythonRequest.SampleStates
	ExactValue     string    `json:"exact_value"`   // the rational value of state 0
}

func startPythonClient(modelDirectory string) pythonClient {
	cmd := exec.Command(*pythonPath, "-c", pythonSource)
	cmd.Stderr = os.Stderr
	client := pythonClient{json.NewEncoder(must(cmd.StdinPipe())), json.NewDecoder(must(cmd.StdoutPipe())), modelDirectory}
	exitOnError(cmd.Start())
	return client
}

func (client pythonClient) sendRequest(r pythonRequest) (response pythonResponse) {
	exitOnError(client.encoder.Encode(r))
	exitOnError(client.decoder.Decode(&response))
	return response
}

// saveModel writes m to fileName in client.modelDirectory, in the format of its extension, and returns the path.
func (client pythonClient) saveModel(m *mdp.Model, fileName string) string {
	path := filepath.Join(client.modelDirectory, fileName)
	file := must(os.Create(path))
	exitOnError(must(modelfile.SelectWriter(path))(file, m))
	exitOnError(file.Close())
	return path
}
