//go:build !windows

package termtext

import "os"

func understandsColor(*os.File) bool { return true }
