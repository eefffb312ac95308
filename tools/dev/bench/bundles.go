package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// reportOnBundles times report on real support bundles, packed and unpacked.
func (b *bench) reportOnBundles() error {
	archives, _ := filepath.Glob(filepath.Join(b.bundles, "*.tar*"))
	if len(archives) == 0 {
		return fmt.Errorf("%s has no tar archive: name a folder with -bundles, or leave that group out of -only", b.bundles)
	}
	for _, archive := range archives {
		name := filepath.Base(archive)
		folder := filepath.Join(b.dir, name+".unpacked")
		if err := os.Mkdir(folder, 0o700); err != nil {
			return err
		}
		if said, err := exec.Command("tar", "-xf", archive, "-C", folder).CombinedOutput(); err != nil {
			return fmt.Errorf("tar: %w: %s", err, said)
		}
		fmt.Printf("\n%s\n", name)
		took, err := b.race(b.report("log2span report", archive), b.discarding("tar -t", "tar", "-tf", archive),
			b.report("log2span report, unpacked", folder), b.search("grep", "-r", folder), b.search("rg", "-uuu", folder))
		if err != nil {
			return err
		}
		b.atMost(name+": time against tar -t", ratio(took[0], took[1]), 2)
		b.atMost(name+", unpacked: time against grep -r", ratio(took[2], took[3]), 2)
		b.note(name+", unpacked: time against ripgrep", ratio(took[2], took[4]))
	}
	return nil
}
