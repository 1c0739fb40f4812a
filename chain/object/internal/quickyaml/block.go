// Package quickyaml converts everyday YAML straight to JSON, with no tree between.
// It gives the very bytes that sigs.k8s.io/yaml gives, or declines: anchors, tags,
// odd characters and every error are left to that library.
package quickyaml

import (
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"
)

const (
	maxDepth = 200
	// maxKey stays below the length at which YAML stops looking for a key's colon.
	maxKey = 1000
	// atEnd is the column past the last line, and so less than any indentation.
	atEnd = -1
)

// ToJSON converts one document, or reports false.
func ToJSON(document []byte) ([]byte, bool) { return convert(document, false) }

// RepeatsNoKey reports whether a document is everyday YAML in which no mapping gives a key twice.
func RepeatsNoKey(document []byte) bool {
	_, ok := convert(document, true)
	return ok
}

func convert(document []byte, declineRepeats bool) ([]byte, bool) {
	source := unsafe.String(unsafe.SliceData(document), len(document)) // no part of it outlives the call
	if !isOrdinaryText(source) {
		return nil, false
	}
	// A large document is usually a CRD, whose indentation is a third of it or more.
	room := max(min(len(source)+16, 64<<10), len(source)*2/3)
	p := parser{source: source, declineRepeats: declineRepeats, out: make([]byte, 0, room)}
	p.nextContent()
	if p.column == 0 && strings.HasPrefix(source[p.at:], "---\n") {
		p.at += len("---\n")
		p.nextContent()
	}
	rest := source[max(p.at-1, 0):]
	if strings.HasPrefix(source[p.at:], "---") || strings.HasPrefix(source[p.at:], "...") ||
		strings.Contains(rest, "\n---") || strings.Contains(rest, "\n...") {
		return nil, false
	}
	if p.column == atEnd {
		return []byte("null"), true
	}
	if !p.node(atEnd) || p.column != atEnd {
		return nil, false
	}
	return p.out, true
}

// isOrdinaryText rules out what YAML forbids, and line breaks other than \n.
func isOrdinaryText(s string) bool {
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c < 0x7f || c == '\n' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r < 0xA0 || r == 0x2028 || r == 0x2029 || r == 0xFEFF || r >= utf8.RuneError && r <= 0xFFFF {
			return false
		}
		i += size
	}
	return true
}

// parser's methods report false to decline. Each that reads a block node ends at
// the next line's content, with column set.
type parser struct {
	source     string
	at, column int
	depth      int

	declineRepeats bool

	out     []byte
	members []member // of all open mappings
	scratch []byte
}

// member is where a key and its value stand in out.
type member struct {
	key        string
	start, end int
}

// peek returns a byte ahead; the end of the text reads as a line break.
func (p *parser) peek(ahead int) byte {
	if p.at+ahead < len(p.source) {
		return p.source[p.at+ahead]
	}
	return '\n'
}

func isBlank(c byte) bool { return c == ' ' || c == '\n' }

func (p *parser) skipSpaces() int {
	start, at := p.at, p.at
	for at < len(p.source) && p.source[at] == ' ' {
		at++
	}
	p.at = at
	return at - start
}

func (p *parser) lineEnd() int {
	if n := strings.IndexByte(p.source[p.at:], '\n'); n >= 0 {
		return p.at + n
	}
	return len(p.source)
}

// nextContent moves from the start of a line past blank lines and comments.
func (p *parser) nextContent() {
	for p.at < len(p.source) {
		p.column = p.skipSpaces()
		if c := p.peek(0); c != '\n' && c != '#' {
			return
		}
		p.at = p.lineEnd() + 1
	}
	p.at, p.column = len(p.source), atEnd
}

// endsLine moves to the next content if nothing but a comment is left on the line.
func (p *parser) endsLine() bool {
	p.skipSpaces()
	if c := p.peek(0); c != '\n' && (c != '#' || p.source[p.at-1] != ' ') {
		return false
	}
	p.at = p.lineEnd() + 1
	p.nextContent()
	return true
}

