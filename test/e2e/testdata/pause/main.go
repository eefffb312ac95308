// Command pause holds a pod's namespaces open.
package main

import "time"

func main() {
	for {
		time.Sleep(time.Hour)
	}
}
