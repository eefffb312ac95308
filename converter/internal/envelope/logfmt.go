package envelope

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// peelLogfmt reads key=value pairs, as logrus prints its children's lines in:
//
//	time="2024-04-09 08:12:55" level=info msg="..." component=etcd
func peelLogfmt(u *Unwrapper, l *line) bool {
	var members []jsonscan.Member
	hasMessage := false
	for s := l.text; s != ""; s = strings.TrimLeft(s, " ") {
		n := strings.IndexByte(s[:min(len(s), 64)], '=')
		if n < 0 || !isName(s[:n]) {
			return false
		}
		m := jsonscan.Member{Key: s[:n]}
		s = s[n+1:]
		if strings.HasPrefix(s, `"`) {
			end := jsonscan.StringEnd(s, 1)
			if end < 0 {
				s, end = s+`"`, len(s)
			}
			m.Value, s = jsonscan.Value{Raw: s[1:end], Kind: jsonscan.String}, s[end+1:]
			hasMessage = hasMessage || roleOf(m.Key) == roleMessage
		} else {
			m.Raw, s, _ = strings.Cut(s, " ")
		}
		members = append(members, m)
	}
	if hasMessage {
		u.walkMembers(l, members, true)
	}
	return hasMessage
}
