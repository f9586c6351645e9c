package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A chart plots one [Curve]. All charts share a logarithmic error axis.
type chart struct {
	Axis           string
	XTicks, YTicks []label
	Series         []series
}

type series struct {
	Class, Points string
	Markers       []label // each Text is the error
}

// The plot area of a chart, in SVG user units.
const (
	plotLeft, plotWidth = 58, 215
	plotTop, plotHeight = 12, 150
)

// ListLegend returns the name of each series, in the order of the CSS classes.
func (g Growth) ListLegend() []string { return xslices.Map(g.listFields(), formatErrorName) }

// buildCharts returns a chart for each curve of g.
func buildCharts(g Growth) (charts []chart) {
	minExponent, maxExponent, tickSpacing := g.computeExponentRange()
	computeYCoordinate := func(exponent float64) int {
		return plotTop + int(plotHeight*(maxExponent-max(minExponent, min(exponent, maxExponent)))/(maxExponent-minExponent))
	}
	for _, curve := range g.Curves {
		c := chart{Axis: SanitizeLine(curve.Axis), YTicks: []label{{plotLeft, computeYCoordinate(minExponent), "0"}}}
		for exponent := minExponent + tickSpacing; exponent <= maxExponent; exponent += tickSpacing {
			c.YTicks = append(c.YTicks, label{plotLeft, computeYCoordinate(exponent), fmt.Sprintf("1e%.0f", exponent)})
		}
		for i, p := range curve.Points {
			c.XTicks = append(c.XTicks, label{plotLeft + 12 + plotWidth*i/max(len(curve.Points)-1, 1), plotTop + plotHeight + 16, jsonnum.FormatNumber(p.ParameterValue, 6)})
		}
		for seriesIndex, field := range g.listFields() {
			s := series{Class: fmt.Sprint("series-", seriesIndex)}
			for i, p := range curve.Points {
				if absoluteError, isMeasured := p.Errors[field]; isMeasured {
					s.Markers = append(s.Markers, label{c.XTicks[i].X, computeYCoordinate(math.Log10(absoluteError)), p.formatError(field)})
					s.Points += fmt.Sprintf("%d,%d ", c.XTicks[i].X, computeYCoordinate(math.Log10(absoluteError)))
				}
			}
			c.Series = append(c.Series, s)
		}
		charts = append(charts, c)
	}
	return charts
}

// computeExponentRange returns the range and the tick spacing of the error axis, as exponents of 10. minExponent represents an error of 0.
func (g Growth) computeExponentRange() (minExponent, maxExponent, tickSpacing float64) {
	const (
		tickCount     = 5
		exponentLimit = 30
	)
	var exponents []float64
	for _, curve := range g.Curves {
		for _, p := range curve.Points {
			for _, field := range g.listFields() {
				if p.Errors[field] > 0 {
					exponents = append(exponents, max(-exponentLimit, min(math.Log10(p.Errors[field]), exponentLimit)))
				}
			}
		}
	}
	if exponents == nil {
		exponents = []float64{0}
	}
	firstExponent := math.Floor(slices.Min(exponents))
	tickSpacing = max(1, math.Ceil((slices.Max(exponents)-firstExponent)/(tickCount-1)))
	return firstExponent - tickSpacing, firstExponent + (tickCount-1)*tickSpacing, tickSpacing
}
