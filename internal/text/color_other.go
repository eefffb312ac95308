//go:build !windows

package text

import "os"

func understandsColor(*os.File) bool { return true }
