package experience

import "github.com/mdpconform/mdpconform/mdp"

// A ProbeFunc sends q, which must be valid and inside the contract, to the solver. It returns false after a timeout,
// or if the solver can answer no more queries.
type ProbeFunc func(q *mdp.Query) (Exchange, bool)

// A Prober sends probes until the first that is not answered, so that a diagnosis waits for at most one timeout.
type Prober struct {
	sendProbe ProbeFunc
	isAborted bool
}

// NewProber returns a Prober that calls sendProbe.
func NewProber(sendProbe ProbeFunc) *Prober { return &Prober{sendProbe: sendProbe} }

// SendProbe sends q. It returns false if q or an earlier probe was not answered.
func (p *Prober) SendProbe(q *mdp.Query) (e Exchange, isAnswered bool) {
	if !p.isAborted {
		e, isAnswered = p.sendProbe(q)
		p.isAborted = !isAnswered
	}
	return e, isAnswered
}

// IsAborted reports whether some probe was not answered.
func (p *Prober) IsAborted() bool { return p.isAborted }
