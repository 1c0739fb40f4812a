package fault

import "strings"

// Nearest returns the candidate that name is most likely a slip for, or "".
func Nearest(name string, candidates []string) string {
	const longest = 256 // the distance is quadratic, and names come from tenants
	if len(name) > longest {
		return ""
	}
	best, bestDistance := "", min((len(name)+2)/3, 3)+1
	for _, candidate := range candidates {
		if candidate == name || len(candidate) > longest {
			continue
		}
		d := editDistance(strings.ToLower(name), strings.ToLower(candidate))
		if d < bestDistance && d < len(name) {
			best, bestDistance = candidate, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal = row[j+1]
			row[j+1] = min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
