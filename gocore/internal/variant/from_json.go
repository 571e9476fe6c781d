package variant

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/internal/bom"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// JSON adds the value that some JSON text spells. As in Spark's parse_json, a numeral without an exponent is an
// integer or a decimal if it has at most 38 digits, any other is a double, and no object may have a key twice.
//
// It parses in one pass, straight into the encoding. encoding/json would box every token.
func (b *Builder) JSON(text []byte) error {
	p := parser{Builder: b, text: bom.Strip(text)}
	return p.document()
}

type parser struct {
	*Builder
	text []byte
	at   int
	// tagged says that the text is that of TaggedJSON.
	tagged    bool
	unescaped []byte
}

func (p *parser) document() error {
	if len(p.text) > MaxSize {
		return errTooLarge
	}
	if err := p.parse(0); err != nil {
		return err
	}
	p.skipBlanks()
	if p.at < len(p.text) {
		return p.expected("the end")
	}
	return nil
}

func (p *parser) expected(what string) error {
	return fmt.Errorf("expected %s at character %d", what, utf8.RuneCount(p.text[:p.at])+1)
}

// peek returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) skipBlanks() {
	for b := p.peek(); b == ' ' || b == '\n' || b == '\r' || b == '\t'; b = p.peek() {
		p.at++
	}
}

// takes passes a word if it comes next.
func (p *parser) takes(word string) bool {
	found := len(p.text)-p.at >= len(word) && string(p.text[p.at:p.at+len(word)]) == word
	if found {
		p.at += len(word)
	}
	return found
}

// takesSymbol is takes after any blanks.
func (p *parser) takesSymbol(symbol byte) bool {
	p.skipBlanks()
	found := p.peek() == symbol
	if found {
		p.at++
	}
	return found
}

func (p *parser) parse(depth int) error {
	p.skipBlanks()
	switch first := p.peek(); {
	case first == '"':
		text, err := p.quoted()
		p.Bytes(String, text)
		return err
	case p.tagged && p.takes(tagStart):
		return p.taggedValue()
	case (first == '{' || first == '[') && depth == MaxDepth:
		return errTooDeep
	case p.takesSymbol('{'):
		return p.object(depth + 1)
	case p.takesSymbol('['):
		return p.array(depth + 1)
	case p.takes("true"), p.takes("false"):
		p.Bool(first == 't')
	case p.takes("null"):
		p.Null()
	case p.tagged && p.takes("NaN"):
		p.Double(math.NaN())
	case p.tagged && p.takes("Infinity"):
		p.Double(math.Inf(1))
	case p.tagged && p.takes("-Infinity"):
		p.Double(math.Inf(-1))
	default:
		return p.number(!p.tagged)
	}
	return nil
}

func (p *parser) object(depth int) error {
	opened := p.Open()
	for first := true; !p.takesSymbol('}'); first = false {
		if !first && !p.takesSymbol(',') {
			return p.expected("a comma or }")
		}
		key, err := p.quoted()
		if err != nil {
			return err
		}
		if !p.takesSymbol(':') {
			return p.expected("a colon")
		}
		p.Field(key)
		if err := p.parse(depth); err != nil {
			return err
		}
	}
	return p.CloseObject(opened)
}

func (p *parser) array(depth int) error {
	opened := p.Open()
	for first := true; !p.takesSymbol(']'); first = false {
		if !first && !p.takesSymbol(',') {
			return p.expected("a comma or ]")
		}
		p.Element()
		if err := p.parse(depth); err != nil {
			return err
		}
	}
	p.CloseArray(opened)
	return nil
}

func (p *parser) digits() []byte {
	start := p.at
	for p.peek()-'0' <= 9 {
		p.at++
	}
	return p.text[start:p.at]
}

// number reads a numeral. One with a fraction is a decimal only on request.
func (p *parser) number(asDecimal bool) error {
	start := p.at
	negative := p.takes("-")
	whole := p.digits()
	if len(whole) == 0 || (len(whole) > 1 && whole[0] == '0') {
		p.at = start
		return p.expected("a value")
	}
	var fraction []byte
	if p.takes(".") {
		fraction = p.digits()
		if len(fraction) == 0 {
			return p.expected("a digit")
		}
	}
	hasExponent := p.takes("e") || p.takes("E")
	if hasExponent {
		_ = p.takes("+") || p.takes("-")
		if len(p.digits()) == 0 {
			return p.expected("a digit")
		}
	}
	whole = bytes.TrimLeft(whole, "0")
	isExact := !hasExponent && (asDecimal || fraction == nil)
	switch {
	case isExact && len(whole)+len(fraction) <= maxDigits:
		p.exactNumber(negative, whole, fraction)
		return nil
	case isExact && p.tagged:
		return fmt.Errorf("a number has more than %d digits", maxDigits)
	}
	number, err := strconv.ParseFloat(string(p.text[start:p.at]), 64)
	if err != nil {
		p.at = start
		return p.expected("a number that a double can hold")
	}
	p.Double(number)
	return nil
}

func (p *parser) exactNumber(negative bool, whole, fraction []byte) {
	unscaled := withDigits(withDigits(types.Int128{}, whole), fraction)
	if negative {
		unscaled = unscaled.Negate()
	}
	if integer, fits := AsInt64(unscaled); fits && fraction == nil {
		p.Int(integer)
	} else {
		p.Decimal(unscaled, len(fraction))
	}
}

// withDigits puts digits at the end of a number, as many at a time as 64 bits hold.
func withDigits(number types.Int128, digits []byte) types.Int128 {
	for len(digits) > 0 {
		count, part := min(len(digits), 18), uint64(0)
		for _, digit := range digits[:count] {
			part = 10*part + uint64(digit-'0')
		}
		number, digits = number.Mul(decimal128.GetScaleMultiplier(count)).Add(decimal128.FromU64(part)), digits[count:]
	}
	return number
}
