package main

import (
	"bytes"
	"io"
	"os"
	"syscall"
	"time"
)

func init() {
	// addFIFO adds a case that has a FIFO named "fifo".
	addFIFO := func(name string, run func()) {
		add("fifo/"+name, func() {
			check(syscall.Mkfifo("fifo", 0o600))
			run()
		})
	}
	open := func(flags int) int { return must(syscall.Open("fifo", flags, 0)) }

	addFIFO("open_waits_for_a_writer_that_may_be_gone_by_then", func() {
		go func() {
			time.Sleep(50 * time.Millisecond)
			check(os.WriteFile("fifo", []byte("hello"), 0o600))
			check(os.Remove("fifo"))
		}()
		equal(string(must(os.ReadFile("fifo"))), "hello")
	})
	addFIFO("a_writer_needs_a_reader", func() {
		wantErr(errOf(syscall.Open("fifo", syscall.O_WRONLY|syscall.O_NONBLOCK, 0)), syscall.ENXIO)
		reader := open(syscall.O_RDONLY | syscall.O_NONBLOCK)
		writer := open(syscall.O_WRONLY | syscall.O_NONBLOCK)
		check(syscall.Close(reader))
		wantErr(errOf(syscall.Write(writer, []byte("x"))), syscall.EPIPE)
	})
	addFIFO("a_new_writer_ends_EOF", func() {
		reader, b := open(syscall.O_RDONLY|syscall.O_NONBLOCK), make([]byte, 8)
		for range 2 {
			equal(must(syscall.Read(reader, b)), 0)
			writer := open(syscall.O_WRONLY)
			wantErr(errOf(syscall.Read(reader, b)), syscall.EAGAIN)
			must(syscall.Write(writer, []byte("abc")))
			check(syscall.Close(writer))
			equal(must(syscall.Read(reader, b)), 3)
		}
	})
	addFIFO("the_last_close_drops_the_data", func() {
		fd := open(syscall.O_RDWR | syscall.O_NONBLOCK)
		equal(must(syscall.Write(fd, make([]byte, 1<<20))), 64<<10)
		wantErr(errOf(syscall.Seek(fd, 0, io.SeekStart)), syscall.ESPIPE)
		check(syscall.Close(fd))
		wantErr(errOf(syscall.Read(open(syscall.O_RDWR|syscall.O_NONBLOCK), make([]byte, 8))), syscall.EAGAIN)
	})
	addFIFO("a_large_write_arrives_whole", func() {
		data := bytes.Repeat([]byte("0123456789a"), 30000)
		go func() {
			fd := open(syscall.O_WRONLY)
			equal(must(syscall.Write(fd, data)), len(data))
			check(syscall.Close(fd))
		}()
		assert(bytes.Equal(must(os.ReadFile("fifo")), data), "the data differs")
	})
}
