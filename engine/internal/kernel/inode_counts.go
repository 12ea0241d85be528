package kernel

import "github.com/seedfall/seedfall/engine/internal/disk"

// inodeCounts has a count for each inode. It stores no zeros, and nil is ready to use.
type inodeCounts map[disk.Ino]int

func (c *inodeCounts) add(ino disk.Ino, by int) {
	if *c == nil {
		*c = inodeCounts{}
	}
	if (*c)[ino] += by; (*c)[ino] == 0 {
		delete(*c, ino)
	}
}
