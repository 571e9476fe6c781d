// Package bom reads the text that editors and shells on Windows save, which starts with a byte-order mark.
package bom

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Strip returns text without its mark, and in UTF-8 if the mark says UTF-16. It copies no other text.
func Strip(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte("\xff\xfe")) && !bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what it cannot decode.
	return text
}
