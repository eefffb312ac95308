package envelope

import "github.com/log2span/log2span/converter/internal/jsonscan"

// peelLogfmt reads key=value pairs, as logrus prints its children's lines in:
//
//	time="2024-04-09 08:12:55" level=info msg="..." component=etcd
func peelLogfmt(u *Unwrapper, l *line) bool {
	members, rest := jsonscan.Pairs(l.text, nil)
	hasMessage := false
	for _, m := range members {
		if !isName(m.Key) {
			return false
		}
		hasMessage = hasMessage || (m.Kind == jsonscan.String && roleOf(m.Key) == roleMessage)
	}
	if rest != "" || !hasMessage {
		return false
	}
	if _, _, isPrefix := cutGrep(members[0].Key); isPrefix { // as in "k3s.log-12-time="
		return false
	}
	u.walkMembers(l, members, true)
	return true
}
