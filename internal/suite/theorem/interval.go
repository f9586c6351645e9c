package theorem

import (
	"fmt"
	"math"
	"math/big"
)

// An interval is either the rational number exactValue, or a real number within radius of mid. An
// operation on exact operands is exact; any other operation widens radius to cover its rounding
// error. The zero value is exactly 0.
type interval struct {
	exactValue  *big.Rat
	mid, radius float64
}

// ulp is the spacing of float64 values at 1.
const ulp = 0x1p-52

func newInteger(n int64) interval { return interval{exactValue: big.NewRat(n, 1)} }

// newInterval returns an interval that contains every number within radius of the shortest decimal
// that rounds to x.
func newInterval(x, radius float64) interval {
	return interval{mid: x, radius: (radius+ulp*math.Abs(x))*(1+4*ulp) + math.SmallestNonzeroFloat64}
}

// toRat returns the exact value of x, or nil if x is inexact.
func (x interval) toRat() *big.Rat {
	if x == (interval{}) {
		return new(big.Rat)
	}
	return x.exactValue
}

// toMidRadius returns an interval in midpoint-radius form that contains x.
func (x interval) toMidRadius() interval {
	if x.exactValue == nil {
		return x
	}
	mid, _ := x.exactValue.Float64()
	return newInterval(mid, 0)
}

// applyExactOp returns op(x, y) and true if x and y are both exact.
func applyExactOp(op func(z, x, y *big.Rat) *big.Rat, x, y interval) (interval, bool) {
	if x.radius != 0 || y.radius != 0 {
		return interval{}, false
	}
	return interval{exactValue: op(new(big.Rat), x.toRat(), y.toRat())}, true
}

func (x interval) add(y interval) interval {
	if z, ok := applyExactOp((*big.Rat).Add, x, y); ok {
		return z
	}
	x, y = x.toMidRadius(), y.toMidRadius()
	return newInterval(x.mid+y.mid, x.radius+y.radius)
}

func (x interval) neg() interval {
	if x.exactValue != nil {
		return interval{exactValue: new(big.Rat).Neg(x.exactValue)}
	}
	return interval{mid: 0 - x.mid, radius: x.radius}
}

func (x interval) sub(y interval) interval { return x.add(y.neg()) }

func (x interval) mul(y interval) interval {
	if z, ok := applyExactOp((*big.Rat).Mul, x, y); ok {
		return z
	}
	x, y = x.toMidRadius(), y.toMidRadius()
	return newInterval(x.mid*y.mid, math.Abs(x.mid)*y.radius+math.Abs(y.mid)*x.radius+x.radius*y.radius)
}

// div returns x/y. The interval y must be strictly positive.
func (x interval) div(y interval) interval {
	if z, ok := applyExactOp((*big.Rat).Quo, x, y); ok {
		return z
	}
	x, y = x.toMidRadius(), y.toMidRadius()
	quotient := x.mid / y.mid
	return newInterval(quotient, (x.radius+math.Abs(quotient)*y.radius)/max(y.mid-y.radius, 0))
}

func (x interval) max(y interval) interval {
	if x.radius == 0 && y.radius == 0 {
		if x.toRat().Cmp(y.toRat()) < 0 {
			return y
		}
		return x
	}
	x, y = x.toMidRadius(), y.toMidRadius()
	return interval{mid: max(x.mid, y.mid), radius: max(x.radius, y.radius)}
}

func (x interval) min(y interval) interval { return x.neg().max(y.neg()).neg() }

func (x interval) abs() interval { return x.max(x.neg()) }

// isPositive reports whether every number in x is greater than 0.
func (x interval) isPositive() bool {
	if x.exactValue != nil {
		return x.exactValue.Sign() > 0
	}
	return x.mid > x.radius
}

// isGreater reports whether every number in x is greater than every number in y.
func (x interval) isGreater(y interval) bool { return x.sub(y).isPositive() }

// dropRadius returns the midpoint of x as a new input, discarding the accumulated radius. An exact
// x is returned unchanged.
func (x interval) dropRadius() interval {
	if x.radius == 0 {
		return x
	}
	return newInterval(x.mid, 0)
}

func (x interval) String() string {
	if x.radius == 0 {
		return fmt.Sprintf("%.17g exactly", x.toMidRadius().mid)
	}
	return fmt.Sprintf("%.17g ± %.2g", x.mid, x.radius)
}
