package quickyaml

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func (p *parser) atPlain() bool {
	switch p.peek(0) {
	case '-':
		return !isBlank(p.peek(1)) && p.peek(1) != '\t'
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`', '\t', '\n':
		return false
	}
	return true
}

var mayEndPlain = [256]bool{':': true, '#': true, '\n': true, '\t': true}

// plainLine reads up to a key's colon, a comment, a tab or the end of the line.
func (p *parser) plainLine() string {
	s, start, at := p.source, p.at, p.at
	for ; at < len(s); at++ {
		c := s[at]
		if !mayEndPlain[c] || c == '#' && s[at-1] != ' ' || c == ':' && at+1 < len(s) && !isBlank(s[at+1]) {
			continue
		}
		break
	}
	p.at = at
	return strings.TrimRight(s[start:at], " ")
}

// plain reads an unquoted value, which goes on over lines indented beyond parent.
func (p *parser) plain(parent int) bool {
	text := p.plainLine()
	p.scratch = p.scratch[:0]
	for p.peek(0) == '\n' {
		end := p.at
		breaks, column := p.skipBreaks()
		if column <= parent || p.at >= len(p.source) || p.peek(0) == '#' {
			p.at = end
			break
		}
		p.scratch = appendFold(append(p.scratch, text...), breaks)
		text = p.plainLine()
	}
	if len(p.scratch) > 0 {
		p.scratch = append(p.scratch, text...)
		p.out = appendString(p.out, p.scratch)
	} else if !p.appendPlain(text) {
		return false
	}
	return p.endsLine()
}

// skipBreaks moves from a line's end to the next text, and gives that text's column.
func (p *parser) skipBreaks() (breaks, column int) {
	for p.at < len(p.source) && p.source[p.at] == '\n' {
		p.at++
		breaks++
		column = p.skipSpaces()
	}
	return breaks, column
}

// appendFold turns one line break into a space, and drops the first of several.
func appendFold(text []byte, breaks int) []byte {
	if breaks == 1 {
		return append(text, ' ')
	}
	return appendBreaks(text, breaks-1)
}

func appendBreaks(text []byte, breaks int) []byte {
	for range breaks {
		text = append(text, '\n')
	}
	return text
}

func (p *parser) quoted() (string, bool) {
	quote, stops := p.peek(0), "'\n"
	if quote == '"' {
		stops = "\"\\\n"
	}
	p.at++
	text := p.scratch[:0]
	for start := p.at; ; {
		n := strings.IndexAny(p.source[p.at:], stops)
		if n < 0 {
			return "", false
		}
		run, isFirst := p.source[p.at:p.at+n], p.at == start
		p.at += n
		switch c := p.peek(0); {
		case c == '\n':
			breaks, _ := p.skipBreaks()
			if p.peek(0) == '\t' {
				return "", false
			}
			text = appendFold(append(text, strings.TrimRight(run, " \t")...), breaks)
		case c == '\\':
			var ok bool
			if text, ok = p.escape(append(text, run...)); !ok {
				return "", false
			}
		case c == '\'' && p.peek(1) == '\'':
			text = append(append(text, run...), '\'')
			p.at += 2
		case isFirst:
			p.at++
			return run, true
		default:
			p.at++
			p.scratch = append(text, run...)
			return string(p.scratch), true
		}
	}
}

func (p *parser) escape(text []byte) ([]byte, bool) {
	p.at++
	switch c := p.peek(0); c {
	case '\n':
		breaks, _ := p.skipBreaks()
		return appendBreaks(text, breaks-1), p.peek(0) != '\t'
	case '"', '\\', ' ':
		p.at++
		return append(text, c), true
	case 'n', 't', 'r', 'u':
		r, _, rest, err := strconv.UnquoteChar(p.source[p.at-1:], '"')
		p.at = len(p.source) - len(rest)
		return utf8.AppendRune(text, r), err == nil && r != 0x2028 && r != 0x2029
	}
	return nil, false
}

func (p *parser) blockScalar(parent int) bool {
	folded, chomp, indent := p.peek(0) == '>', byte(0), 0
	for p.at++; ; p.at++ {
		if c := p.peek(0); chomp == 0 && (c == '+' || c == '-') {
			chomp = c
		} else if indent == 0 && c >= '1' && c <= '9' {
			indent = parent + int(c-'0')
		} else {
			break
		}
	}
	if spaces := p.skipSpaces(); p.peek(0) != '\n' && (spaces == 0 || p.peek(0) != '#') {
		return false
	}
	p.at = min(p.lineEnd()+1, len(p.source))
	if indent == 0 {
		if indent = p.detectIndent(parent); indent == 0 {
			return false
		}
	}

	text, breaks, started, wasIndented := p.scratch[:0], 0, false, false
	for p.at < len(p.source) {
		end := p.lineEnd()
		line := p.source[p.at:end]
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		if end == len(p.source) {
			return false // without its line break, a last line chomps differently
		}
		if spaces < len(line) && spaces < indent {
			break
		}
		if p.at = end + 1; len(line) <= indent {
			breaks++
			continue
		}
		isIndented := line[indent] == ' ' || line[indent] == '\t'
		if folded && started && !isIndented && !wasIndented {
			text = appendFold(text, breaks)
		} else {
			text = appendBreaks(text, breaks)
		}
		text, breaks, started, wasIndented = append(text, line[indent:]...), 1, true, isIndented
	}
	if chomp == '+' {
		text = appendBreaks(text, breaks)
	} else if chomp == 0 && started {
		text = append(text, '\n')
	}
	p.scratch, p.out = text, appendString(p.out, text)
	p.nextContent()
	return true
}

// detectIndent takes the widest of the blank lines and the first line of text. It
// gives 0 where a tab leaves that in doubt.
func (p *parser) detectIndent(parent int) int {
	start, indent := p.at, parent+1
	for {
		indent = max(indent, p.skipSpaces())
		if p.at >= len(p.source) || p.peek(0) != '\n' {
			break
		}
		p.at++
	}
	if p.peek(0) == '\t' {
		return 0
	}
	p.at = start
	return indent
}
