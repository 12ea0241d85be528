// Stamp generates a file of the server.
package main

import "fmt"

func main() { fmt.Println("package main\n\nconst offset = 1") }
