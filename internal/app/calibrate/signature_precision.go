package calibrate

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A solver may alter each row of a model by negligibleProbability, and store the model in float32.
const (
	negligibleProbability = 1e-7
	inputRoundingError    = 3 * 0x1p-24 // relative; one rounding each of a reward, a probability and γ
)

// An outputPrecision is the rounding of a solver's output.
type outputPrecision struct {
	absoluteError, relativeError float64 // the maximum error of printing one number
	isFloat32                    bool
}

// detectPrecision sets t.precision from the answers on models from drawModel, whose exact numbers have no short decimal representation. It always returns nil.
func (t *signatureTest) detectPrecision(drawModel func(modelShape) mdp.Table) *violation {
	const minSignificantDigits = 4
	var outputValues []float64
	for _, scale := range []float64{1, 1, 1, 1, 1e3, 1e3, 1e6} {
		shape := modelShape{clampGamma(t.accepts, 0.6180339887498949), min(scale, getMaxReward(t.accepts)/2), min(9, t.accepts.MaxStates), 2}
		if o, ok := t.sendModel(drawModel(shape)); ok {
			outputValues = slices.Concat(outputValues, o.values, slices.Concat(o.Answer.Occupancy...))
		}
	}
	if outputValues == nil {
		t.precision.isFloat32 = t.claims.Precision == mdp.Float32
		return nil
	}
	if decimalCount := slices.Max(xslices.Map(outputValues, countDecimals)); decimalCount >= minDecimalCount && decimalCount <= maxPrintedDigitCount {
		t.precision.absoluteError = 0.5 * math.Pow10(-decimalCount)
	}
	if digitCount := slices.Max(xslices.Map(outputValues, countSignificantDigits)); digitCount >= minSignificantDigits && digitCount <= maxPrintedDigitCount {
		t.precision.relativeError = 5 * math.Pow10(-digitCount)
	}
	t.precision.isFloat32 = t.claims.Precision == mdp.Float32 || !slices.ContainsFunc(outputValues, needsFloat64)
	return nil
}

func countSignificantDigits(x float64) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(x), 'e', -1, 64), "e")
	return len(strings.Replace(mantissa, ".", "", 1))
}

// needsFloat64 reports whether x is neither a float32 nor the shortest decimal representation of a float32.
func needsFloat64(x float64) bool {
	roundedValue := float64(float32(x))
	return roundedValue != x && strconv.FormatFloat(roundedValue, 'e', -1, 32) != strconv.FormatFloat(x, 'e', -1, 64)
}

// computeResidualBound returns the maximum Bellman residual that rounding explains at a state whose terms
// sum to localMagnitude in absolute value, in a model with values up to globalMagnitude and rows of up to rowLength outcomes.
func (p outputPrecision) computeResidualBound(localMagnitude, globalMagnitude float64, rowLength int) float64 {
	const minBound = 1e-9
	bound := minBound + inputRoundingError*localMagnitude + negligibleProbability*globalMagnitude + 3*(p.absoluteError+p.relativeError*globalMagnitude)
	if p.isFloat32 {
		bound += (2 + math.Sqrt(float64(rowLength))) * mdp.Float32.UnitRoundoff() * globalMagnitude
	}
	return bound
}
