package main

import (
	"os"
	"time"
)

// recovers announces that it has restarted. Unless it is fixed, nothing listens.
func recovers() {
	if has("exits") {
		time.Sleep(3 * time.Second)
		return
	}
	if _, err := os.Stat("/started"); err == nil {
		news := make(chan string)
		go func() { news <- "restarted" }()
		if has("fixed") {
			<-news
		}
	}
	check(must(os.Create("/started")).Sync())
	check(must(os.Open("/")).Sync())
	time.Sleep(time.Hour)
}
