package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

// A node is what its running processes show. In a pod, that is nothing.
type node struct {
	// flags are kube-apiserver's, or nil if none runs.
	flags map[string]string
	// unit is that of a control plane that logs to the journal, or "".
	unit string
}

func readNode(root string) (n node) {
	commands, _ := filepath.Glob(filepath.Join(root, "proc", "[0-9]*", "cmdline"))
	for _, path := range commands {
		text, _ := os.ReadFile(path) // a process that has ended is none
		args := strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 || r == ' ' })
		if len(args) == 0 || slices.Contains(args, "agent") || slices.Contains(args, "worker") {
			continue
		}
		program := filepath.Base(args[0])
		if unit := kube.UnitOf[program]; unit != "" {
			n.unit = unit
		}
		if program == kube.APIServer {
			n.flags = flagsOf(args[1:])
		}
	}
	return n
}

func flagsOf(args []string) map[string]string {
	flags := map[string]string{}
	for i, arg := range args {
		name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if strings.HasPrefix(arg, "-") {
			flags[name] = value
		}
	}
	return flags
}

// printsBlocks reports whether the flags make any release print Trace[...] blocks.
func (n node) printsBlocks() bool {
	level, _ := strconv.Atoi(n.flags["v"]) // 0 is the default
	for setting := range strings.SplitSeq(n.flags["vmodule"], ",") {
		file, value, _ := strings.Cut(setting, "=")
		if matches, _ := filepath.Match(file, "trace"); matches {
			own, _ := strconv.Atoi(value)
			level = max(level, own)
		}
	}
	return level >= 2
}

// auditLog returns the path that the apiserver writes audit events to, "-" for its own log, or "".
func (n node) auditLog() string {
	if n.flags["audit-policy-file"] == "" || n.flags["audit-log-format"] == "legacy" {
		return ""
	}
	return n.flags["audit-log-path"]
}
