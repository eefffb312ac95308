package text

import (
	"os"

	"golang.org/x/sys/windows"
)

// understandsColor reports whether the console reads escape sequences; the old one prints them.
func understandsColor(f *os.File) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(f.Fd()), &mode) == nil && mode&windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING != 0
}
