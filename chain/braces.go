package chain

import "iter"

// withoutBraces yields the globs that a valid one stands for: a{b,c} gives ab and ac.
func withoutBraces(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		before, choices, after := cutBraces(pattern)
		if choices == nil {
			yield(pattern)
		}
		for _, choice := range choices {
			for plain := range withoutBraces(before + choice + after) {
				if !yield(plain) {
					return
				}
			}
		}
	}
}

// cutBraces cuts a glob around its first braces that are neither escaped nor in a [class].
func cutBraces(pattern string) (before string, choices []string, after string) {
	depth, start, inClass := 0, 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				before, start = pattern[:i], i+1
			}
		case c == ',' && depth == 1:
			choices, start = append(choices, pattern[start:i]), i+1
		case c == '}':
			if depth--; depth == 0 {
				return before, append(choices, pattern[start:i]), pattern[i+1:]
			}
		}
	}
	return pattern, nil, ""
}
