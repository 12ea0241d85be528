//go:build !linux || !amd64

package main

func main() { panic("this program is only run as an image, on linux/amd64") }
