package adapters

// A Starter is a complete solver program that serves as a template for an adapter.
type Starter struct {
	Language     string
	FileName     string // the default output file name
	RunCommand   string // the command that runs FileName
	embeddedPath string
}

// ListStarters returns the starter of each supported language.
func ListStarters() []Starter {
	return []Starter{
		{"python", "solver.py", "python3", "starters/solver.py"},
		{"javascript", "solver.mjs", "node", "starters/solver.mjs"},
		{"r", "solver.R", "Rscript", "starters/solver.R"},
		{"go", "solver.go", "go run", "starters/go/main.go"},
	}
}

// ReadSource returns the source code of s.
func (s Starter) ReadSource() ([]byte, error) { return embeddedFiles.ReadFile(s.embeddedPath) }
