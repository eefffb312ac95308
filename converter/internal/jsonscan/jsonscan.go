// Package jsonscan splits JSON text into members and elements without copying
// it. Unlike a decoder it returns what it could read of a text that was cut,
// and tells a cut from a syntax error, which is how the lines of a damaged
// export are kept. BenchmarkObject compares it with encoding/json.
package jsonscan

import (
	"iter"
	"strings"
)

// A Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Literal Kind = iota // a number, true, false or null; or text that needs no decoding
	String
	Object
	Array
)

// A Value is undecoded JSON. Raw has a string's content without its quotes,
// and an object's or array's with its brackets.
type Value struct {
	Raw  string
	Kind Kind
}

// Plain returns a value that stands for text itself, so that the columns of a
// table can be read as the members of an object are.
func Plain(text string) Value { return Value{Raw: text, Kind: Literal} }

// Text returns the decoded content of a string, and Raw for other kinds.
func (v Value) Text() string {
	if v.Kind != String {
		return v.Raw
	}
	return Unescape(v.Raw)
}

// Scalar reports whether v is neither an object nor an array.
func (v Value) Scalar() bool { return v.Kind <= String }

// A Member is one key of an object, undecoded, and its value.
type Member struct {
	Key string
	Value
}

// A Status says how a text ended.
type Status uint8

// The ways a text can end.
const (
	Whole     Status = iota
	Cut              // it is sound as far as it goes
	Malformed        // it is not JSON
)

// Members appends the members of the object that begins at s[0] to into, and
// returns the text after the object. If s was cut, the last value may be too.
func Members(s string, into []Member) (members []Member, rest string, status Status) {
	for i := skipSpace(s, 1); i < len(s); {
		if s[i] == '}' { // empty, or after a comma that an editor left
			return into, s[i+1:], Whole
		}
		if s[i] != '"' {
			return into, "", Malformed
		}
		end := StringEnd(s, i+1)
		if end < 0 {
			break
		}
		key := s[i+1 : end]
		if i = skipSpace(s, end+1); i == len(s) {
			break
		}
		if s[i] != ':' {
			return into, "", Malformed
		}
		if i = skipSpace(s, i+1); i == len(s) {
			break
		}
		var v Value
		v, i = value(s, i)
		into = append(into, Member{key, v})
		if i = skipSpace(s, i); i == len(s) {
			break
		}
		switch s[i] {
		case '}':
			return into, s[i+1:], Whole
		case ',':
			i = skipSpace(s, i+1)
		default:
			return into, "", Malformed
		}
	}
	return into, "", Cut
}

// Elements yields the elements of the array that begins at s[0], as far as it is sound.
func Elements(s string) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := skipSpace(s, 1); i < len(s) && s[i] != ']'; i = skipSpace(s, i+1) {
			var v Value
			v, i = value(s, i)
			if i = skipSpace(s, i); !yield(v) || i == len(s) || s[i] != ',' {
				return
			}
		}
	}
}

// value returns the value at s[i] and the offset after it.
func value(s string, i int) (Value, int) {
	switch s[i] {
	case '"':
		end := StringEnd(s, i+1)
		if end < 0 {
			return Value{s[i+1:], String}, len(s)
		}
		return Value{s[i+1 : end], String}, end + 1
	case '{':
		end := containerEnd(s, i)
		return Value{s[i:end], Object}, end
	case '[':
		end := containerEnd(s, i)
		return Value{s[i:end], Array}, end
	}
	end := i
	for end < len(s) && s[end] > ' ' && s[end] != ',' && s[end] != '}' && s[end] != ']' {
		end++
	}
	return Value{s[i:end], Literal}, end
}

// containerEnd returns the offset after the object or array at s[i], or len(s).
func containerEnd(s string, i int) int {
	for depth := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			if i = StringEnd(s, i+1); i < 0 {
				return len(s)
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// StringEnd returns the offset of the quote that closes the string whose
// content begins at s[from], or -1.
func StringEnd(s string, from int) int {
	for i := from; ; i++ {
		n := strings.IndexByte(s[i:], '"')
		if n < 0 {
			return -1
		}
		i += n
		slashes := 0
		for i-slashes > from && s[i-slashes-1] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
	}
}

func skipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' {
		i++
	}
	return i
}

// Pairs appends the key=value pairs at the front of s, as logfmt and klog print
// them, to into. It returns the text from the first word that is no such pair.
func Pairs(s string, into []Member) (pairs []Member, rest string) {
	for s = strings.TrimLeft(s, " "); s != ""; s = strings.TrimLeft(s, " ") {
		n := strings.IndexByte(s[:min(len(s), 64)], '=')
		if n < 1 || strings.ContainsAny(s[:n], ` "`) {
			break
		}
		m := Member{Key: s[:n]}
		s = s[n+1:]
		if !strings.HasPrefix(s, `"`) {
			m.Raw, s, _ = strings.Cut(s, " ")
		} else if end := StringEnd(s, 1); end >= 0 {
			m.Value, s = Value{Raw: s[1:end], Kind: String}, s[end+1:]
		} else {
			m.Value, s = Value{Raw: s[1:], Kind: String}, ""
		}
		into = append(into, m)
	}
	return into, s
}

// Find returns the value of the first member with that key. It is empty if there is none.
func Find(members []Member, key string) Value {
	for i := range members {
		if members[i].Key == key {
			return members[i].Value
		}
	}
	return Value{}
}
