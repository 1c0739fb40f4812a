package subst

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	lineBreaks = "\n\r\u0085\u2028\u2029"
	whitespace = " \t" + lineBreaks
)

// cursor moves forward through YAML text, counting lines and columns as the parser does.
type cursor struct {
	source       string
	offset       int
	line, column int
}

// span is where a scalar stands in the text.
type span struct {
	start, end int
	// comment is what followed a block scalar's header, within the span.
	comment string
	// indent goes before a block scalar that starts its line, as it may at its
	// key's own column, where no other scalar can.
	indent string
}

// scalarSpan finds a scalar. The parser tells only where its anchor or tag starts.
func (c *cursor) scalarSpan(n *yaml.Node) span {
	c.seek(n.Line, n.Column)
	start := c.skipProperties(c.offset)
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		end := start + 1
		for ; c.source[end] != '"'; end++ {
			if c.source[end] == '\\' {
				end++
			}
		}
		return span{start: start, end: end + 1}
	case n.Style&yaml.SingleQuotedStyle != 0:
		end := start
		for end < len(c.source) && c.source[end] == '\'' {
			end += strings.IndexByte(c.source[end+1:], '\'') + 2
		}
		return span{start: start, end: end}
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		body := c.skipUntil(start, lineBreaks)
		found := span{start: start, end: c.skipBlankLines(c.skipValue(body, n.Value))}
		if hash := strings.IndexByte(c.source[start:body], '#'); hash >= 0 {
			found.comment = " " + c.source[start+hash:body]
		}
		if before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(c.source[:start], " ")); strings.ContainsRune(lineBreaks, before) {
			found.indent = " "
		}
		return found
	default:
		return span{start: start, end: c.skipValue(start, n.Value)}
	}
}

func (c *cursor) seek(line, column int) {
	for c.line < line || c.column < column {
		r, size := utf8.DecodeRuneInString(c.source[c.offset:])
		if strings.HasPrefix(c.source[c.offset:], "\r\n") {
			size = 2
		}
		c.offset += size
		c.column++
		if strings.ContainsRune(lineBreaks, r) {
			c.line, c.column = c.line+1, 1
		}
	}
}

func (c *cursor) skipProperties(at int) int {
	for {
		switch c.source[at] {
		case '&', '!':
			at = c.skipUntil(at, whitespace)
		case '#':
			at = c.skipUntil(at, lineBreaks)
		default:
			return at
		}
		at = c.skipWhitespace(at)
	}
}

// skipValue passes the text of a scalar without escapes, which differs from its
// value in whitespace alone.
func (c *cursor) skipValue(at int, value string) int {
	for _, r := range value {
		if !strings.ContainsRune(whitespace, r) {
			at = c.skipWhitespace(at) + utf8.RuneLen(r)
		}
	}
	return at
}

// skipBlankLines passes the space that ends a block scalar, up to its last line break.
func (c *cursor) skipBlankLines(at int) int {
	blank := c.source[at:c.skipWhitespace(at)]
	last := strings.LastIndexAny(blank, lineBreaks)
	if last < 0 {
		return at + len(blank)
	}
	return at + len(strings.TrimSuffix(blank[:last], "\r"))
}

func (c *cursor) skipWhitespace(at int) int {
	return len(c.source) - len(strings.TrimLeft(c.source[at:], whitespace))
}

func (c *cursor) skipUntil(at int, stops string) int {
	if n := strings.IndexAny(c.source[at:], stops); n >= 0 {
		return at + n
	}
	return len(c.source)
}
