package jsonnum

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Cursor parses one syntactically valid JSON value.
type Cursor struct{ unreadInput []byte }

// NewCursor returns a cursor at the start of data, which must be valid JSON.
func NewCursor(data []byte) *Cursor { return &Cursor{unreadInput: data} }

// peekByte skips whitespace and commas and returns the next byte, or 0 at the end of the input.
func (c *Cursor) peekByte() byte {
	for i, b := range c.unreadInput {
		if b > ' ' && b != ',' {
			c.unreadInput = c.unreadInput[i:]
			return b
		}
	}
	return 0
}

// IsAtArray reports whether the next value is an array.
func (c *Cursor) IsAtArray() bool { return c.peekByte() == '[' }

// IsAtMatrix reports whether the next value is an array whose first element is an array.
func (c *Cursor) IsAtMatrix() bool { return c.IsAtArray() && NewCursor(c.unreadInput[1:]).IsAtArray() }

// SkipNull consumes the next value if it is null, and reports whether it was.
func (c *Cursor) SkipNull() bool { return c.skipLiteral("null") }

func (c *Cursor) skipLiteral(literal string) bool {
	if c.peekByte() != literal[0] {
		return false
	}
	c.unreadInput = c.unreadInput[len(literal):]
	return true
}

// ReadArray calls readElement for each element of an array and returns the element count.
// readElement must consume the element. The element's index is prepended to the path of its error.
func (c *Cursor) ReadArray(readElement func(i int) error) (elementCount int, err error) {
	if !c.skipLiteral("[") {
		return 0, c.newTypeError("an array")
	}
	for ; !c.skipLiteral("]"); elementCount++ {
		if err := readElement(elementCount); err != nil {
			return elementCount, WrapPath("["+strconv.Itoa(elementCount)+"]", err)
		}
	}
	return elementCount, nil
}

// ReadArrayOrScalar is like [Cursor.ReadArray], but treats a scalar as an array of length 1, which is how R encodes it.
func (c *Cursor) ReadArrayOrScalar(readElement func(i int) error) (int, error) {
	if c.IsAtArray() {
		return c.ReadArray(readElement)
	}
	return 1, readElement(0)
}

// ReadSlice reads an array or a scalar into a non-nil slice, with readElement for each element.
func ReadSlice[T any](c *Cursor, readElement func(*Cursor) (T, error)) ([]T, error) {
	elements := []T{}
	_, err := c.ReadArrayOrScalar(func(int) error {
		element, err := readElement(c)
		elements = append(elements, element)
		return err
	})
	return elements, err
}

// ReadVector reads an array of numbers, or one unboxed number.
func (c *Cursor) ReadVector() ([]float64, error) { return ReadSlice(c, (*Cursor).ReadNumber) }

// ReadMatrix reads an array of vectors.
func (c *Cursor) ReadMatrix() ([][]float64, error) { return ReadSlice(c, (*Cursor).ReadVector) }

var nonFiniteTokens = map[string]float64{
	`null`: math.NaN(), `"nan"`: math.NaN(), `"-nan"`: math.NaN(), `"na"`: math.NaN(),
	`"inf"`: math.Inf(1), `"infinity"`: math.Inf(1),
	`"-inf"`: math.Inf(-1), `"-infinity"`: math.Inf(-1),
}

// ReadNumber reads a number. It decodes null, "NaN" and "NA" as NaN, and "Inf" and "Infinity"
// as an infinity, in any letter case.
func (c *Cursor) ReadNumber() (float64, error) {
	c.peekByte()
	tokenLength := 0
	for tokenLength < len(c.unreadInput) && c.unreadInput[tokenLength] > ' ' && c.unreadInput[tokenLength] != ',' && c.unreadInput[tokenLength] != ']' {
		tokenLength++
	}
	token := c.unreadInput[:tokenLength]
	x, err := strconv.ParseFloat(string(token), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		var ok bool
		if x, ok = nonFiniteTokens[strings.ToLower(string(token))]; !ok {
			return 0, c.newTypeError("a number")
		}
	}
	c.unreadInput = c.unreadInput[tokenLength:]
	return x, nil
}

// ReadBool reads true, false, 1 or 0.
func (c *Cursor) ReadBool() (bool, error) {
	if isTrue := c.skipLiteral("true"); isTrue || c.skipLiteral("false") {
		return isTrue, nil
	}
	startCursor := *c
	x, err := c.ReadNumber()
	if err != nil || x != 0 && x != 1 {
		return false, startCursor.newTypeError("true or false")
	}
	return x == 1, nil
}

// ReadIndex reads an integer that fits in 32 bits. It accepts an integral real such as 1.0.
func (c *Cursor) ReadIndex() (int, error) {
	x, err := c.ReadNumber()
	if x != math.Trunc(x) || math.Abs(x) > math.MaxInt32 {
		return 0, fmt.Errorf("expected an index, found %v", x)
	}
	return int(x), err
}

// newTypeError returns an error that names expectedType and quotes the start of the unread input.
func (c *Cursor) newTypeError(expectedType string) error {
	const maxExcerptLength = 24
	excerpt := bytes.ToValidUTF8(c.unreadInput[:min(len(c.unreadInput), maxExcerptLength)], nil)
	return fmt.Errorf("expected %s, found %s", expectedType, cmp.Or(string(excerpt), "the end of the input"))
}

// ReadMember parses rawValue, the value of an object member, with readValue, and prepends key to the path of an error.
// It returns the zero T if rawValue is empty or null.
func ReadMember[T any](key string, rawValue []byte, readValue func(*Cursor) (T, error)) (value T, err error) {
	if c := NewCursor(rawValue); len(rawValue) > 0 && !c.SkipNull() {
		value, err = readValue(c)
	}
	return value, WrapPath(key, err)
}
