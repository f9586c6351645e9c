package jsonnum

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// ToDecimal returns the shortest decimal that round-trips to x, or nil if x is not finite.
func ToDecimal(x float64) *big.Rat {
	decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return decimal
}

// A Number is a float64 with its exact rational value. Fraction is nil if the exact value is ToDecimal(Float).
type Number struct {
	Float    float64
	Fraction *big.Rat
}

// NewNumber returns the Number whose exact value is fraction. Its Float is infinite on overflow.
func NewNumber(fraction *big.Rat) Number {
	x, _ := fraction.Float64()
	if math.IsInf(x, 0) || ToDecimal(x).Cmp(fraction) == 0 {
		return Number{Float: x}
	}
	return Number{x, fraction}
}

// ToRational returns the exact value of n, which must be finite. The caller must not modify the result.
func (n Number) ToRational() *big.Rat {
	if n.Fraction != nil {
		return n.Fraction
	}
	return ToDecimal(n.Float)
}

// NegateNumber returns −n. It never returns negative zero.
func (n Number) NegateNumber() Number {
	if n.Fraction != nil {
		return Number{0 - n.Float, new(big.Rat).Neg(n.Fraction)}
	}
	return Number{Float: 0 - n.Float}
}

// ParseFraction parses a finite quotient such as "1/3" or "0.5 / 7".
func ParseFraction(text string) (Number, error) {
	numeratorText, denominatorText, _ := strings.Cut(text, "/")
	numerator, denominator := parseOperand(numeratorText), parseOperand(denominatorText)
	if numerator != nil && denominator != nil && denominator.Sign() != 0 {
		if n := NewNumber(numerator.Quo(numerator, denominator)); !math.IsInf(n.Float, 0) {
			return n, nil
		}
	}
	return Number{}, fmt.Errorf("%.40q is not a finite fraction", text)
}

// parseOperand parses an integer exactly, and any other number as a float64. It returns nil if text is not a finite number.
func parseOperand(text string) *big.Rat {
	const maxDigitCount = 20_000 // reducing a fraction takes time quadratic in its length
	text = strings.TrimSpace(text)
	if len(text) > maxDigitCount {
		return nil
	}
	if integer, ok := new(big.Int).SetString(text, 10); ok {
		return new(big.Rat).SetInt(integer)
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	return ToDecimal(x)
}

// ReadNumberOrFraction is like [Cursor.ReadNumber], but also reads a string such as "1/3".
func (c *Cursor) ReadNumberOrFraction() (Number, error) {
	if c.peekByte() == '"' {
		if text, unreadInput, _ := bytes.Cut(c.unreadInput[1:], []byte(`"`)); bytes.ContainsRune(text, '/') {
			c.unreadInput = unreadInput
			return ParseFraction(strings.ReplaceAll(string(text), `\/`, "/"))
		}
	}
	x, err := c.ReadNumber()
	return Number{Float: x}, err
}
