package main

import (
	"cmp"
	"encoding/json/v2"
	"fmt"

	"github.com/mdpconform/mdpconform/mdp"
)

// A handshakeOverride holds the keys that --hello can change. It replaces Claims and OpClaims, and merges Accepts field by field.
type handshakeOverride struct {
	Claims   *mdp.Claims           `json:"claims"`
	OpClaims map[mdp.Op]mdp.Claims `json:"op_claims,omitempty"`
	Accepts  *mdp.Accepts          `json:"accepts,omitempty"`
}

// parseHandshakeOverride returns a function that applies text, the JSON of a handshakeOverride, to a contract. It returns nil if text is empty.
func parseHandshakeOverride(text string) (func(*mdp.Contract), error) {
	applyOverride := func(c *mdp.Contract) error {
		override, declared, defaults := handshakeOverride{Accepts: &c.Accepts}, c.Accepts, mdp.DefaultAccepts()
		err := json.Unmarshal([]byte(text), &override, json.RejectUnknownMembers(true))
		if override.Claims != nil {
			c.Claims = *override.Claims
		}
		var decodedContract mdp.Contract // its decoder applies the defaults, and distinguishes an explicit 0 from an omitted number
		err = cmp.Or(err, decodedContract.UnmarshalJSON([]byte(text)))
		if override.OpClaims != nil {
			c.OpClaims = decodedContract.OpClaims
		}
		hasDefaultGammas := declared.GammaMin == defaults.GammaMin && declared.GammaMax == defaults.GammaMax
		if (hasDefaultGammas || !c.Accepts.Criterion.HasGamma()) && c.Accepts.Criterion != declared.Criterion { // the default discounts depend on the criterion
			c.Accepts.GammaMin, c.Accepts.GammaMax = decodedContract.Accepts.GammaMin, decodedContract.Accepts.GammaMax
		}
		return err
	}
	if text == "" {
		return nil, nil
	}
	if err := applyOverride(&mdp.Contract{}); err != nil {
		return nil, fmt.Errorf(`--hello must be JSON such as {"claims":{"values":"exact","policy":"exact"}}: %w`, err)
	}
	return func(c *mdp.Contract) { _ = applyOverride(c) }, nil // text was validated above
}
