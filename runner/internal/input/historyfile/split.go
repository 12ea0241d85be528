package historyfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// splitter cuts a file into its top-level maps, one for each event, in the same way for EDN and JSON. The decoders are
// not used for this because they know neither lines nor limits, and would hold a whole list in memory.
type splitter struct {
	in     *bufio.Reader
	limits limits
	size   int
	line   int
	last   byte
	// err is why the input ended.
	err  error
	data []byte
}

func newSplitter(r io.Reader, limits limits) *splitter {
	in := bufio.NewReaderSize(r, 64<<10)
	if mark, _, err := in.ReadRune(); err == nil && mark != '\ufeff' {
		_ = in.UnreadRune() // It cannot fail after ReadRune.
	}
	return &splitter{in: in, limits: limits, line: 1}
}

func (s *splitter) next() (c byte, ok bool) {
	if s.err != nil {
		return 0, false
	}
	if c, s.err = s.in.ReadByte(); s.err != nil {
		return 0, false
	}
	if s.size++; s.size > s.limits.fileBytes {
		s.err = fmt.Errorf("the history is larger than %d MiB", s.limits.fileBytes>>20)
		return 0, false
	}
	if c == '\r' || c == '\n' && s.last != '\r' {
		s.line++
	}
	s.last = c
	return c, true
}

// ended returns the error for input that has ended: complaint at the end of the file, and otherwise the read error.
func (s *splitter) ended(complaint error) error {
	if errors.Is(s.err, io.EOF) {
		return complaint
	}
	return s.err
}

// split calls visit with each map and the line that it starts on. The bytes are only good until visit returns.
func (s *splitter) split(visit func(data []byte, line int) error) error {
	var closer byte // Of the list that is open.
	started, inTag, discard := false, false, false
	for {
		previous := s.last
		c, ok := s.next()
		line := s.line
		var err error
		switch {
		case !ok && closer != 0:
			err = s.ended(fmt.Errorf("the file ends without the %q that closes its list", closer))
		case !ok && !started:
			err = s.ended(errors.New("the file holds no history"))
		case !ok:
			if err = s.ended(nil); err == nil {
				return nil
			}
		case strings.IndexByte(" \t\r\n,", c) >= 0:
			inTag = false
		case c == ';':
			s.skipComment()
		case c == '{':
			if err = s.scanMap(); err == nil && !discard {
				err = visit(s.data, line)
			}
			started, inTag, discard = true, false, false
		case c == '_' && previous == '#':
			inTag, discard = false, true
		case c == '#' && s.startsTag(): // Such as #jepsen.history.Op, which says nothing new.
			inTag = true
		case (c == '[' || c == '(') && !started:
			started, inTag, closer = true, false, closerOf(c)
		case c == closer && closer != 0:
			closer = 0
		case c == 0 || c == 0x1f || c >= 0xfe: // UTF-16 or gzip.
			err = errNotUTF8
		case !inTag:
			err = fmt.Errorf("expected an event, which is a map in EDN or JSON, but found %s", s.excerpt())
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func (s *splitter) startsTag() bool {
	ahead, _ := s.in.Peek(1) // The next read meets the same error.
	return len(ahead) == 1 && (ahead[0] == '_' || 'a' <= ahead[0]|0x20 && ahead[0]|0x20 <= 'z')
}

// excerpt quotes the line from the last byte read.
func (s *splitter) excerpt() string {
	ahead, _ := s.in.Peek(min(s.in.Buffered(), 20*utf8.UTFMax)) // They are buffered.
	rest, _, _ := strings.Cut(string(append([]byte{s.last}, ahead...)), "\n")
	return fmt.Sprintf("%.20q", strings.TrimSpace(rest))
}

func (s *splitter) skipComment() {
	for c, ok := s.next(); ok && c != '\n' && c != '\r'; c, ok = s.next() {
	}
}

func closerOf(opener byte) byte { return "])}"[strings.IndexByte("[({", opener)] }

// scanMap reads the rest of a map into data, without its comments.
func (s *splitter) scanMap() error {
	s.data = append(s.data[:0], '{')
	closers := append(make([]byte, 0, 16), '}')
	tags, quoted, escaped := 0, false, false
	for len(closers) > 0 {
		c, ok := s.next()
		switch {
		case !ok:
			return s.ended(errors.New("the event that starts here is never closed; is the file cut short?"))
		case len(s.data) >= s.limits.eventBytes:
			return fmt.Errorf("the event that starts here is never closed, or is larger than %d MiB", s.limits.eventBytes>>20)
		case c == 0:
			return errNotUTF8
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ';':
			s.skipComment()
			c = '\n'
		case c == '#':
			if tags++; tags > s.limits.tags {
				return fmt.Errorf("the event that starts here has more than %d tags and sets", s.limits.tags)
			}
		case c == '{' || c == '[' || c == '(':
			if closers = append(closers, closerOf(c)); len(closers) > s.limits.depth {
				return fmt.Errorf("the event that starts here is nested more than %d deep", s.limits.depth)
			}
		case c == '}' || c == ']' || c == ')':
			if want := closers[len(closers)-1]; c != want {
				return fmt.Errorf("the event that starts here needs %q, but line %d has %q", want, s.line, c)
			}
			closers = closers[:len(closers)-1]
		}
		s.data = append(s.data, c)
	}
	return nil
}
