// Command forkbugs has bugs for the tools that fork worlds.
//
//	forkbugs serve STORE [TRAIT]...   keeps a counter; a trait is a flaw, or an edit that only shifts timing
//	forkbugs client [FLAGS]           raises the counter, and checks that it never goes back
//	forkbugs ladder                   fails after six 1-in-10 events in a row, each of which reaches new code
//	forkbugs rungs                    is the same, but marks its progress with Sometimes
//	forkbugs climb                    is the same, but gives numeric guidance
//	forkbugs dice                     prints random choices every second
//	forkbugs race                     loses an update if it is preempted
//	forkbugs sieve                    computes in tight loops
//	forkbugs say LINE...              prints lines, and fails
//	forkbugs trail                    fails after it has printed a stack
//	forkbugs relay                    panics in a logger, and again in a deferred call
//	forkbugs mixed                    fails for one of three causes
//	forkbugs late [panics]            fails if the clock jumps
//	forkbugs picky [never]            has a property that only some seeds meet
//	forkbugs recovers [fixed|exits]   leaks a goroutine when it restarts
package main

import (
	"fmt"
	"os"
	"slices"
)

var commands = map[string]func(){
	"serve": serve, "client": client, "ladder": ladder, "rungs": rungs, "climb": climb, "dice": dice, "race": race, "sieve": sieve,
	"say": say, "trail": trail, "relay": relay, "mixed": mixed, "late": late, "picky": picky, "recovers": recovers,
}

func main() { commands[os.Args[1]]() }

func has(trait string) bool { return slices.Contains(os.Args[2:], trait) }

func fail(format string, args ...any) {
	fmt.Printf(format+"\n", args...)
	os.Exit(1)
}

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