func (p *parser) atDash() bool { return p.peek(0) == '-' && isBlank(p.peek(1)) }

// node reads what starts a line or follows a dash, inside a collection at parent.
func (p *parser) node(parent int) bool {
	if p.depth++; p.depth > maxDepth {
		return false
	}
	defer func() { p.depth-- }()
	if p.atDash() {
		return p.sequence()
	}
	if key, ok := p.key(); ok {
		return p.mapping(key)
	}
	return p.value(parent)
}

func (p *parser) sequence() bool {
	column := p.column
	for separator := byte('['); p.column == column && p.atDash(); separator = ',' {
		p.out = append(p.out, separator)
		dash := p.at
		p.at++
		if !p.endsLine() {
			p.column = column + p.at - dash
		}
		if p.column <= column {
			p.out = append(p.out, "null"...)
		} else if !p.node(column) {
			return false
		}
	}
	p.out = append(p.out, ']')
	return p.column <= column
}

func (p *parser) mapping(key string) bool {
	column, first := p.column, len(p.members)
	for separator := byte('{'); ; separator = ',' {
		start := p.openMember(separator, key)
		ok := true
		switch {
		case !p.endsLine():
			ok = p.value(column)
		case p.column > column, p.column == column && p.atDash():
			ok = p.node(column)
		default:
			p.out = append(p.out, "null"...)
		}
		if !ok || p.column > column {
			return false
		}
		p.members = append(p.members, member{key, start, len(p.out)})
		if p.column < column {
			return p.closeMapping(first)
		}
		if key, ok = p.key(); !ok {
			return false
		}
	}
}

func (p *parser) openMember(separator byte, key string) (start int) {
	p.out = append(p.out, separator)
	start = len(p.out)
	p.out = append(appendString(p.out, key), ':')
	return start
}

// closeMapping sorts the members from first on. Of a repeated key, the last stays.
// It declines a repeated apiVersion, which the caller examines: it may start a second object.
func (p *parser) closeMapping(first int) bool {
	members := p.members[first:]
	p.members = p.members[:first]
	inOrder := true
	for i := 1; i < len(members) && inOrder; i++ {
		inOrder = members[i-1].key < members[i].key
	}
	if !inOrder {
		start := members[0].start
		p.scratch = append(p.scratch[:0], p.out[start:]...)
		p.out = p.out[:start]
		slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
		for i, m := range members {
			if i+1 == len(members) || members[i+1].key != m.key {
				p.out = append(append(p.out, p.scratch[m.start-start:m.end-start]...), ',')
			} else if p.declineRepeats || m.key == "apiVersion" {
				return false
			}
		}
		p.out = p.out[:len(p.out)-1]
	}
	p.out = append(p.out, '}')
	return true
}

// key reads a key and its colon, or moves nothing.
func (p *parser) key() (string, bool) {
	start := p.at
	var key string
	var ok bool
	if c := p.peek(0); c == '"' || c == '\'' {
		key, ok = p.quoted()
		p.skipSpaces()
	} else if p.atPlain() {
		key = p.plainLine()
		ok = isStringKey(key)
	}
	if !ok || !p.atColonOfKey(start, key) || !isBlank(p.peek(1)) {
		p.at = start
		return "", false
	}
	p.at++
	return key, true
}

func (p *parser) atColonOfKey(start int, key string) bool {
	return p.peek(0) == ':' && key != "<<" && p.at-start < maxKey && strings.IndexByte(p.source[start:p.at], '\n') < 0
}

// value reads anything but a block collection.
func (p *parser) value(parent int) bool {
	switch p.peek(0) {
	case '|', '>':
		return parent != atEnd && p.blockScalar(parent)
	case '"', '\'', '[', '{':
		return p.flowNode() && p.endsLine()
	}
	return p.atPlain() && p.plain(parent)
}
