package envelope

import "github.com/log2span/log2span/converter/internal/jsonscan"

// A syntax follows JSON as it arrives in pieces, far enough to tell at which
// byte it stops being JSON. Like package jsonscan it allows a trailing comma,
// and takes any word for a literal.
type syntax struct {
	frames   []frame
	expects  expectation
	inString bool
	escaped  bool
}

// A frame is an object or array that is still open.
type frame struct {
	isArray bool
	at      int // of its bracket in the document's text
	indent  int // of the line that opened it
}

type expectation uint8

const (
	aValue expectation = iota
	aKey
	aColon
	aComma
	moreLiteral // the rest of a number or word, or else a comma
)

// A token is what a byte means to the reader of a document.
type token uint8

const (
	otherToken   token = iota
	opening            // a bracket; its frame is now the last
	closing            // a bracket; its frame is gone
	elementComma       // between two elements of an array
	syntaxError
)

func (s *syntax) open() bool { return len(s.frames) > 0 }

func (s *syntax) innermost() *frame { return &s.frames[len(s.frames)-1] }

// next takes the token that begins at text[i], and returns the offset of its
// last byte. Between documents it passes over all but an opening bracket.
func (s *syntax) next(text string, i int) (t token, last int) {
	c := text[i]
	switch {
	case s.inString:
		return otherToken, s.skipString(text, i)
	case c == '{' || c == '[':
		if s.open() && s.expects != aValue {
			return syntaxError, i
		}
		s.frames = append(s.frames, frame{isArray: c == '['})
		s.expectItem()
		return opening, i
	case !s.open():
	case c <= ' ':
		if s.expects == moreLiteral {
			s.expects = aComma
		}
	default:
		return s.inside(c), i
	}
	return otherToken, i
}

// inside takes a byte that is neither white space nor an opening bracket.
func (s *syntax) inside(c byte) token {
	afterValue := s.expects == aComma || s.expects == moreLiteral
	inArray := s.innermost().isArray
	switch {
	case c == '"' && s.expects == aKey:
		s.inString, s.expects = true, aColon
	case c == '"' && s.expects == aValue:
		s.inString, s.expects = true, aComma
	case c == ':' && s.expects == aColon:
		s.expects = aValue
	case c == ',' && afterValue:
		s.expectItem()
		if inArray {
			return elementComma
		}
	case c == ']' && inArray, c == '}' && !inArray && (afterValue || s.expects == aKey):
		s.frames, s.expects = s.frames[:len(s.frames)-1], aComma
		return closing
	case isLiteral(c) && (s.expects == aValue || s.expects == moreLiteral):
		s.expects = moreLiteral
	default:
		return syntaxError
	}
	return otherToken
}

func (s *syntax) expectItem() {
	s.expects = aKey
	if s.innermost().isArray {
		s.expects = aValue
	}
}

func isLiteral(c byte) bool { return c != '"' && c != ':' && c != ',' && c != ']' && c != '}' }

// skipString returns the offset of the open string's closing quote, or of the last byte of text.
func (s *syntax) skipString(text string, i int) int {
	if s.escaped {
		s.escaped = false
		return i
	}
	if end := jsonscan.StringEnd(text, i); end >= 0 {
		s.inString = false
		return end
	}
	for j := len(text) - 1; j >= i && text[j] == '\\'; j-- {
		s.escaped = !s.escaped
	}
	return len(text) - 1
}
