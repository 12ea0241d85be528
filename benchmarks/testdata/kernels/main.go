// Command kernels repeats one piece of ordinary Go: kernels NAME COUNT. It needs no sockets, so that stock wasip1 runs it too.
package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/big"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"sync"
)

var kernels = map[string]func() (repeat func()){
	"json": jsonKernel, "http": httpKernel, "maps": mapKernel, "channels": channelKernel, "gc": treeKernel, "sort": sortKernel,
	"gob": gobKernel, "template": templateKernel, "regexp": regexpKernel, "flate": flateKernel, "tls": tlsKernel,
	"sha256": func() func() { return func() { sink += int(sha256.Sum256(page)[0]) } },
	"sha1":   func() func() { return func() { sink += int(sha1.Sum(page)[0]) } },
	"crc32": func() func() {
		table := crc32.MakeTable(crc32.Castagnoli)
		return func() { sink += int(crc32.ChecksumIEEE(page) + crc32.Checksum(page, table)) }
	},
	"aes-gcm": func() func() {
		gcm, sealed := must(cipher.NewGCM(must(aes.NewCipher(page[:16])))), make([]byte, 0, 2*len(page))
		return func() { sink += len(gcm.Seal(sealed, page[:12], page, nil)) }
	},
	"search": func() func() {
		other := bytes.Clone(page)
		return func() { sink += bytes.IndexByte(page, 1) + bytes.Compare(page, other) }
	},
	"big": func() func() {
		x := new(big.Int).Exp(big.NewInt(3), big.NewInt(640), nil)
		modulus := new(big.Int).Add(x, big.NewInt(2))
		return func() { sink += new(big.Int).Exp(big.NewInt(65537), x, modulus).BitLen() }
	},
}

var (
	sink   int
	page   = bytes.Repeat([]byte("seedfall"), 512)
	random = rand.New(rand.NewPCG(1, 2))
)

func main() {
	repeat := kernels[os.Args[1]]()
	for range must(strconv.Atoi(os.Args[2])) {
		repeat()
	}
	runtime.KeepAlive(sink)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type order struct {
	ID       int64             `json:"id"`
	Customer string            `json:"customer"`
	Paid     bool              `json:"paid"`
	Lines    []line            `json:"lines"`
	Labels   map[string]string `json:"labels"`
}

type line struct {
	Item     string  `json:"item"`
	Quantity int     `json:"quantity"`
	Price    float64 `json:"price"`
}

func sampleOrder() order {
	o := order{ID: 1 << 40, Customer: "a customer with a \"long\" name", Labels: map[string]string{"region": "north", "tier": "gold"}}
	for i := range 10 {
		o.Lines = append(o.Lines, line{fmt.Sprint("item-", i), i, float64(i) * 1.37})
	}
	return o
}

func jsonKernel() func() {
	o := sampleOrder()
	return func() {
		var back order
		check(json.Unmarshal(must(json.Marshal(&o)), &back))
		sink += len(back.Lines)
	}
}

func mapKernel() func() {
	var words []string
	for range 1000 {
		words = append(words, "key/"+strconv.Itoa(random.IntN(1e9)))
	}
	return func() {
		byName, byNumber := map[string]int{}, map[int]int{}
		for i, word := range words {
			byName[word], byNumber[i*7919] = i, i
		}
		for i, word := range words {
			sink += byName[word] + byNumber[i]
			delete(byName, word)
		}
		for _, v := range byNumber {
			sink += v
		}
	}
}

func channelKernel() func() {
	return func() {
		jobs, results, done := make(chan int), make(chan int, 8), make(chan struct{})
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for {
					select {
					case job := <-jobs:
						results <- 2 * job
					case <-done:
						return
					}
				}
			})
		}
		for job := range 200 {
			jobs <- job
			sink += <-results
		}
		close(done)
		workers.Wait()
	}
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func treeKernel() func() {
	forest := make([]*tree, 64)
	return func() { forest[random.IntN(len(forest))] = grow(10) }
}

func sortKernel() func() {
	numbers := random.Perm(2000)
	var words []string
	for _, n := range numbers[:500] {
		words = append(words, "user-"+strconv.Itoa(n))
	}
	return func() {
		slices.Sort(slices.Clone(numbers))
		shuffled := slices.Clone(words)
		sort.Slice(shuffled, func(i, j int) bool { return shuffled[i] < shuffled[j] })
	}
}
