package network

import "slices"

const (
	pageSize = 2040 // with its pointer, a page fills a size class of Go's allocator
	// maxSpare bounds the pages, and the messages, that a pool keeps.
	maxSpare = 16384
)

type page struct {
	next *page
	data [pageSize]byte
}

// message is a datagram.
type message struct {
	next     *message
	from, to Address
	// class and hops are from the IP header.
	class, hops uint8
	data        []byte
}

// cost is about what Linux charges a socket's buffer for the message.
func (m *message) cost() int { return len(m.data) + 768 }

func (m *message) clone() *message {
	return &message{from: m.from, to: m.to, class: m.class, hops: m.hops, data: slices.Clone(m.data)}
}

// pool recycles pages and messages, so that steady traffic allocates nothing and an idle socket holds nothing.
type pool struct {
	pages    []*page
	messages []*message
}

func take[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	item := (*spare)[last]
	*spare = (*spare)[:last]
	return item
}

func (p *pool) message(from, to Address, data []byte) *message {
	m := take(&p.messages)
	*m = message{from: from, to: to, hops: DefaultHops, data: append(m.data[:0], data...)}
	return m
}

func (p *pool) duplicate(m *message) *message {
	c := p.message(m.from, m.to, m.data)
	c.class, c.hops = m.class, m.hops
	return c
}

func (p *pool) recycle(m *message) {
	if m != nil && cap(m.data) <= 2*pageSize && len(p.messages) < maxSpare {
		m.next = nil
		p.messages = append(p.messages, m)
	}
}

// buffer is a queue of bytes.
type buffer struct {
	head, tail *page
	start      int // of the bytes in head
	size       int
}

func (b *buffer) write(p *pool, data []byte) {
	for len(data) > 0 {
		end := (b.start + b.size) % pageSize
		if b.head == nil {
			b.head = take(&p.pages)
			b.tail = b.head
		} else if end == 0 {
			b.tail.next = take(&p.pages)
			b.tail = b.tail.next
		}
		copied := copy(b.tail.data[end:], data)
		data = data[copied:]
		b.size += copied
	}
}

// peek fills dst, which must be no longer than b.
func (b *buffer) peek(dst []byte) {
	for from, start := b.head, b.start; len(dst) > 0; from, start = from.next, 0 {
		dst = dst[copy(dst, from.data[start:]):]
	}
}

func (b *buffer) discard(p *pool, count int) {
	b.start += count
	b.size -= count
	for b.head != nil && (b.start >= pageSize || b.size == 0) {
		spent := b.head
		b.head, spent.next = spent.next, nil
		b.start -= pageSize
		if len(p.pages) < maxSpare {
			p.pages = append(p.pages, spent)
		}
	}
	if b.size == 0 {
		*b = buffer{}
	}
}

func (b buffer) clone() buffer {
	for next := &b.head; *next != nil; next = &b.tail.next {
		copied := **next
		*next, b.tail = &copied, &copied
	}
	return b
}

// inbox is a queue of messages.
type inbox struct {
	head, tail *message
	cost       int
}

func (q *inbox) push(m *message) {
	if q.head == nil {
		q.head = m
	} else {
		q.tail.next = m
	}
	q.tail = m
	q.cost += m.cost()
}

func (q *inbox) pop() *message {
	m := q.head
	q.head = m.next
	q.cost -= m.cost()
	return m
}

func (q inbox) clone() (c inbox) {
	for m := q.head; m != nil; m = m.next {
		c.push(m.clone())
	}
	return c
}
