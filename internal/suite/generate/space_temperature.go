package generate

import (
	"cmp"
	"math"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// restrictTemperatures gives space the regularizer of accepts, and clamps its temperatures to those of accepts.
func (space *Space) restrictTemperatures(accepts mdp.Accepts) {
	space.Regularizer = accepts.Regularizer
	space.TemperatureMin = transform.ClampTemperature(accepts, space.TemperatureMin)
	space.TemperatureMax = transform.ClampTemperature(accepts, cmp.Or(space.TemperatureMax, accepts.TemperatureMax))
}

// drawSoftModel draws a model of space, whose temperature is ordinary, near the largest reward, or at a limit.
func (space Space) drawSoftModel(d Sampler) *mdp.Model {
	accepts := space.WithDefaults()
	space.Regularizer = ""
	m := space.DrawModel(d)
	t, maxReward := m.Table(), m.Stats().MaxReward
	temperature := d.drawElement(2, 0.5, 1, math.Pow10(d.drawInt(-3, 3)), maxReward, maxReward/8, accepts.TemperatureMin, accepts.TemperatureMax)
	t.Regularization = mdp.Regularization{Temperature: transform.ClampTemperature(accepts, temperature), Regularizer: accepts.Regularizer}
	return t.MustModel()
}
