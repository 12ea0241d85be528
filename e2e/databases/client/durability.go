package main

import (
	"context"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/seedfall/seedfall/sim"
)

const (
	writers  = 3
	writeFor = 5 * time.Second
)

// store is a set of numbers in a database.
type store interface {
	add(ctx context.Context, id int) error
	list(ctx context.Context) ([]int, error)
	// compact has the database write its data out and drop its log, which is when a crash is most dangerous.
	compact(ctx context.Context) error
}

// checkDurability writes under faults, and then looks for every write that was acknowledged.
func checkDurability(s store) {
	read := func() (ids []int) {
		insist(func(ctx context.Context) (err error) {
			ids, err = s.list(ctx)
			return err
		})
		return ids
	}
	read()
	sim.SetupComplete()

	var acknowledged [writers][]int
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() { acknowledged[writer] = write(s, writer) })
	}
	group.Wait()
	sim.StopFaults()

	want, kept := slices.Concat(acknowledged[:]...), read()
	lost := slices.DeleteFunc(slices.Clone(want), func(id int) bool { return slices.Contains(kept, id) })
	sim.Assert(len(lost) == 0, "%d of %d acknowledged writes were lost", len(lost), len(want))
	log.Printf("all %d acknowledged writes were kept", len(want))
}

func write(s store, first int) (acknowledged []int) {
	for id, start := first, time.Now(); time.Since(start) < writeFor; id += writers {
		if err := try(func(ctx context.Context) error { return s.add(ctx, id) }); err != nil {
			log.Printf("write %d: %v", id, err)
			time.Sleep(200 * time.Millisecond)
			continue
		}
		acknowledged = append(acknowledged, id)
		if sim.Chance(0.01) {
			log.Print("compaction: ", try(s.compact))
		}
		time.Sleep(sim.Choose[time.Duration](0, 10, 100) * time.Millisecond)
	}
	return acknowledged
}
