package text

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for length := range 300 { // past the size of the library's buffer
		want := string([]rune(strings.Repeat("aé\n😀", 75))[:length])
		saved := []string{want, "\uFEFF" + want}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String("\uFEFF" + want)
			if err != nil {
				t.Fatal(err)
			}
			saved = append(saved, wide)
		}
		for _, data := range saved {
			if decoded, asString := Decode([]byte(data)), String([]byte(data)); string(decoded) != want || asString != want {
				t.Fatalf("%q gives %q and %q, want %q", data, decoded, asString, want)
			}
		}
	}
}

func TestBytesWithNoMarkStayAsTheyAre(t *testing.T) {
	for _, data := range []string{"\xff", "\xef\xbb", "caf\xe9", "a\uFEFF", strings.Repeat("\x00\x80", 200)} {
		if decoded, asString := Decode([]byte(data)), String([]byte(data)); string(decoded) != data || asString != data {
			t.Errorf("%q gives %q and %q", data, decoded, asString)
		}
	}
}
