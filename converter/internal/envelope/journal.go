package envelope

import (
	"encoding/binary"
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// A journalEntry gathers one entry of journalctl -o export or -o verbose, which
// put each field on a line of its own, in any order.
type journalEntry struct {
	first   line
	members []jsonscan.Member
	bytes   int
	// binary is the MESSAGE being read in export's form for values that hold
	// control characters: the name, a newline, a length of 8 bytes, the value.
	binary []byte
}

// peelJournalEntry begins an entry at its first field, or at verbose's
// "Wed 2024-02-07 14:21:41.473942 CET [s=...]".
func peelJournalEntry(u *Unwrapper, l *line) bool {
	e := &u.entry
	key, value, isField := cutJournalField(l.text)
	if !isField {
		_, rest := cutWord(l.text)
		stamp, rest, ok := cutWeekdayTime(rest)
		if !ok || !strings.HasPrefix(rest, "[s=") {
			return false
		}
		l.setStamp(stamp)
	} else if key != "MESSAGE" && key[0] != '_' {
		return false
	}
	if e.members != nil { // an entry inside an entry
		return false
	}
	if !u.needsState() {
		*e = journalEntry{first: *l, members: []jsonscan.Member{{Key: key, Value: jsonscan.Plain(value)}}}
	}
	return true
}

func cutJournalField(s string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(s, "=")
	return key, value, ok && key != "" && strings.Trim(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
}

// continues takes l if it is part of the open entry, and ends the entry if not.
func (e *journalEntry) continues(u *Unwrapper, l *line) bool {
	if e.members == nil || l.depth != e.first.depth {
		return false
	}
	text := strings.TrimLeft(l.text, " ")
	key, value, isField := cutJournalField(text)
	last := &e.members[len(e.members)-1]
	e.bytes += len(l.text) + 64
	switch {
	case e.bytes > MaxLine, e.binary != nil && strings.HasPrefix(text, "__CURSOR="): // the length was wrong, or the value is cut
		return e.finishBefore(u, l)
	case e.binary != nil:
		e.binary = append(append(e.binary, l.text...), '\n')
		if len(e.binary) < 8 {
			break
		}
		size := binary.LittleEndian.Uint64(e.binary)
		if size > MaxLine { // no length: the line before was cut after its key
			e.binary = nil
			return e.finishBefore(u, l)
		}
		if uint64(len(e.binary)-8) > size {
			last.Raw, e.binary = string(e.binary[8:]), nil
		}
	case isField && (key != "MESSAGE" || raw(e.members, key) == ""):
		e.members = append(e.members, jsonscan.Member{Key: key, Value: jsonscan.Plain(value)})
	case l.text == "MESSAGE":
		e.members, e.binary = append(e.members, jsonscan.Member{Key: l.text}), []byte{}
	case last.Key == "MESSAGE" && strings.HasPrefix(l.text, "      ") && len(last.Raw) < 64<<10:
		last.Raw += "\n" + text // verbose indents the later lines of a message
	default:
		return e.finishBefore(u, l)
	}
	if key == "MESSAGE" || l.text == "MESSAGE" {
		e.first.place.Line = l.place.Line
	}
	e.first.place.End = l.place.End
	return true
}

// finishBefore ends the entry. Reading it overwrites l, so l is saved and put back.
func (e *journalEntry) finishBefore(u *Unwrapper, l *line) bool {
	current := *l
	e.finish(u)
	*l = current
	return false
}

func (e *journalEntry) finish(u *Unwrapper) {
	if e.members == nil {
		return
	}
	done := *e
	*e = journalEntry{}
	if len(done.binary) > 8 {
		done.members[len(done.members)-1].Raw = string(done.binary[8:])
	}
	u.walkMembers(&done.first, done.members, true)
}

// padToLineMax puts back the spaces that journald drops from the end of a piece of a long
// line. It splits after LineMax bytes, which is 48 KiB unless set, and as a rule whole KiB.
func padToLineMax(piece string) string {
	const kib, mostSpaces = 1024, 8
	if short := kib - len(piece)%kib; short <= mostSpaces {
		return piece + strings.Repeat(" ", short)
	}
	return piece
}
